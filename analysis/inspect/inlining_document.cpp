#include "inspect/inlining_document.hpp"

#include "report/kernel_cells.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string peak_sentence(const Kernel& kernel, const ShortNames& names) {
  const auto& inlining = kernel.inlining.value();
  if (!inlining.most_live_registers) {
    return "";
  }
  std::string chain;
  for (auto place = inlining.peak.rbegin(); place != inlining.peak.rend(); ++place) {
    const auto at = place_of(place->file, place->line);
    chain +=
        fmt::format("{} {}{}", chain.empty() ? "in" : ", inlined into",
                    place->function == kernel.name ? "the kernel" : names.function(place->function),
                    at.empty() ? "" : " at " + at);
  }
  return fmt::format(" Of its {} registers, at most {} are live at once in the code that sets that "
                     "count. That is {}.",
                     figure_cell(kernel.resources.registers), *inlining.most_live_registers, chain);
}

} // namespace

void add_inlining(Document& document, const Kernel& kernel, const ShortNames& names,
                  std::size_t most_rows) {
  const auto& [functions, tree, live_registers, peak] = kernel.inlining.value();
  const auto total = kernel.code.value().instructions;
  auto own = tree.at(0).instructions;
  for (std::size_t index = 1; index < tree.size() && tree[index].depth > 0; ++index) {
    own -= tree[index].depth == 1 ? tree[index].instructions : 0;
  }
  document.emplace_back(
      Paragraph{fmt::format("With its callees it has {}, of which {} come from its own lines.{}",
                            counted(total, "instruction"), own, peak_sentence(kernel, names))});
  Table table{{{"function", Align::left},
               {"", Align::left},
               {"copies"},
               {"instr"},
               {"share"},
               {"live regs"},
               {"at", Align::left}}};
  for (const auto& function : functions) {
    if (table.rows.size() == most_rows && most_rows > 0) {
      table.rows.push_back({fmt::format("and {} more; see --top", functions.size() - most_rows), "",
                            "", "", "", "", ""});
      break;
    }
    table.rows.push_back(
        {names.function(function.peak.function), function.is_called ? "called" : "",
         std::to_string(function.copies), std::to_string(function.instructions),
         fmt::format("{:.0f}%", 100.0 * static_cast<double>(function.instructions) /
                                    static_cast<double>(total)),
         figure_cell(function.live_registers), place_of(function.peak.file, function.peak.line)});
  }
  if (!table.rows.empty()) {
    document.emplace_back(without_empty_columns(std::move(table)));
  }
}

Paragraph inlining_legend() {
  return {"A function's figures include what is inlined into it, so the shares overlap. 'Copies' "
          "counts the source lines at which it is inlined, and one more if it is also called: a "
          "loop that is unrolled, or a line that calls it twice, counts once. 'Live regs' is the "
          "most registers in use at one of its instructions, its callers' among them, and 'at' is "
          "that line."};
}

Chart flame_chart(const std::string& name, const Kernel& kernel, const ShortNames& names) {
  // A narrower box could hardly be seen.
  constexpr double least_share = 0.002;
  constexpr std::int64_t most_levels = 24;
  const auto total = static_cast<double>(kernel.code.value().instructions);
  FlamePlot plot{"instructions"};
  std::vector<double> next_start{0}; // by depth
  for (const auto& [function, depth, instructions] : kernel.inlining.value().tree) {
    const auto size = static_cast<double>(instructions);
    next_start.resize(static_cast<std::size_t>(depth) + 1);
    const double start = next_start.back();
    next_start.back() += size;
    next_start.push_back(start);
    if (size >= least_share * total && depth < most_levels) {
      plot.boxes.push_back({names.function(function), static_cast<double>(depth), start, size});
    }
  }
  return {name, "The code of " + names.function(kernel.name),
          "The top row has the kernel and the functions that it calls. Below each function lies "
          "what was inlined into it. A box's width is its number of instructions, not its time.",
          plot};
}

} // namespace callcost
