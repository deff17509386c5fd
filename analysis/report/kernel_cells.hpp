#pragma once

// The words and cells that the reports on kernels share.

#include "model/kernel.hpp"
#include "model/timing.hpp"
#include "report/document.hpp"
#include "report/short_names.hpp"

namespace callcost {

std::string figure_cell(OptionalCount figure, const char* if_unknown = "?");
std::string occupancy_cell(const std::optional<Occupancy>& occupancy);
std::string occupancy_field(const std::optional<Occupancy>& occupancy); // a bare percentage

// Adds four cells: the time, the ratio, its interval and the verdict.
void add_time_cells(const std::optional<Timing>& timing, const std::optional<Ratio>& ratio,
                    Cells& row);

inline constexpr const char* stack_access_legend =
    "These lines use the stack without spilling. They index an array at run time, pass a "
    "variable's address to a call, or call a maths function that keeps a table there.";

std::string kind_word(CallKind kind);
std::string kind_word(const Spill& spill);
std::string file_name(const std::string& path);
// "k.cu:12", or nothing.
std::string place_of(const std::optional<std::string>& file, OptionalCount line);

// "1 kernel", "2 kernels".
std::string counted(std::int64_t count, const std::string& noun);

} // namespace callcost
