#include "audit/original.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "report/kernel_cells.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <numeric>

namespace callcost {
namespace {

using Output = std::optional<std::string>;

constexpr const char* exit_code = "exit code";

std::string describe(const std::string& name, const Output& original, const Output& other) {
  if (!original || !other) {
    return name + " was not written";
  }
  if (original->size() != other->size()) {
    return fmt::format("{} has {} bytes, not {}", name, format_count(other->size()),
                       format_count(original->size()));
  }
  const auto count = std::inner_product(original->begin(), original->end(), other->begin(),
                                        std::size_t{0}, std::plus(), std::not_equal_to());
  return fmt::format("{} differs in {} of {} bytes", name, format_count(count),
                     format_count(other->size()));
}

std::string describe_ending(const ProgramRun& original, const ProgramRun& other) {
  return fmt::format("it {}, but your own program {}", other.ending, original.ending);
}

// A launch that was interrupted in one run would otherwise be chosen as a kind of its own.
void keep_shorter_durations(KernelTrace& trace, const KernelTrace& again) {
  for (std::size_t index = 0; index < std::min(trace.by_process.size(), again.by_process.size());
       ++index) {
    auto& own = trace.by_process[index].durations_ns;
    const auto& other = again.by_process[index].durations_ns;
    if (own.size() == other.size()) {
      std::ranges::transform(own, other, own.begin(),
                             [](double one, double two) { return std::min(one, two); });
    }
  }
}

} // namespace

Original::Original(const ProgramRunner& runner, const Path& program, bool lists_launches,
                   Audit& audit)
    : first_(runner.run(program, {.lists_launches = lists_launches})) {
  const auto name = proximate(program).string();
  if (first_.fault) {
    throw bad_input(
        fmt::format("{} cannot be timed: {}{}", name, *first_.fault,
                    first_.last_words.empty() ? "" : ". It said: " + first_.last_words),
        "Check that the command works on its own, on this GPU. Its standard input is empty "
        "unless --stdin names a file.");
  }
  for (const auto& [file, content] : first_.outputs) {
    if (!content) {
      throw bad_input(
          fmt::format("--compare {}: {} did not write it", file, name),
          "Name a file that each run writes; a path is relative to the current folder.");
    }
  }
  if (!first_.has_succeeded) {
    audit.warnings.push_back(fmt::format("{} {}.", name, first_.ending));
  }
  if (first_.devices != std::set<std::int64_t>{0}) {
    audit.warnings.emplace_back("The program uses a GPU other than device 0, which is the only one "
                                "that this report names.");
  }
  const auto again = runner.run(program, {patience_seconds(), lists_launches});
  Differences differences;
  compare(again, true, differences);
  if (again.ending != first_.ending) {
    unrepeatable_.insert(exit_code);
  }
  std::erase_if(first_.kernels,
                [&](const auto& kernel) { return !again.kernels.contains(kernel.first); });
  for (auto& [kernel, trace] : first_.kernels) {
    if (again.kernels.at(kernel).totals != trace.totals) {
      varying_kernels_.insert(kernel);
    } else {
      keep_shorter_durations(trace, again.kernels.at(kernel));
    }
  }
}

void Original::compare(const ProgramRun& run, bool is_rerun, Differences& differences) {
  for (const auto& [name, content] : run.outputs) {
    const bool is_same = content == first_.outputs.at(name);
    if (is_rerun && is_same == differences.contains(name)) {
      unrepeatable_.insert(name);
    }
    if (!is_same && !differences.contains(name)) {
      differences[name] = describe(name, first_.outputs.at(name), content);
    }
  }
  if (run.ending != first_.ending) {
    differences[exit_code] = describe_ending(first_, run);
  }
}

std::optional<std::string> Original::fault_of(const ProgramRun& run,
                                              bool needs_every_kernel) const {
  if (run.fault) {
    return run.fault;
  }
  if (run.ending != first_.ending && !unrepeatable_.contains(exit_code)) {
    return describe_ending(first_, run);
  }
  for (const auto& [name, trace] : first_.kernels) {
    if (needs_every_kernel && !run.kernels.contains(name)) {
      return "it never launched " + short_name(name);
    }
  }
  return std::nullopt;
}

std::vector<std::string> Original::repeatable(const Differences& differences) const {
  std::vector<std::string> kept;
  for (const auto& [name, difference] : differences) {
    if (!unrepeatable_.contains(name)) {
      kept.push_back(difference);
    }
  }
  return kept;
}

std::optional<std::string> Original::difference_of(const ProgramRun& run) {
  Differences differences;
  compare(run, false, differences);
  const auto found = repeatable(differences);
  return found.empty() ? std::nullopt : std::optional(listed(found));
}

void Original::list_outputs(Audit& audit) const {
  const auto list = [&](const std::string& name) {
    (unrepeatable_.contains(name) ? audit.unrepeatable_outputs : audit.compared_outputs)
        .push_back(name);
  };
  for (const auto& [name, content] : first_.outputs) {
    list(name);
  }
  list(exit_code);
}

} // namespace callcost
