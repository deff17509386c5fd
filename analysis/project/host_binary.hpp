#pragma once

// Finds the host's programs, and reads their symbols and libraries with nm and objdump.

#include "model/project.hpp"
#include "system/files.hpp"

#include <map>
#include <set>

namespace callcost {

bool is_program(const Path& file);

// The programs up to a few folders deep, hidden folders aside.
std::set<Path> programs_under(const Path& folder);

using SymbolSizes = std::map<std::string, std::string>;

// The defined symbols whose letter, as nm prints it, is among `types`.
SymbolSizes symbols_of(const Path& file, std::string_view types);

// The values of one tag of a binary's dynamic section, such as "NEEDED".
Words dynamic_entries(const Path& binary, std::string_view tag);

} // namespace callcost
