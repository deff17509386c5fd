#include "report/kernel_cells.hpp"

#include "report/quantities.hpp"

#include <fmt/core.h>

#include <array>

namespace callcost {

std::string figure_cell(OptionalCount figure, const char* if_unknown) {
  return figure ? std::to_string(*figure) : if_unknown;
}

std::string occupancy_cell(const std::optional<Occupancy>& occupancy) {
  return occupancy ? fmt::format("{:.0f}%", 100 * occupancy->fraction()) : "?";
}

std::string occupancy_field(const std::optional<Occupancy>& occupancy) {
  return occupancy ? fmt::format("{:.6g}", 100 * occupancy->fraction()) : "";
}

void add_time_cells(const std::optional<Timing>& timing, const std::optional<Ratio>& ratio,
                    Cells& row) {
  row.insert(row.end(),
             {timing ? format_time(timing->time_ns) : "", ratio ? format_ratio(*ratio) : "",
              ratio ? format_interval(*ratio) : "", ratio ? format_verdict(ratio->verdict) : ""});
}

std::string kind_word(CallKind kind) {
  return std::array{"user", "indirect", "runtime", "helper"}.at(static_cast<std::size_t>(kind));
}

std::string kind_word(const Spill& spill) {
  if (spill.kind == SpillKind::save) {
    return "call save";
  }
  return spill.in_shared_memory ? "pressure, to shared" : "pressure";
}

std::string file_name(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string place_of(const std::optional<std::string>& file, OptionalCount line) {
  return file ? fmt::format("{}:{}", file_name(*file), figure_cell(line)) : "";
}

std::string counted(std::int64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace callcost
