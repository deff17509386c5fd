#include "phases/document.hpp"

#include "model/names.hpp"
#include "phases/findings.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

inline constexpr ByPhase<const char*> phase_titles{"set-up", "copy in", "kernel", "copy out",
                                                   "release"};

std::string heading_of(const ComparableRows& rows) {
  const auto& first = *rows.front();
  const auto kind = first.device_kind == DeviceKind::cpu   ? "the CPU, "
                    : first.device_kind == DeviceKind::gpu ? "the GPU, "
                                                           : "";
  return fmt::format("{} on {}{}", first.workload, kind, first.hardware.value_or(""));
}

// The tables use one unit throughout, so that a column can be read down.
std::string in_milliseconds(double time_ns) {
  return fmt::format("{:.{}f}", time_ns / 1e6, time_ns < 1e6 ? 3 : time_ns < 1e7 ? 2 : 1);
}

std::string format_spread(const ApiRow& row) {
  if (!row.intervals) {
    return "";
  }
  const auto [low, high] = row.intervals->wall_ns;
  return format_interval({.value = row.typical->wall_ns, .low = low, .high = high});
}

Table phases_table(const ComparableRows& rows) {
  Table table{{{"ms", Align::left}}};
  for (const char* title : phase_titles) {
    table.columns.push_back({title});
  }
  table.columns.insert(table.columns.end(),
                       {{"wall"}, {"95% interval"}, {"ratio"}, {"verdict", Align::left}});
  for (const auto* row : rows) {
    auto& cells = table.rows.emplace_back(1, row->name);
    std::ranges::transform(row->typical->phases_ns, std::back_inserter(cells), in_milliseconds);
    cells.insert(cells.end(), {in_milliseconds(row->typical->wall_ns), format_spread(*row),
                               row->ratio ? format_ratio(*row->ratio) : "",
                               row->ratio ? format_verdict(row->ratio->verdict) : ""});
  }
  return table;
}

Table payback_table(const ComparableRows& rows, const PhasesWorkload& workload) {
  Table table{{{"", Align::left},
               {"first run ms"},
               {"steady kernel ms"},
               {"overhead in kernels"},
               {"runs to pay back"},
               {"max error"}}};
  for (const auto* row : rows) {
    const bool is_weighed = row->steady_kernel_ns && workload.plain_loop_ns;
    table.rows.push_back(
        {row->name, row->first_run ? in_milliseconds(row->first_run->wall_ns) : "",
         row->steady_kernel_ns ? in_milliseconds(*row->steady_kernel_ns) : "",
         row->overhead_in_kernels ? fmt::format("{:.{}f}", *row->overhead_in_kernels,
                                                *row->overhead_in_kernels < 100 ? 1 : 0)
                                  : "",
         row->payback_runs ? format_count(*row->payback_runs) : (is_weighed ? "never" : ""),
         row->max_error ? fmt::format("{:.2g}", *row->max_error) : ""});
  }
  return table;
}

std::string format_gap(const PhaseGap& gap) {
  const auto& slower = *gap.slower->typical;
  const auto& faster = *gap.faster->typical;
  return fmt::format(
      "{} takes {} longer than {}. They differ most in {}, which takes {} against {}.{}",
      gap.slower->name, format_time(slower.wall_ns - faster.wall_ns), gap.faster->name,
      phase_titles[gap.phase], format_time(slower.phases_ns[gap.phase]),
      format_time(faster.phases_ns[gap.phase]),
      gap.phase == kernel_phase ? ""
                                : fmt::format(" Their kernels take {} and {}.",
                                              format_time(slower.phases_ns[kernel_phase]),
                                              format_time(faster.phases_ns[kernel_phase])));
}

