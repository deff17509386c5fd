// The parts of an audit's report that come from replay: how a kernel was timed, and why it is slow.

#include "audit/document.hpp"
#include "model/names.hpp"
#include "report/counter_table.hpp"
#include "report/kernel_cells.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::size_t most_executed_calls = 12;

std::string sentence(const std::string& text) { return text + (text.ends_with('.') ? "" : "."); }

// Builds of which the same is to be said are named together.
void say_of_builds(const KernelBuilds& rows, std::optional<std::string> AuditedKernel::* field,
                   const std::function<std::string(const std::string&, const std::string&)>& say,
                   std::vector<std::string>& remarks) {
  std::map<std::string, Words> builds_by_text;
  std::size_t launched = 0;
  for (const auto& [build, row] : rows) {
    launched += row->launches > 0 ? 1 : 0;
    if (const auto& text = row->*field) {
      builds_by_text[*text].push_back(build->name);
    }
  }
  for (const auto& [text, builds] : builds_by_text) {
    remarks.push_back(
        sentence(say(builds.size() == launched ? "" : " in " + listed(builds), text)));
  }
}

std::string cause_sentence(const KernelCause& cause) {
  if (!cause.ratio) {
    return fmt::format("It is fastest in {}, but the two could not be timed again.", cause.against);
  }
  const auto opening = fmt::format(
      "On the launch that stands for most of its time, as-built takes {} times as long as {}.",
      format_ratio(*cause.ratio), cause.against);
  if (!cause.occupancy) {
    return opening + " The share of occupancy in that could not be measured.";
  }
  if (cause.margin == 0) {
    return opening + fmt::format(" Lost occupancy is no part of that, since no more warps fit in "
                                 "{}. The extra time is not split further.",
                                 cause.against);
  }
  return opening +
         fmt::format(
             " Lost occupancy accounts for {:.0f}% (±{:.0f}) of the extra time, which is what {} "
             "loses when it is held to as few warps. The rest is not split further.",
             100 * *cause.occupancy, 100 * cause.margin.value_or(0), cause.against);
}

void add_executed_calls(const AuditedKernel& row, bool shows_all, const ShortNames& names,
                        Document& document) {
  if (!row.executed_calls) {
    return;
  }
  double total = 0;
  for (const auto& call : *row.executed_calls) {
    total += static_cast<double>(call.executions);
  }
  Table table{{{"call to", Align::left},
               {"from", Align::left},
               {"at", Align::left},
               {"executed"},
               {"share"}}};
  for (const auto& call : *row.executed_calls) {
    if (table.rows.size() == most_executed_calls && !shows_all) {
      table.rows.push_back(
          {fmt::format("and {} more; see --all", row.executed_calls->size() - most_executed_calls),
           "", "", "", ""});
      break;
    }
    table.rows.push_back(
        {names.function(call.callee), names.function(call.caller), place_of(call.file, call.line),
         format_count(static_cast<std::uint64_t>(call.executions)),
         total > 0 ? fmt::format("{:.1f}%", 100 * static_cast<double>(call.executions) / total)
                   : ""});
  }
  document.emplace_back(without_empty_columns(table));
}

void add_counters(const KernelBuilds& rows, Document& document) {
  const auto& own = *rows[0].second;
  std::vector<CountedRow> counted;
  for (const auto& [build, row] : rows) {
    if (row->counters) {
      counted.push_back({build->name, *row->counters, row == &own ? std::nullopt : own.counters});
    }
  }
  if (!counted.empty()) {
    add_counter_table(document, "build", counted);
  }
}

} // namespace

std::string timed_by_word(TimedBy method) {
  return std::array{"", "replay", "runs"}.at(static_cast<std::size_t>(method));
}

std::string memory_word(const AuditedKernel& row) {
  return row.timed_by != TimedBy::replay && row.memory == Memory::unknown
             ? ""
             : std::array{"unknown", "same", "differs"}.at(static_cast<std::size_t>(row.memory));
}

std::vector<std::string> replay_remarks(const KernelBuilds& rows) {
  std::vector<std::string> remarks;
  if (const auto& own = *rows[0].second; own.traced_ns && own.launches && own.replayed_launches) {
    remarks.push_back(fmt::format(
        "{} replayed. In the program's own run, {} took {}.",
        own.launches == 1 ? "Its launch was"
                          : fmt::format("{} of its {} launches {}", *own.replayed_launches,
                                        *own.launches, own.replayed_launches == 1 ? "was" : "were"),
        own.launches == 1 ? "it" : "together they", format_time(*own.traced_ns)));
    if (own.memory == Memory::unknown) {
      remarks.emplace_back("It does not repeat its own result, so its memory was not compared.");
    }
  }
  say_of_builds(
      rows, &AuditedKernel::replay_obstacle,
      [](const std::string& builds, const std::string& obstacle) {
        return fmt::format("It was not timed by replay{}, because {}", builds, obstacle);
      },
      remarks);
  say_of_builds(
      rows, &AuditedKernel::memory_difference,
      [](const std::string& builds, const std::string& difference) {
        return fmt::format("Its launch{} leaves other values in {}", builds, difference);
      },
      remarks);
  return remarks;
}

void add_explanations(const Audit& audit, bool shows_all, Document& document) {
  const ShortNames names(names_in(audit));
  Document explanations;
  bool has_counters = false;
  bool has_calls = false;
  std::map<std::string, Words> uncounted; // kernels, by the reason
  for (const auto& [name, rows] : kernels_by_importance(audit)) {
    const auto& own = *rows[0].second;
    Document blocks;
    if (own.cause) {
      blocks.emplace_back(Paragraph{cause_sentence(*own.cause)});
    } else if (own.counters) {
      blocks.emplace_back(Paragraph{"No build that was replayed makes it faster."});
    }
    add_counters(rows, blocks);
    add_executed_calls(own, shows_all, names, blocks);
    if (!blocks.empty()) {
      explanations.emplace_back(Heading{names(name), Heading::Rank::minor});
      explanations.insert(explanations.end(), blocks.begin(), blocks.end());
    }
    if (own.executed_calls_reason && own.executed_calls_reason != own.replay_obstacle) {
      uncounted[*own.executed_calls_reason].push_back(name);
    }
    has_counters |= own.counters.has_value();
    has_calls |= own.executed_calls.has_value();
  }
  for (const auto& [reason, kernels] : uncounted) {
    explanations.emplace_back(Paragraph{sentence(
        fmt::format("The calls in {} could not be counted: {}", some_of(kernels, names), reason))});
  }
  if (explanations.empty()) {
    return;
  }
  document.emplace_back(Heading{has_counters ? "Why" : "Executed calls"});
  document.insert(document.end(), explanations.begin(), explanations.end());
  if (has_counters) {
    document.emplace_back(counter_legend());
  }
  if (has_calls) {
    document.emplace_back(Paragraph{
        "For a call, 'executed' counts the threads that make it in one run of as-built. It is "
        "counted at the replayed launches, and scaled to all of them by their time."});
  }
}

} // namespace callcost
