#include "host/document.hpp"

#include "host/findings.hpp"
#include "model/names.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

using HostRows = std::vector<const HostBoundary*>;

// Three digits: processes differ by more than a fourth would show.
std::string three_digits(double value) {
  return value >= 1000 ? format_count(static_cast<std::uint64_t>(std::llround(value)))
                       : fmt::format("{:.{}f}", value,
                                     value < 10    ? 2
                                     : value < 100 ? 1
                                                   : 0);
}

std::string format_brief_time(const std::optional<double>& time_ns) {
  if (!time_ns) {
    return "-";
  }
  const double unit_ns = *time_ns >= 1e9 ? 1e9 : *time_ns >= 1e6 ? 1e6 : *time_ns >= 1e3 ? 1e3 : 1;
  return three_digits(*time_ns / unit_ns) + " " + time_unit(*time_ns);
}

std::string format_spread(const Timing& timing) {
  return fmt::format("±{:.0f}%", std::ceil(100 * std::max(timing.high_ns / timing.time_ns - 1,
                                                          1 - timing.low_ns / timing.time_ns)));
}

Table costs_table(const HostResult& result) {
  Table table{{{"boundary", Align::left},
               {"empty call"},
               {"95% interval"},
               {"first call"},
               {"fixed cost"},
               {"GB/s"},
               {"within 10% from"}}};
  for (const auto& row : result.boundaries) {
    if (!row.empty_call) {
      table.rows.push_back({row.name, format_status(row.status), "", "", "", "", ""});
      continue;
    }
    table.rows.push_back({row.name, format_brief_time(row.empty_call->timing.time_ns),
                          format_spread(row.empty_call->timing),
                          format_brief_time(row.first_call_ns), format_brief_time(row.fixed_ns),
                          row.bytes_per_second ? three_digits(*row.bytes_per_second / 1e9) : "-",
                          row.break_even_size ? format_count(*row.break_even_size) : "none"});
  }
  return table;
}

List column_notes(std::uint64_t largest) {
  return {{"The empty call is timed after a warm-up, and the 95% interval is its uncertainty.",
           "The first call is a process's first empty call. It includes loading the library, "
           "compiling and creating a context, where those are needed.",
           fmt::format("The fixed cost is the time to sum a single double. GB/s is the speed of "
                       "the largest sum, of {} doubles.",
                       format_count(largest)),
           "\"Within 10% from\" is the number of doubles from which a sum takes under 10% longer "
           "than through a plain call. It is \"none\" if even the largest sum takes longer."}};
}

Table sweep_table(const HostRows& rows) {
  Table table{{{"doubles", Align::left}}};
  for (const auto& point : rows.front()->sweep) {
    const auto size = static_cast<double>(point.size);
    table.columns.push_back(
        {size > 1000 ? fmt::format("10^{:.2g}", std::log10(size)) : format_count(point.size)});
  }
  for (const auto* row : rows) {
    auto& cells = table.rows.emplace_back(1, row->name);
    for (const auto& point : row->sweep) {
      cells.push_back(three_digits(point.ratio.value));
    }
    cells.resize(table.columns.size());
  }
  return table;
}

std::string format_lead(const std::optional<std::uint64_t>& size, const std::string& baseline,
                        std::uint64_t largest) {
  return size ? fmt::format("is faster than {} for sums of {} doubles or more", baseline,
                            format_count(*size))
              : fmt::format("is not clearly faster than {} even at {} doubles, the largest sum "
                            "that was tried",
                            baseline, format_count(largest));
}

std::string describe_row(const HostBoundary& row, const HostRows& rows) {
  auto text = fmt::format("{}: {} ({}{}).", row.name, row.method, row.runtime.value_or("unknown"),
                          row.device ? ", on " + *row.device : "");
  if (row.device) {
    const auto largest = row.sweep.back().size;
    text += " It " + format_lead(row.faster_from_size, "a plain call", largest);
    const auto script = std::ranges::find(rows, "lua", &HostBoundary::name);
    text += script == rows.end() ? ""
                                 : ". It " + format_lead(leads_from(row, **script), "lua", largest);
    text += '.';
  }
  if (row.first_call_cached_ns) {
    text += fmt::format(" Once its compiled kernels are cached on disk, the first call takes {}.",
                        format_brief_time(row.first_call_cached_ns));
  }
  if (row.settling && row.settling->compilations) {
    text += fmt::format(
        " Its JIT compiled {} times during a warm-up of {}, and {} times while it was being timed.",
        *row.settling->compilations, format_brief_time(row.settling->warm_up_ns),
        row.settling->compilations_while_timed.value_or(0));
  }
  return text;
}

// Rows that share a reason share its line.
List absences(const HostResult& result) {
  List list;
  std::vector<std::string> told;
  for (const auto& row : result.boundaries) {
    if (!row.reason || std::ranges::count(told, *row.reason) > 0) {
      continue;
    }
    told.push_back(*row.reason);
    std::vector<std::string> names;
    for (const auto& other : result.boundaries) {
      if (other.reason == row.reason) {
        names.push_back(other.name);
      }
    }
    list.items.push_back(listed(names) + ": " + *row.reason);
  }
  return list;
}

double empty_call_ns(const HostBoundary* row) { return row->empty_call->timing.time_ns; }

