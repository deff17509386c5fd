#include "experiment/document.hpp"

#include "experiment/causes/document.hpp"
#include "experiment/cluster/document.hpp"
#include "experiment/findings.hpp"
#include "experiment/variant_table.hpp"
#include "model/names.hpp"
#include "report/notice_list.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace callcost {
namespace {

std::string footnote_of(const GroupSummary& group, const std::vector<const Variant*>& variants) {
  auto text = format_count(group.elements) + " elements";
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
    text += fmt::format("; largest error {:.3g}{} in {} checked", *error,
                        group.unit.empty() ? "" : " " + group.unit, format_count(checked));
  }
  return text + (floor ? fmt::format("; noise floor {:.2f}%.", 100 * *floor) : ".");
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
  return fmt::format("CPU timings{}: the same sources through {}, one thread after another on one "
                     "core of {}. They say nothing of a GPU, and a few percent can come from where "
                     "code happens to lie.",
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
  std::vector<const Variant*> variants;
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const auto& variant : result.variants) {
    if (variant.group != group.name) {
      continue;
    }
    variants.push_back(&variant);
    if (variant.reason) {
      auto same =
          std::ranges::find(reasons, *variant.reason, [](const auto& r) { return r.first; });
      (same != reasons.end() ? *same : reasons.emplace_back(*variant.reason, 0))
          .second.push_back(label_of(variant));
    }
  }
  document.emplace_back(Heading{group.name + (group.target == "cpu" ? " on the CPU" : "") +
                                (group.about.empty() ? "" : ": " + group.about)});
  document.emplace_back(variant_table(result, variants));
  List notes{{footnote_of(group, variants)}};
  if (std::ranges::any_of(variants, &Row::is_empty_kernel)) {
    notes.items.emplace_back(
        "EMPTY: the compiler removed the work. Such a kernel's time is that of "
        "a bare launch, so it is neither shown nor compared.");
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

void add_legend(Document& document, const RunResult& result) {
  document.emplace_back(Paragraph{fmt::format(
      "{}instr and calls: instructions, and calls among them, in all that the kernel reaches. "
      "build: processor time.",
      result.is_all_on_cpu()
          ? ""
          : "regs: after any link, with ptxas's earlier figure in brackets. stack, spills, saves, "
            "shared: bytes, left out where all are 0. spills: stores/loads of values that found no "
            "register. saves: registers that callees keep for their callers. occ: theoretical "
            "occupancy. ")});
}

List closing_findings(const RunResult& result) {
  List findings{findings_of(result)};
  const auto unsound = std::ranges::count_if(result.variants, std::not_fn(&Row::is_sound));
  if (unsound > 0) {
    findings.items.push_back(
        fmt::format("{} of {} variants are wrong or failed; each cause stands under its table.",
                    unsound, result.variants.size()));
  }
  if (result.is_interrupted) {
    findings.items.emplace_back("The run was interrupted. Rows with no time were not reached.");
  }
  findings.items.insert(findings.items.end(), result.warnings.begin(), result.warnings.end());
  return findings;
}

Document run_document(const RunResult& result, bool is_recorded) {
  auto document = by_shard(result, [&](const RunResult& part) {
    Document tables;
    for (const auto& rows : by_target(part)) {
      tables.emplace_back(Paragraph{opening_of(rows, is_recorded)});
      for (const auto& group : rows.groups) {
        add_group(tables, rows, group);
      }
    }
    return tables;
  });
  add_legend(document, result);
  add_explanations(document, result);
  if (const auto findings = closing_findings(result); !findings.items.empty()) {
    document.emplace_back(Heading{"Findings"});
    document.emplace_back(findings);
  }
  return document;
}

} // namespace callcost
