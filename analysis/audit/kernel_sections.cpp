#include "audit/kernel_sections.hpp"

#include "model/names.hpp"
#include "report/figure_columns.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr std::size_t most_kernels = 8;
constexpr std::size_t most_calls = 12;

void add_once(Cells& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

void add_calls(const KernelBuilds& rows, bool shows_all, const ShortNames& names,
               Document& document) {
  std::map<std::tuple<std::string, OptionalCount, std::string>, Cells> builds_by_call;
  Cells all;
  for (const auto& [build, row] : rows) {
    add_once(all, build->name);
    for (const auto& call : row->kernel.code ? row->kernel.code->calls : std::vector<Call>()) {
      if (call.kind != CallKind::helper) {
        auto& builds = builds_by_call[{call.file ? file_name(*call.file) : "", call.line,
                                       call.callee ? names.function(*call.callee) : "(indirect)"}];
        add_once(builds, build->name);
      }
    }
  }
  Table table{{{"call to", Align::left}, {"at", Align::left}, {"survives in", Align::left}}};
  for (const auto& [call, builds] : builds_by_call) {
    const auto& [file, line, callee] = call;
    Cells others;
    std::ranges::copy_if(all, std::back_inserter(others), [&in = builds](const auto& name) {
      return std::ranges::count(in, name) == 0;
    });
    table.rows.push_back({callee, file.empty() ? "" : place_of(file, line),
                          others.empty()                  ? "all"
                          : others.size() < builds.size() ? "all but " + listed(others)
                                                          : listed(builds)});
  }
  const auto total = table.rows.size();
  if (total > most_calls && !shows_all) {
    table.rows.resize(most_calls);
    table.rows.push_back({fmt::format("and {} more; see --all", total - most_calls), "", ""});
  }
  if (total > 0) {
    document.emplace_back(without_empty_columns(table));
  }
}

void add_kernel(const std::string& name, const KernelBuilds& rows, bool shows_all,
                const ShortNames& names, Document& document) {
  std::vector<const Kernel*> kernels;
  for (const auto& [build, row] : rows) {
    kernels.push_back(&row->kernel);
  }
  const FigureColumns columns(kernels, FigureColumns::Style::compact);
  Table figures{{{"build", Align::left}}};
  columns.add_headings(figures);
  figures.columns.insert(figures.columns.end(),
                         {{"occupancy"}, {"regs set by", Align::left}, {"code", Align::left}});
  Table times{
      {{"build", Align::left}, {"launches"}, {"time"}, {"ratio"}, {""}, {"verdict", Align::left}}};
  for (const auto& [build, row] : rows) {
    const auto& [kernel, occupancy, change, launches, timing, ratio] = *row;
    const auto setter = kernel.code ? kernel.code->registers_set_by.value_or("?") : "?";
    auto& cells = figures.rows.emplace_back(Cells{build->name});
    columns.add_cells(kernel, cells);
    cells.insert(cells.end(),
                 {occupancy_cell(occupancy), setter == name ? "itself" : names.function(setter),
                  change_word(change)});
    if (timing) {
      add_time_cells(timing, ratio,
                     times.rows.emplace_back(Cells{build->name, figure_cell(launches)}));
    }
  }
  document.insert(document.end(), {Heading{names(name)}, without_empty_columns(figures)});
  if (!times.rows.empty()) {
    document.emplace_back(without_empty_columns(times));
  }
  add_calls(rows, shows_all, names, document);
}

} // namespace

std::set<std::string> names_in(const Audit& audit) {
  std::set<std::string> names;
  for (const auto& build : audit.builds) {
    for (const auto& row : build.kernels) {
      add_names(names, row.kernel);
    }
  }
  return names;
}

std::string change_word(CodeChange change) {
  return std::array{"", "same", "changed", "new"}.at(static_cast<std::size_t>(change));
}

std::vector<std::pair<std::string, KernelBuilds>> kernels_by_importance(const Audit& audit) {
  std::map<std::string, KernelBuilds> by_name;
  for (const auto& build : audit.builds) {
    for (const auto& row : build.kernels) {
      by_name[row.kernel.name].emplace_back(&build, &row);
    }
  }
  std::vector<std::pair<std::string, KernelBuilds>> kernels(by_name.begin(), by_name.end());
  std::ranges::stable_sort(kernels, std::greater(), [&](const auto& kernel) {
    const auto& first = *kernel.second.front().second;
    return std::tuple(audit.against && kernel.second.back().second->code_change != CodeChange::same,
                      first.timing ? first.timing->time_ns : 0, first.kernel.calls());
  });
  return kernels;
}

void add_kernels(const Audit& audit, bool shows_all, Document& document) {
  const auto kernels = kernels_by_importance(audit);
  const ShortNames names(names_in(audit));
  const auto shown = shows_all ? kernels.size() : std::min(kernels.size(), most_kernels);
  for (std::size_t index = 0; index < shown; ++index) {
    add_kernel(kernels[index].first, kernels[index].second, shows_all, names, document);
  }
  if (shown < kernels.size()) {
    document.emplace_back(Paragraph{
        fmt::format("--all shows {} more.",
                    counted(static_cast<std::int64_t>(kernels.size() - shown), "kernel"))});
  }
}

} // namespace callcost
