#include "experiment/document.hpp"

#include "experiment/causes/document.hpp"
#include "experiment/cluster/document.hpp"
#include "experiment/findings.hpp"
#include "experiment/tables.hpp"
#include "model/names.hpp"
#include "report/notice_list.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace callcost {
namespace {

std::string footnote_of(const GroupSummary& group, const std::vector<const Variant*>& variants) {
  auto text = fmt::format("The kernel works on {} elements", format_count(group.elements));
  if (group.elements != group.requested_elements) {
    text +=
        fmt::format(", SHRUNK from {} to fit the memory", format_count(group.requested_elements));
  }
  std::optional<double> error;
  std::uint64_t checked = 0;
  std::optional<double> floor;
  for (const auto* variant : variants) {
    if (variant->is_sound()) {
      error = std::max(error, variant->max_error);
      checked = std::max(checked, variant->checked.value_or(0));
    }
    if (variant->timing && variant->name == variant->baseline) {
      floor = variant->timing->noise_floor;
    }
  }
  if (error) {
    text += fmt::format(". The largest error in {} checked elements is {:.3g}{}",
                        format_count(checked), *error, group.unit.empty() ? "" : " " + group.unit);
  }
  return text + (floor ? fmt::format(". The noise floor is {:.2f}%.", 100 * *floor) : ".");
}

std::string cpu_opening_of(const RunResult& result, bool is_recorded) {
  const auto processor = result.variants[0].processor.value_or(Processor{});
  const auto recorded = is_recorded ? ", recorded on " + result.date : "";
  if (std::ranges::none_of(result.variants, [](const Row& row) {
        return row.checked || row.status == Status::wrong;
      })) {
    return fmt::format("Static figures for the CPU, from {}{}. Nothing was run or timed.",
                       processor.compiler, recorded);
  }
  return fmt::format("CPU timings{}. The sources were compiled by {}, and their threads ran one "
                     "after another on one core of {}. These times say nothing about a GPU, and "
                     "the code's place in memory alone can change them by a few percent.",
                     recorded, processor.compiler, processor.name);
}

} // namespace

std::string opening_of(const RunResult& result, bool is_recorded) {
  if (result.is_all_on_cpu()) {
    return cpu_opening_of(result, is_recorded);
  }
  if (result.device) {
    return format_setting(*result.device, result.toolkit, result.cold_l2,
                          is_recorded ? result.date : "");
  }
  return fmt::format("Static figures for {}, from CUDA {}{}. Nothing was run on a GPU.",
                     result.arch, result.toolkit,
                     is_recorded ? ", recorded on " + result.date : "");
}

void add_group(Document& document, const RunResult& result, const GroupSummary& group) {
  const auto variants = variants_of(result, group);
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const auto* variant : variants) {
    if (const auto& reason = variant->reason) {
      auto same = std::ranges::find(reasons, *reason, [](const auto& r) { return r.first; });
      (same != reasons.end() ? *same : reasons.emplace_back(*reason, 0))
          .second.push_back(label_of(*variant));
    }
  }
  document.emplace_back(Heading{group.name +
                                (group.target == VariantTarget::cpu ? " on the CPU" : "") +
                                (group.about.empty() ? "" : ": " + group.about)});
  document.emplace_back(variant_table(result, variants));
  List notes{{footnote_of(group, variants)}};
  if (std::ranges::any_of(variants, &Row::is_empty_kernel)) {
    notes.items.emplace_back(
        "EMPTY means that the compiler removed the work. Such a kernel takes only as long as a "
        "bare launch, so its time is not shown, and no working kernel is compared with it.");
  }
  for (const auto& [reason, names] : reasons) {
    notes.items.push_back(listed(names) + ": " + reason);
  }
  document.emplace_back(notes);
  NoticeList notices;
  for (const auto* variant : variants) {
    notices.add(label_of(*variant), variant->kernel);
  }
  notices.add_to(document, "", 0);
}

List legend_of(const RunResult& result) {
  List legend{{"Each variant reaches the same function across one call boundary. pasted has the "
               "body written into the kernel, and rdc has it in another unit. The others are "
               "compared with the variant marked baseline.",
               "instr and calls count the instructions and the calls in the kernel and its "
               "callees. build is the compilers' processor time."}};
  if (!result.is_all_on_cpu()) {
    legend.items.emplace_back(
        "regs is the registers of a thread, with ptxas's count before the link in brackets. occ is "
        "the theoretical occupancy. stack, shared, spills (stores/loads) and saves (registers that "
        "a callee stores for its caller) are in bytes, and left out where all are 0.");
  }
  if (result.is_timed()) {
    legend.items.emplace_back(
        "ratio is the time divided by the baseline's, and 95% is its confidence interval. The "
        "noise floor is how far apart identical code measured, so no smaller difference counts.");
  }
  return legend;
}

Document run_document(const RunResult& result, bool is_recorded) {
  bool has_legend = false;
  auto document = by_shard(result, [&](const RunResult& part) {
    Document tables;
    for (const auto& rows : by_target(part)) {
      tables.emplace_back(Paragraph{opening_of(rows, is_recorded)});
      for (const auto& group : rows.groups) {
        add_group(tables, rows, group);
        if (!std::exchange(has_legend, true)) {
          tables.insert(tables.end(), {Heading{"How to read the tables"}, legend_of(result)});
        }
      }
    }
    return tables;
  });
  add_explanations(document, result);
  auto [answer, details] = findings_of(result);
  // The end of the text stays on the screen, so the details go before a summary.
  if (const auto summary = summary_table(result); summary.empty()) {
    std::ranges::copy(details, std::back_inserter(answer));
  } else {
    if (!details.empty()) {
      document.insert(document.end(), {Heading{"Details"}, List{details}});
    }
    std::ranges::copy(summary, std::back_inserter(document));
  }
  std::ranges::copy(result.warnings, std::back_inserter(answer));
  document.insert(document.end(), {Heading{"Findings"}, List{answer}});
  return document;
}

} // namespace callcost
