#pragma once

#include "model/inventory.hpp"
#include "read/content.hpp"
#include "tools/cuobjdump.hpp"

#include <functional>

namespace callcost {

// How closely a kernel is read. Disassembly takes far longer than the rest: `code` always needs it,
// and `figures` only where the stated stack is in doubt.
enum class Depth { name, figures, code };
using DepthOf = std::function<Depth(const Entry&)>;

// The content of a regular file.
Content content_of_file(const Path& path);

bool holds_code(Content content);

// The inventory has no entries for a binary with no device code. `origin` names the binary in
// entries and in errors.
Inventory read_binary(const Path& path, const std::string& origin, const DepthOf& depth_of,
                      const BinaryReaders& readers = {});

// Reads every binary under the folder, once.
Inventory read_folder(const Path& folder, const DepthOf& depth_of);

} // namespace callcost
