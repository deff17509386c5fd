#include "metrics/figures.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

struct Naming {
  std::string_view word;
  std::string_view label;
  std::string_view if_unknown;
};

constexpr std::string_view untold = "the report is interleaved, cut short or too old to say";
constexpr std::string_view no_spills =
    "the report does not give them for the kernel and all its callees; give the binary";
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

Bounds exactly(OptionalCount figure) { return {figure, figure}; }

bool is_spills(Measure measure) {
  return measure == Measure::spill_stores || measure == Measure::spill_loads;
}

} // namespace

std::vector<Measure> measures_named(std::string_view word) {
  std::vector<Measure> measures;
  std::ranges::copy_if(compared_measures, std::back_inserter(measures),
                       [&](Measure measure) { return naming_of(measure).word == word; });
  return measures;
}

std::string_view label_of(Measure measure) { return naming_of(measure).label; }

Bounds bounds_of(const Kernel& kernel, Measure measure) {
  switch (measure) {
  case Measure::registers:
    return exactly(kernel.resources.registers);
  case Measure::spill_stores:
    return kernel.spills(Direction::stores);
  case Measure::spill_loads:
    return kernel.spills(Direction::loads);
  case Measure::stack:
    return kernel.stack();
  case Measure::shared:
    return exactly(kernel.resources.own_shared_bytes());
  case Measure::calls:
    return exactly(kernel.calls());
  case Measure::user_calls:
    break;
  }
  return kernel.code ? exactly(*kernel.calls() - kernel.code->call_sites(CallKind::runtime))
                     : Bounds();
}

Bounds final_bounds_of(const Kernel& kernel, Measure measure) {
  const auto bounds = bounds_of(kernel, measure);
  return kernel.awaits_link ? Bounds{bounds.least} : bounds;
}

std::optional<std::string> doubt_about(const Kernel& kernel, Measure measure) {
  const auto bounds = bounds_of(kernel, measure);
  if (measure == Measure::stack && kernel.unbounded_stack) {
    return "without a bound: " + describe(*kernel.unbounded_stack);
  }
  if (is_spills(measure) && bounds.most && !bounds.exact()) {
    return fmt::format("from {} to {}: a log does not tell a callee's spills from its register "
                       "saves; give the binary",
                       *bounds.least, *bounds.most);
  }
  if (is_spills(measure) && kernel.code && !bounds.most) {
    return "unknown: before CUDA 13, machine code does not always tell a spill from a variable";
  }
  if (!bounds.most) {
    return "unknown: " + std::string(naming_of(measure).if_unknown);
  }
  if (kernel.awaits_link) {
    return "not final before the device link; give the linked program, or link with -Xnvlink=-v";
  }
  return std::nullopt;
}

std::string lower_bound_text(const Bounds& bounds) {
  return fmt::format("{}{}", bounds.exact() ? "" : "at least ", bounds.least.value_or(0));
}

std::string describe(const UnboundedStack& stack) {
  const auto function = fmt::format("{:.120}", stack.function.value_or(""));
  const auto callee = fmt::format("{:.120}", stack.callee.value_or(""));
  const auto place =
      stack.file && stack.line
          ? fmt::format(" at {}:{}", stack.file->substr(stack.file->rfind('/') + 1), *stack.line)
          : "";
  switch (stack.cause) {
  case UnboundedStack::Cause::recursion:
    return stack.function == stack.callee
               ? fmt::format("{} calls itself{}", function, place)
               : fmt::format("{} calls {}{}, which leads back to it", function, callee, place);
  case UnboundedStack::Cause::indirect_call:
    return fmt::format("{} calls through a pointer{}, which may lead back to it", function, place);
  case UnboundedStack::Cause::alloca_call:
    return fmt::format("{} calls alloca{}", function, place);
  case UnboundedStack::Cause::unstated:
    break;
  }
  return stack.function
             ? fmt::format("ptxas left out the frame of {}, as it does under recursion; the binary "
                           "shows whether that is the cause",
                           function)
             : "the compiler cannot determine it, as under recursion; the binary shows the call";
}

void GateResult::add_unread(const Unread& unread) {
  breaches.push_back({Breach::Kind::unknown, "input", nullptr, unread.message()});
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
