#pragma once

// A kernel's machine code, by the functions that it came from.

#include "read/line_table.hpp"
#include "read/listing.hpp"

namespace callcost {

// The options with which nvdisasm counts the live registers. It then prints no lines.
inline constexpr std::array<const char*, 3> live_register_flags{"-c", "-lrm", "count"};

// Gives the listing's instructions their counts, from the text that those options make.
void add_live_registers(std::string_view text, Listing& listing);

// Empty if the kernel has no line information.
std::optional<Inlining> read_inlining(const Cubin& cubin, const Listing& listing,
                                      const LineTable& lines, const Kernel& kernel);

} // namespace callcost
