#pragma once

// What binutils say of the host's objects and programs.

#include "model/project.hpp"
#include "system/files.hpp"

#include <map>
#include <set>

namespace callcost {

bool is_program(const Path& file);

// Down to a few folders deep, and not in hidden ones.
std::set<Path> programs_under(const Path& folder);

using SymbolSizes = std::map<std::string, std::string>;

// Those whose letter, as nm prints it, is among `types`.
SymbolSizes symbols_of(const Path& file, std::string_view types);

// The values of one tag of a binary's dynamic section, such as "NEEDED".
Words dynamic_entries(const Path& binary, std::string_view tag);

} // namespace callcost
