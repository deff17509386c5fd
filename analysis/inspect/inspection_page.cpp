#include "inspect/gate_document.hpp"
#include "inspect/inlining_document.hpp"
#include "inspect/inspection_document.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/kernel_tables.hpp"
#include "report/page/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace callcost {
namespace {

// As in "Registers spill in 3 kernels, most of all in fold". Nothing where no kernel's figure is
// known.
void add_tally(std::vector<std::string>& sentences, const std::vector<Entry>& entries,
               const Metric& metric, const std::string& what, const ShortNames& names) {
  std::int64_t known = 0;
  std::int64_t count = 0;
  const Entry* most = nullptr;
  for (const auto& entry : entries) {
    const auto figure = metric.of(entry.kernel).exact();
    known += figure ? 1 : 0;
    count += figure > 0 ? 1 : 0;
    most = most == nullptr || figure > metric.of(most->kernel).exact() ? &entry : most;
  }
  if (known == 0) {
    return;
  }
  const auto name = names(most->title());
  sentences.push_back(
      fmt::format("{} {}.{}", what,
                  count == 0   ? "no kernel"
                  : count == 1 ? "one kernel: " + name
                               : fmt::format("{} kernels, most of all in {}", count, name),
                  known < std::ssize(entries)
                      ? fmt::format(" That is known for only {} of {}.", known, entries.size())
                      : ""));
}

std::vector<std::string> inspection_answer(const Inspection& inspection, const ShortNames& names) {
  const auto& entries = inspection.inventory.entries;
  std::vector<std::string> sentences;
  if (inspection.gate != nullptr) {
    sentences.push_back(gate_summary(*inspection.gate));
  }
  const auto& most = *std::ranges::max_element(
      entries, {}, [](const Entry& entry) { return entry.kernel.resources.registers; });
  if (const auto registers = most.kernel.resources.registers) {
    sentences.push_back(fmt::format(
        "The highest register count is {}{}, in {}{}.", *registers,
        most.kernel.awaits_link ? " before the link" : "", names(most.title()),
        most.occupancy ? ", which has an occupancy of " + occupancy_cell(most.occupancy) : ""));
  }
  add_tally(sentences, entries, *metrics_named("spills").at(0), "Registers spill in", names);
  add_tally(sentences, entries, *metrics_named("calls").at(0), "Calls remain after inlining in",
            names);
  sentences.emplace_back(
      "These figures come from the compiler, and a kernel with more registers is often the "
      "faster one. To time a project's builds, use callcost audit.");
  return sentences;
}

Table kernel_table(const Inspection& inspection, const ShortNames& names) {
  auto table = inspection_overview(inspection);
  table.columns.insert(table.columns.end(),
                       {{"registers set by", Align::left}, {"gate", Align::left}});
  const BreachIndex breaches(inspection.gate);
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    const auto& entry = inspection.inventory.entries[index];
    const auto& kernel = entry.kernel;
    auto& row = table.rows[index];
    row.front() = names(entry.title());
    row.insert(row.end(), {register_setter_cell(kernel), breaches.field(&entry)});
  }
  return without_empty_columns(std::move(table));
}

// Charts are slow to draw, so only the largest kernels get one.
void add_inlined_code(Document& body, const std::vector<Entry>& entries, const ShortNames& names) {
  constexpr std::size_t most_charts = 6;
  std::vector<const Kernel*> kernels;
  for (const auto& entry : entries) {
    if (entry.kernel.inlining) {
      kernels.push_back(&entry.kernel);
    }
  }
  if (kernels.empty()) {
    return;
  }
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const Kernel* kernel) { return kernel->code.value().instructions; });
  body.insert(body.end(), {Heading{"Code by function"}, inlining_legend()});
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const auto& kernel = *kernels[index];
    body.emplace_back(
        Heading{names(kernel.name) + " on " + kernel.arch.value_or("?"), Heading::Rank::minor});
    if (index < most_charts && kernel.inlining.value().tree.size() > 1) {
      body.emplace_back(flame_chart(fmt::format("inlined/{}", index + 1), kernel, names));
    }
    add_inlining(body, kernel, names, 0);
  }
}

} // namespace

Page inspection_page(const Inspection& inspection) {
  const auto& entries = inspection.inventory.entries;
  const ShortNames names(names_in(entries));
  const ShortNames whole(names_in(entries), ShortNames::whole);
  Page page{"Kernels in " + inspection.inventory.origin,
            counted(std::ssize(entries), "kernel") + ", the worst first. Nothing was run.",
            inspection_answer(inspection, names)};
  std::map<std::string, std::vector<OccupancyPoint>> occupancy_points; // by architecture
  std::vector<ListedKernel> kernels;
  for (const auto& entry : entries) {
    const auto arch = entry.kernel.arch.value_or("?");
    occupancy_points[arch].push_back(
        {entry.title(), &entry.kernel, entry.occupancy, registers_before_link(entry.kernel)});
    kernels.push_back({whole(entry.title()), arch, &entry.kernel});
  }
  auto& body = page.body;
  body.emplace_back(Heading{"Kernels"});
  body.emplace_back(kernel_table(inspection, whole));
  body.emplace_back(inspection_legend(inspection));
  for (const auto& [arch, ones] : occupancy_points) {
    add_occupancy_curve(body, "registers/" + arch, ones);
  }
  add_notices(body, inspection);
  add_inlined_code(body, entries, names);
  add_code_tables(body, kernels, "arch");
  add_reported_spills(body, inspection.inventory.functions);
  if (inspection.gate != nullptr) {
    add_gate(body, *inspection.gate, 0, names);
  }
  return page;
}

} // namespace callcost
