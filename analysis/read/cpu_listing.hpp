#pragma once

#include "model/function_lines.hpp"
#include "model/kernel.hpp"

#include <string_view>

namespace callcost {

// The functions that were compiled from source, each with all that it reaches. `listing` is what
// objdump prints of an x86-64 or AArch64 library, with its line numbers and its contents.
//
// The hash is of the library's whole code and data, since on a CPU where code lies counts too.
std::vector<Kernel> read_cpu_listing(std::string_view listing,
                                     std::string_view generated_folder = {});

// The function of that symbol, and each that it may reach.
std::vector<FunctionLines> cpu_lines_reached(std::string_view listing, const std::string& symbol);

} // namespace callcost
