// Counts how often each call that remains in as-built is executed.

#include "audit/timing.hpp"
#include "read/reach.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"
#include "system/console.hpp"

#include <cmath>

namespace callcost {
namespace {

// Roughly how many times slower CUPTI's counting code makes a kernel.
constexpr double counting_slowdown = 200;

// How many threads executed each instruction, by its section's function and its address there.
using Executions = std::map<std::pair<std::string, std::uint64_t>, double>;

std::vector<ExecutedCall> calls_among(const Executions& executions, const Disassembly& code,
                                      const std::string& kernel_symbol) {
  using Key = std::tuple<std::string, std::string, std::optional<std::string>, OptionalCount>;
  std::map<Key, double> sums;
  for (const auto* function : reached_functions(code.cubin, code.listing, kernel_symbol)) {
    std::string_view owner = function->section;
    scan::take(owner, ".text.");
    for (std::size_t index = 0; index < function->instructions.size(); ++index) {
      const auto& instruction = function->instructions[index];
      const auto callee = instruction.is_call ? callee_of(code.cubin, *function, index) : "";
      if (callee.empty() || kind_of_callee(callee) != CallKind::user) {
        continue;
      }
      const auto found = executions.find({std::string(owner), instruction.address});
      sums[{stable_name(callee), stable_name(function->symbol), instruction.known_file(),
            instruction.line}] += found != executions.end() ? found->second : 0;
    }
  }
  std::vector<ExecutedCall> calls;
  for (const auto& [key, sum] : sums) {
    const auto& [callee, caller, file, line] = key;
    calls.push_back({callee, caller, file, line, std::llround(sum)});
  }
  std::ranges::stable_sort(calls, std::greater(), &ExecutedCall::executions);
  return calls;
}

// Gives the reason if there are no counts.
std::optional<std::string> add_executions(const StopOutcome& outcome, double weight,
                                          Executions& executions) {
  if (outcome.obstacle) {
    return outcome.obstacle;
  }
  const auto& counts = outcome.executed.at(as_built);
  for (const auto& instruction : counts.instructions) {
    executions[{instruction.function, instruction.offset}] +=
        weight * static_cast<double>(instruction.threads);
  }
  return counts.reason;
}

} // namespace

void count_executed_calls(Replayer& replayer, std::optional<double> most_seconds, Audit& audit) {
  std::vector<std::pair<const PlannedKernel*, AuditedKernel*>> counted;
  std::vector<ReplayStop> stops;
  double seconds = 0;
  for (const auto& kernel : replayer.kernels()) {
    auto* row = audit.builds[0].only_kernel(kernel.name);
    if (kernel.obstacle || kernel.is_minor ||
        row->kernel.code.value().call_sites(CallKind::user) == 0) {
      continue;
    }
    counted.emplace_back(&kernel, row);
    for (const auto& sample : kernel.samples) {
      auto& stop = stops.emplace_back(Replayer::stop_at(kernel, sample));
      stop.settings.task = JobTask::count;
      stop.counts_instructions = true;
      stop.settings.timeout_seconds *= 10;
      seconds += counting_slowdown * sample.traced_ns / 1e9;
    }
  }
  if (most_seconds && seconds > *most_seconds) {
    return;
  }
  progress("counting the executed calls");
  const auto outcomes = replayer.run(std::move(stops));
  auto outcome = outcomes.begin();
  for (const auto& [kernel, row] : counted) {
    Executions executions;
    for (const auto& sample : kernel->samples) {
      if (const auto reason = add_executions(*outcome++, sample.weight, executions)) {
        row->executed_calls_reason = reason;
      }
    }
    if (!row->executed_calls_reason) {
      const auto& own = kernel->stop.candidates[0];
      row->executed_calls = calls_among(executions, replayer.disassembly_of(own.cubin), own.symbol);
    }
  }
}

} // namespace callcost
