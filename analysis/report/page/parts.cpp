#include "report/page/parts.hpp"

#include "metrics/occupancy.hpp"
#include "report/kernel_cells.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

std::vector<OccupancyPlot::Step> steps_of(const std::string& arch, std::int64_t block_size) {
  constexpr std::int64_t most_registers = 255;
  std::vector<OccupancyPlot::Step> steps;
  for (std::int64_t registers = 1; registers <= most_registers; ++registers) {
    const auto occupancy =
        theoretical_occupancy(arch, {.registers = registers, .shared_bytes = 0}, block_size);
    if (!occupancy) {
      break;
    }
    if (const double percent = 100 * occupancy->fraction();
        steps.empty() || steps.back().percent != percent) {
      steps.push_back({.percent = percent});
    }
    steps.back().most_registers = static_cast<double>(registers);
  }
  return steps;
}

bool has_place(const OccupancyPoint& occupancy_point) {
  return occupancy_point.occupancy && occupancy_point.occupancy->max_warps > 0 &&
         occupancy_point.kernel->arch && occupancy_point.kernel->resources.registers;
}

OccupancyPlot::Row row_of(const OccupancyPoint& occupancy_point) {
  const auto registers = *occupancy_point.kernel->resources.registers;
  const bool has_moved = occupancy_point.earlier_registers.value_or(registers) != registers;
  return {occupancy_point.label,
          fmt::format("{}{}{}, {}",
                      has_moved ? fmt::format("{} → ", *occupancy_point.earlier_registers) : "",
                      registers, occupancy_point.kernel->awaits_link ? "+" : "",
                      occupancy_cell(occupancy_point.occupancy)),
          static_cast<double>(registers), 100 * occupancy_point.occupancy->fraction(),
          has_moved ? std::optional(static_cast<double>(*occupancy_point.earlier_registers))
                    : std::nullopt};
}

} // namespace

RatioPlot::Row ratio_row(const std::string& label, const Ratio& ratio) {
  return {label,       fmt::format("{}x {}", format_ratio(ratio), format_verdict(ratio.verdict)),
          ratio.value, ratio.low,
          ratio.high,  ratio.verdict == Verdict::slower || ratio.verdict == Verdict::faster};
}

RatioPlot::Row baseline_row(const std::string& label) { return {label, "baseline"}; }

Chart ratio_chart(std::string name, std::string title, RatioPlot plot) {
  auto caption =
      plot.noise_floor
          ? fmt::format("Whiskers are 95% intervals. The close-up shows them against "
                        "the noise floor, ±{:.2f}%, which is how far apart identical copies "
                        "measured. An arrow marks a ratio beyond the close-up's edge.",
                        100 * *plot.noise_floor)
          : "Whiskers are 95% intervals.";
  caption += keep_first(plot.rows);
  std::set<std::string> labels;
  for (const auto& row : plot.rows) {
    labels.insert(row.label);
  }
  constexpr std::size_t label_width = 33;
  const ShortNames names(labels, label_width);
  for (auto& row : plot.rows) {
    row.label = names.function(row.label);
  }
  return {std::move(name), std::move(title), std::move(caption), std::move(plot)};
}

OptionalCount registers_before_link(const Kernel& kernel) {
  return kernel.before_link ? kernel.before_link->registers : std::nullopt;
}

void add_occupancy_curve(Document& document, std::string name,
                         const std::vector<OccupancyPoint>& occupancy_points,
                         OccupancyPlot legend) {
  const auto first = std::ranges::find_if(occupancy_points, has_place);
  if (first == occupancy_points.end()) {
    return;
  }
  const auto& arch = *first->kernel->arch;
  const auto block_size = first->occupancy->block_size;
  auto plot = std::move(legend);
  plot.steps = steps_of(arch, block_size);
  bool leaves_some_out = false;
  for (const auto& occupancy_point : occupancy_points) {
    if (has_place(occupancy_point) && occupancy_point.kernel->arch == arch &&
        occupancy_point.occupancy->block_size == block_size) {
      plot.rows.push_back(row_of(occupancy_point));
    } else {
      leaves_some_out |= has_place(occupancy_point);
    }
  }
  auto caption = fmt::format(
      "The line is the theoretical occupancy that registers allow on {}, in blocks of {} threads. "
      "Shared memory can hold a kernel below it.{}",
      arch, block_size,
      leaves_some_out ? " Other architectures and block sizes are left out." : "");
  caption += keep_first(plot.rows);
  std::set<std::string> labels;
  for (const auto& row : plot.rows) {
    labels.insert(row.label);
  }
  constexpr std::size_t label_width = 33;
  const ShortNames names(labels, label_width);
  for (auto& row : plot.rows) {
    row.label = names.function(row.label);
  }
  if (!plot.steps.empty()) {
    document.emplace_back(Chart{std::move(name), "Registers on the occupancy curve of " + arch,
                                std::move(caption), std::move(plot)});
  }
}

LinePlot::Axis decades(std::string title, std::string (*spell)(double)) {
  constexpr int last_power = 11;
  LinePlot::Axis axis{std::move(title), true};
  for (int power = 0; power <= last_power; ++power) {
    axis.ticks.push_back({std::pow(10, power), spell(std::pow(10, power))});
  }
  return axis;
}

LinePlot::Axis time_axis(std::string title) {
  return decades(std::move(title), [](double time_ns) {
    return fmt::format("{:g} {}", std::stod(format_bare_time(time_ns, time_ns)),
                       time_unit(time_ns));
  });
}

Facts facts_of(const Device& device) {
  return {{"GPU",
           fmt::format("{} ({}), {} multiprocessors, {:.0f} GiB", device.name, device.arch,
                       device.multiprocessors, static_cast<double>(device.memory_bytes) / 0x1p30)},
          {"Driver", device.driver.value_or("unknown")}};
}

Page page_from_text(std::string title, Document document) {
  Page page{std::move(title)};
  for (auto& block : document) {
    const auto* last = page.body.empty() ? nullptr : std::get_if<Heading>(&page.body.back());
    if (&block == document.data() && std::holds_alternative<Paragraph>(block)) {
      page.subtitle = std::get<Paragraph>(block).text;
    } else if (last != nullptr && last->text == "Findings" && std::holds_alternative<List>(block)) {
      page.answer = std::get<List>(block).items;
      page.body.pop_back();
    } else {
      page.body.push_back(std::move(block));
    }
  }
  return page;
}

} // namespace callcost
