#pragma once

#include "model/kernel.hpp"

#include <string>
#include <string_view>

namespace callcost {

inline constexpr std::size_t max_name_bytes = std::size_t{1} << 20;
inline constexpr std::size_t longest_for_the_runtime = 1024;

// Throws if a name is over the limit.
void check_name_length(std::string_view name);

// The symbol, still mangled, without what changes from build to build: the prefix of a static
// under -rdc, a clone's number, and the hashes in the names of anonymous namespaces.
std::string stable_symbol(std::string_view symbol);

// Takes out the namespace in which nvcc puts internal names.
std::string without_internal_namespace(std::string demangled);

// The name, demangled and stable. A symbol that is too long for the C++ runtime, or whose name
// would outgrow max_name_bytes, gives its stable_symbol.
std::string stable_name(std::string_view symbol);

// Whose function this is, as far as its name tells. Never `indirect`.
CallKind kind_of_callee(std::string_view symbol);

} // namespace callcost
