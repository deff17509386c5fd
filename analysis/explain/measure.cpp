#include "explain/measure.hpp"

#include <algorithm>

namespace callcost {
namespace {

struct Naming {
  std::string_view word;
  std::string_view label;
  std::string_view if_unknown;
};

constexpr std::string_view untold = "the report is interleaved, cut short or too old to say";
constexpr std::string_view no_spills = "ptxas reports spills, and nvlink and cuobjdump do not; "
                                       "give the log of a build with -Xptxas=-v";
constexpr std::string_view no_calls =
    "only machine code shows calls; give the binary, or what inspect --calls saved";

// In the order of Measure.
constexpr auto namings = std::to_array<Naming>({
    {"registers", "registers", untold},
    {"spills", "spill store bytes", no_spills},
    {"spills", "spill load bytes", no_spills},
    {"stack", "stack bytes", "recursion leaves it without a bound, or the report does not say"},
    {"shared", "shared bytes", untold},
    {"calls", "calls", no_calls},
    {"", "user calls", no_calls},
});

const Naming& naming_of(Measure measure) { return namings.at(static_cast<std::size_t>(measure)); }

Figure count_calls(const Kernel& kernel, bool with_runtime) {
  if (!kernel.code) {
    return std::nullopt;
  }
  std::int64_t sites = 0;
  for (const auto& call : kernel.code->calls) {
    if (call.kind != CallKind::helper && (with_runtime || call.kind != CallKind::runtime)) {
      sites += call.sites;
    }
  }
  return sites;
}

} // namespace

std::vector<Measure> measures_named(std::string_view word) {
  std::vector<Measure> measures;
  std::ranges::copy_if(compared_measures, std::back_inserter(measures),
                       [&](Measure measure) { return naming_of(measure).word == word; });
  return measures;
}

std::string_view label_of(Measure measure) { return naming_of(measure).label; }

Figure figure_of(const Kernel& kernel, Measure measure) {
  switch (measure) {
  case Measure::registers:
    return kernel.resources.registers;
  case Measure::spill_stores:
    return kernel.resources.spill_store_bytes;
  case Measure::spill_loads:
    return kernel.resources.spill_load_bytes;
  case Measure::stack:
    return kernel.resources.stack_bytes;
  case Measure::shared:
    return kernel.resources.own_shared_bytes();
  case Measure::calls:
  case Measure::user_calls:
    break;
  }
  return count_calls(kernel, measure == Measure::calls);
}

std::optional<std::string> doubt_about(const Kernel& kernel, Measure measure) {
  if (!figure_of(kernel, measure)) {
    return "unknown: " + std::string(naming_of(measure).if_unknown);
  }
  if (kernel.awaits_link && measure != Measure::spill_stores && measure != Measure::spill_loads) {
    return "not final before the device link; give the linked program, or link with -Xnvlink=-v";
  }
  return std::nullopt;
}

std::int64_t GateResult::count(Breach::Kind kind) const {
  return std::ranges::count(breaches, kind, &Breach::kind);
}

ExitCode GateResult::exit_code() const {
  if (count(Breach::Kind::broken) > 0) {
    return ExitCode::check_failed;
  }
  return breaches.empty() ? ExitCode::done : ExitCode::bad_input;
}

} // namespace callcost