std::vector<std::string> host_answer(const HostResult& result, const HostRows& measured) {
  if (measured.empty()) {
    return {"No boundary could be measured."};
  }
  const auto [least, most] = std::ranges::minmax(measured, {}, empty_call_ns);
  std::vector sentences{fmt::format(
      "An empty call costs {} with {}{}.", format_brief_time(empty_call_ns(least)), least->name,
      least == most ? ""
                    : fmt::format(", and up to {} with {}", format_brief_time(empty_call_ns(most)),
                                  most->name))};
  if (const auto* first = std::ranges::max(measured, {}, &HostBoundary::first_call_ns);
      first->first_call_ns) {
    sentences.push_back(fmt::format("{} has the slowest first call, which takes {}.", first->name,
                                    format_brief_time(first->first_call_ns)));
  }
  if (const auto* last = std::ranges::max(measured, {}, &HostBoundary::break_even_size);
      last->break_even_size) {
    sentences.push_back(fmt::format(
        "More work in each call hides that cost. When a call sums {} doubles or more, {} of the {} "
        "ways of calling take under 10% longer than a direct C++ call.",
        format_count(*last->break_even_size),
        std::ranges::count_if(measured, [](const auto* row) { return row->break_even_size > 0U; }),
        measured.size()));
  }
  if (const auto missing =
          std::ranges::count(result.boundaries, Status::unavailable, &HostBoundary::status);
      missing > 0) {
    sentences.push_back(
        fmt::format("{} of the {} rows cannot be measured on this machine. The reasons are below.",
                    missing, result.boundaries.size()));
  }
  return sentences;
}

Chart size_chart(const HostRows& measured) {
  LinePlot plot{decades("doubles summed in one call",
                        [](double size) {
                          return size < 1e3   ? fmt::format("{:g}", size)
                                 : size < 1e6 ? fmt::format("{:g}k", size / 1e3)
                                              : fmt::format("{:g}M", size / 1e6);
                        }),
                time_axis("time of one call")};
  for (const auto* row : measured) {
    auto& line = plot.lines.emplace_back(LinePlot::Line{row->name});
    for (const auto& point : row->sweep) {
      line.points.push_back({static_cast<double>(point.size), point.timing.time_ns});
    }
  }
  // The lines are sorted so that the legend has the order in which they begin.
  std::erase_if(plot.lines, [](const auto& line) { return line.points.empty(); });
  std::ranges::stable_sort(plot.lines, std::greater(),
                           [](const auto& line) { return line.points[0][1]; });
  return {"sizes", "The cost of a call against the size of its array",
          "Both axes are logarithmic. Where a line is flat, the call itself takes all the time. "
          "Where it rises, summing or copying the array does.",
          plot};
}

} // namespace

Document host_document(const HostResult& result, bool is_recorded) {
  Document document{
      Paragraph{fmt::format("{} {} ({} core{}). Each row was timed in {} fresh processes.",
                            is_recorded
                                ? fmt::format("Recorded on {}, not measured now:", result.date)
                                : "Measured on",
                            result.machine.processor, result.machine.cores,
                            result.machine.cores == 1 ? "" : "s", result.processes)},
      Paragraph{
          "Each row is a boundary: one way to call a function, such as through a pointer, from "
          "another language or as a kernel launch. It calls an empty function, and one that "
          "sums an array of doubles. Both are compared with a plain call, which is a direct "
          "C++ call to a function in another source file."},
      costs_table(result)};
  HostRows rows;
  for (const auto& row : result.boundaries) {
    if (!row.sweep.empty()) {
      rows.push_back(&row);
    }
  }
  if (!rows.empty()) {
    List methods;
    for (const auto* row : rows) {
      methods.items.push_back(describe_row(*row, rows));
    }
    document.insert(document.end(), {column_notes(rows.front()->sweep.back().size),
                                     Heading{"Time of a sum, as a multiple of a plain call's"},
                                     sweep_table(rows), Heading{"What was measured"}, methods});
  }
  if (const auto absent = absences(result); !absent.items.empty()) {
    document.insert(document.end(), {Heading{"Not measured"}, absent});
  }
  List warnings{result.warnings};
  if (result.interrupted) {
    warnings.items.emplace_back("The run was interrupted, so the later rows are missing.");
  }
  if (!warnings.items.empty()) {
    document.insert(document.end(), {Heading{"Warnings"}, warnings});
  }
  return document;
}

Page host_page(const HostResult& result) {
  auto page = page_from_text("What a call costs on the host", host_document(result, false));
  HostRows measured;
  for (const auto& row : result.boundaries) {
    if (row.empty_call) {
      measured.push_back(&row);
    }
  }
  page.answer = troubles_of(result.boundaries, result.interrupted);
  std::ranges::move(host_answer(result, measured), std::back_inserter(page.answer));
  page.body.insert(page.body.begin(), Heading{"Costs"});
  if (std::ranges::any_of(measured, [](const auto* row) { return !row->sweep.empty(); })) {
    page.body.insert(page.body.begin(), size_chart(measured));
  }
  page.environment = {{"Processor", result.machine.processor},
                      {"Cores", std::to_string(result.machine.cores)}};
  page.date = result.date;
  return page;
}

} // namespace callcost
