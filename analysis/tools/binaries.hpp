#pragma once

#include "model/inventory.hpp"
#include "model/products.hpp"
#include "read/content.hpp"
#include "tools/cuobjdump.hpp"

#include <functional>
#include <span>

namespace callcost {

// How closely a kernel is read. Disassembly takes far longer than the rest: `code` always needs it,
// and `figures` only where the stated stack is in doubt. `inlining` disassembles twice.
enum class Depth { name, figures, code, inlining };
using DepthOf = std::function<Depth(const Entry&)>;

// By default, the text that read/listing.hpp parses.
std::string disassemble(const Path& cubin, const std::string& arch, const BinaryReaders& readers,
                        std::span<const char* const> flags = listing_flags);

// The content of a regular file.
Content content_of_file(const Path& path);

bool holds_code(Content content);

// A cubin itself, or else the binary's cubins, which are extracted into `folder`.
std::vector<Path> cubins_of(const Path& binary, const Path& folder, const BinaryReaders& readers);

// The inventory has no entries for a binary with no device code. `origin` names the binary in
// entries and in errors.
Inventory read_binary(const Path& path, const std::string& origin, const DepthOf& depth_of,
                      const BinaryReaders& readers = {});

// Reads every binary under the folder, once.
Inventory read_folder(const Path& folder, const DepthOf& depth_of);

} // namespace callcost