void add_comparison_group(Document& document, const ComparableRows& rows,
                          const PhasesWorkload& workload) {
  document.insert(
      document.end(),
      {Heading{heading_of(rows)},
       Paragraph{fmt::format(
           "The job has {} elements. It copies {:.1f} MB in and {:.1f} MB out, and its results "
           "must be within {:g} {} of the reference.{}",
           format_count(workload.elements), static_cast<double>(workload.input_bytes) / 1e6,
           static_cast<double>(workload.output_bytes) / 1e6, workload.tolerance,
           workload.error_unit,
           workload.plain_loop_ns ? fmt::format(" A plain loop on one CPU core takes {}.",
                                                format_time(*workload.plain_loop_ns))
                                  : "")},
       phases_table(rows), payback_table(rows, workload)});
  if (const auto gap = telling_gap(rows)) {
    document.emplace_back(Paragraph{format_gap(*gap)});
  }
}

Table devices_table(const PhasesResult& result) {
  Table table{{{"row", Align::left},
               {"kind", Align::left},
               {"device", Align::left},
               {"driver", Align::left}}};
  for (const auto& row : result.apis) {
    const std::vector cells{row.name, row.device_kind ? format_device_kind(*row.device_kind) : "",
                            row.device.value_or(""), row.driver.value_or("")};
    if (row.device && std::ranges::count(table.rows, cells) == 0) {
      table.rows.push_back(cells);
    }
  }
  return table;
}

// Rows that are missing for one reason share an item.
List absences(const PhasesResult& result) {
  std::vector<std::pair<std::string, std::vector<std::string>>> causes;
  for (const auto& row : result.apis) {
    if (row.status == Status::measured) {
      continue;
    }
    const bool is_absent = row.status == Status::unavailable;
    const char* outcome = is_absent                     ? "cannot be measured here"
                          : row.status == Status::wrong ? "gave a wrong answer"
                                                        : "failed";
    const auto cause = fmt::format("{}: {}", outcome, row.reason.value_or(""));
    auto same = std::ranges::find(causes, cause, [](const auto& entry) { return entry.first; });
    auto& names = (same != causes.end() ? *same : causes.emplace_back(cause, 0)).second;
    const auto name = is_absent ? row.name : row.workload + "/" + row.name;
    if (std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
  List list;
  for (const auto& [cause, names] : causes) {
    list.items.push_back(fmt::format("{} {}", listed(names), cause));
  }
  return list;
}

List column_notes() {
  return {
      {"Each row runs one job through one API: it sets up the device, copies the input in, runs "
       "the kernel once, copies the output out and releases the device. The wall time covers all "
       "five phases, and the 95% interval is its uncertainty. The ratio is its wall time over that "
       "of the table's first row. The verdict says whether the row is slower, faster or the same, "
       "and is \"undecided\" where the runs were too few or too noisy to tell.",
       "Every run is a fresh process. The first run finds no compiled kernel cached on disk, so it "
       "is shown apart from the others.",
       "The steady kernel is the kernel's time when it is launched again and again. The overhead "
       "in kernels is the time of set-up, copies and release, divided by the steady kernel.",
       "Runs to pay back is how often a job must run its kernel to be no slower than doing the "
       "same work in a plain loop on one CPU core. It is \"never\" where that loop is faster than "
       "the kernel. The max error is the largest difference from the reference results."}};
}

List reading_notes(const PhasesResult& result, const std::vector<ComparableRows>& groups) {
  List notes;
  if (std::ranges::any_of(result.apis, [](const ApiRow& row) {
        return row.typical && row.name == "cuda-streams";
      })) {
    notes.items.emplace_back("cuda-streams overlaps its copies with its kernels, so the copies are "
                             "counted under kernel, and in its steady kernel too.");
  }
  if (std::ranges::any_of(groups, [&](const ComparableRows& rows) {
        return rows.front()->hardware != groups.front().front()->hardware;
      })) {
    notes.items.emplace_back("Compare rows only within one table. A difference between tables "
                             "comes from the hardware as well as the API.");
  }
  return notes;
}

Chart phases_chart(const ComparableRows& rows) {
  StackPlot plot{"time of one whole job, ms", {phase_titles.begin(), phase_titles.end()}};
  for (const auto* row : rows) {
    auto& bar =
        plot.rows.emplace_back(StackPlot::Row{row->name, format_time(row->typical->wall_ns)});
    for (const double time_ns : row->typical->phases_ns) {
      bar.values.emplace_back(time_ns / 1e6);
    }
  }
  const auto& first = *rows.front();
  return {
      fmt::format("phases/{}/{}", first.workload, first.name),
      fmt::format("{}: where the time goes on {}", first.workload, first.hardware.value_or("?")),
      "Each bar is a typical run in a fresh process. The number beside it is the time of the whole "
      "job.",
      plot};
}

std::string phases_sentence(const ComparableRows& rows) {
  const auto* fastest =
      std::ranges::min(rows, {}, [](const ApiRow* row) { return row->typical->wall_ns; });
  const auto& [wall_ns, phases_ns] = *fastest->typical;
  const auto* longest = std::ranges::max_element(phases_ns);
  const auto share = [&, whole = wall_ns](std::size_t phase) {
    const double percent = 100 * fastest->typical->phases_ns.at(phase) / whole;
    return percent < 10 ? fmt::format("{:.2g}%", percent) : fmt::format("{:.0f}%", percent);
  };
  const auto phase = static_cast<std::size_t>(longest - phases_ns.data());
  return fmt::format(
      "On {}, the {} job takes {} with {}{}. Its longest phase is {}, with {} of that time{}.",
      fastest->hardware.value_or("?"), fastest->workload, format_time(wall_ns), fastest->name,
      rows.size() > 1 ? fmt::format(", the shortest time of the {} measured", rows.size()) : "",
      phase_titles.at(phase), share(phase),
      phase == kernel_phase ? "" : ", and the kernel takes " + share(kernel_phase));
}

} // namespace

Document phases_document(const PhasesResult& result, bool is_recorded) {
  Document document{Paragraph{fmt::format(
      "{} {} ({} threads), {}.",
      is_recorded ? fmt::format("Recorded on {}, not measured now:", result.date) : "Measured on",
      result.processor, result.threads,
      result.gpu ? fmt::format("with {}, driver {}, CUDA {}", result.gpu->name,
                               result.gpu->driver.value_or("unknown"), result.toolkit)
                 : "with no CUDA GPU")}};
  const auto groups = comparison_groups(result);
  if (!groups.empty()) {
    document.insert(document.end(), {Heading{"How to read the tables"}, column_notes()});
  }
  for (const auto& workload : result.workloads) {
    for (const auto& rows : groups) {
      if (rows.front()->workload == workload.name) {
        add_comparison_group(document, rows, workload);
      }
    }
  }
  if (const auto devices = devices_table(result); !devices.rows.empty()) {
    document.insert(document.end(), {Heading{"Devices"}, devices});
  }
  if (const auto missing = absences(result); !missing.items.empty()) {
    document.insert(document.end(), {Heading{"Not measured"}, missing});
  }
  auto notes = reading_notes(result, groups);
  if (result.interrupted) {
    notes.items.emplace_back("The measurement was interrupted, so some runs or rows are missing.");
  }
  notes.items.insert(notes.items.end(), result.warnings.begin(), result.warnings.end());
  if (!notes.items.empty()) {
    document.insert(document.end(), {Heading{"Notes"}, notes});
  }
  return document;
}

Page phases_page(const PhasesResult& result) {
  auto page = page_from_text("Where a whole job's time goes", phases_document(result, false));
  page.answer = troubles_of(result.apis, result.interrupted);
  const auto groups = comparison_groups(result);
  for (const auto& rows : groups) {
    page.answer.push_back(phases_sentence(rows));
    const auto heading = std::ranges::find_if(page.body, [&](const Block& block) {
      const auto* each = std::get_if<Heading>(&block);
      return each != nullptr && each->text == heading_of(rows);
    });
    page.body.insert(std::ranges::next(heading, 1, page.body.end()), phases_chart(rows));
  }
  if (groups.empty()) {
    page.answer.emplace_back("Nothing could be measured. The reasons are below.");
  }
  page.environment = result.gpu ? facts_of(*result.gpu) : Facts{};
  page.environment.insert(
      page.environment.end(),
      {{"Processor", fmt::format("{} ({} threads)", result.processor, result.threads)},
       {"CUDA toolkit", result.toolkit}});
  page.date = result.date;
  return page;
}

} // namespace callcost
