#include "metrics/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace callcost {
namespace {

using enum Metric::Shown;

Bounds exactly(OptionalCount count) { return {count, count}; }

template <typename Count> Bounds in_machine_code(const Kernel& kernel, Count count) {
  return kernel.code ? exactly(count(*kernel.code)) : Bounds();
}

constexpr std::string_view untold = "the report is interleaved, cut short or too old to say";
constexpr std::string_view no_spills =
    "the report does not give them for the kernel and all its callees; give the binary";
constexpr std::string_view no_calls =
    "only machine code shows calls; give the binary, or what inspect --calls saved";
constexpr std::string_view on_spills =
    "`callcost inspect --spills` gives the lines. Allow more registers, or keep fewer values live.";

constexpr auto table = std::to_array<Metric>({
    {.name = "registers",
     .label = "registers",
     .key = "registers",
     .budget_key = "max_registers",
     .heading = "regs",
     .shown = always,
     .stored = &Resources::registers,
     .if_unknown = untold,
     .advice = "More registers cost time only where they lower occupancy. `callcost inspect "
               "--calls` names the function that sets the count."},
    {.name = "stack",
     .label = "stack bytes",
     .key = "stack_bytes",
     .budget_key = "max_stack_bytes",
     .heading = "stack",
     .shown = always,
     .stored = &Resources::stack_bytes,
     .derived = [](const Kernel& kernel) { return kernel.stack(); },
     .if_unknown = "recursion leaves it without a bound, or the report does not say",
     .advice =
         "A stack comes from calls, spills and arrays that are indexed at run time. `callcost "
         "inspect --calls --spills` shows the first two."},
    // These two spill figures are ptxas's own, without the callees'.
    {.key = "spill_store_bytes", .stored = &Resources::spill_store_bytes},
    {.key = "spill_load_bytes", .stored = &Resources::spill_load_bytes},
    {.name = "spills",
     .label = "spill store bytes",
     .key = "pressure_store_bytes",
     .budget_key = "max_spill_bytes",
     .heading = "spills",
     .shown = always,
     .derived = [](const Kernel& kernel) { return kernel.spills(Direction::stores); },
     .needs_machine_code = true,
     .if_unknown = no_spills,
     .advice = on_spills},
    {.name = "spills",
     .label = "spill load bytes",
     .key = "pressure_load_bytes",
     .budget_key = "max_spill_bytes",
     .heading = "spills",
     .shown = always,
     .derived = [](const Kernel& kernel) { return kernel.spills(Direction::loads); },
     .needs_machine_code = true,
     .if_unknown = no_spills,
     .advice = on_spills},
    {.heading = "saves",
     .derived =
         [](const Kernel& kernel) {
           return in_machine_code(kernel, [](const Code& code) {
             return code.spill_bytes(SpillKind::save, Direction::stores);
           });
         }},
    {.name = "shared",
     .label = "shared bytes",
     .key = "shared_bytes",
     .budget_key = "max_shared_bytes",
     .heading = "shared",
     .shown = always,
     .stored = &Resources::shared_bytes,
     .derived = [](const Kernel& kernel) { return exactly(kernel.resources.own_shared_bytes()); },
     .if_unknown = untold,
     .advice =
         "Shared memory limits how many blocks fit a multiprocessor. `callcost inspect` shows "
         "the occupancy."},
    {.key = "instructions",
     .heading = "instr",
     .derived =
         [](const Kernel& kernel) {
           return in_machine_code(kernel, std::mem_fn(&Code::instructions));
         }},
    {.name = "calls",
     .label = "calls",
     .key = "call_sites",
     .heading = "calls",
     .shown = if_known,
     .derived = [](const Kernel& kernel) { return exactly(kernel.calls()); },
     .needs_machine_code = true,
     .if_unknown = no_calls,
     .advice =
         "A function is no longer inlined. Move it to a header, or link with -dlto; `callcost "
         "audit` tries both.",
     .diff_key = "calls"},
    {.label = "user calls",
     .budget_key = "max_user_calls",
     .derived =
         [](const Kernel& kernel) {
           return in_machine_code(kernel, [](const Code& code) {
             return code.call_sites(CallKind::user) + code.call_sites(CallKind::indirect);
           });
         },
     .needs_machine_code = true,
     .if_unknown = no_calls},
});

} // namespace

Bounds Metric::of(const Kernel& kernel) const {
  return derived != nullptr ? derived(kernel) : exactly(kernel.resources.*stored);
}

Bounds Metric::final_of(const Kernel& kernel) const {
  const auto bounds = of(kernel);
  return kernel.awaits_link ? Bounds{bounds.least} : bounds;
}

OptionalCount Metric::saved_value(const Kernel& kernel) const {
  return stored != nullptr ? kernel.resources.*stored : of(kernel).exact();
}

std::optional<std::string> Metric::doubt_about(const Kernel& kernel) const {
  const auto bounds = of(kernel);
  if (stored == &Resources::stack_bytes && kernel.unbounded_stack) {
    return "without a bound: " + describe(*kernel.unbounded_stack);
  }
  // Only spills can have two bounds, or be unknown although the machine code was read.
  if (bounds.most && !bounds.exact()) {
    return fmt::format("from {} to {}: a log does not tell a callee's spills from its register "
                       "saves; give the binary",
                       *bounds.least, *bounds.most);
  }
  if (!bounds.most && needs_machine_code && kernel.code) {
    return "unknown: before CUDA 13, machine code does not always tell a spill from a variable";
  }
  if (!bounds.most) {
    return "unknown: " + std::string(if_unknown);
  }
  if (kernel.awaits_link) {
    return "not final before the device link; give the linked program, or link with -Xnvlink=-v";
  }
  return std::nullopt;
}

std::string Metric::lower_bound_of(const Kernel& kernel, bool with_label) const {
  const auto bounds = final_of(kernel);
  const bool is_unbounded = stored == &Resources::stack_bytes && kernel.unbounded_stack;
  return fmt::format("{}{}{}{}{}", bounds.exact() ? "" : "at least ", bounds.least.value_or(0),
                     with_label ? " " : "", with_label ? label : "",
                     is_unbounded ? ": " + describe(*kernel.unbounded_stack) : "");
}

std::span<const Metric> metrics() { return table; }

std::vector<const Metric*> metrics_named(std::string_view name) {
  std::vector<const Metric*> named;
  for (const auto& metric : table) {
    if (!name.empty() && metric.name == name) {
      named.push_back(&metric);
    }
  }
  return named;
}

std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const auto& metric : table) {
    if (!metric.name.empty() && std::ranges::count(names, metric.name) == 0) {
      names.emplace_back(metric.name);
    }
  }
  return names;
}

std::vector<Bounds> compared_figures(const Kernel& kernel) {
  std::vector<Bounds> figures;
  for (const auto& metric : table) {
    if (!metric.name.empty()) {
      figures.push_back(metric.of(kernel));
    }
  }
  return figures;
}

std::string describe(const UnboundedStack& stack) {
  const auto shortened = [](const std::string& name) {
    const auto start = fmt::format("{:.120}", name);
    return start == name ? name : start + "...";
  };
  const auto function = shortened(stack.function.value_or(""));
  const auto callee = shortened(stack.callee.value_or(""));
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
             ? fmt::format(
                   "ptxas left out the frame of {}, as it does under recursion and in early "
                   "releases; the binary shows which is the cause",
                   function)
             : "the compiler cannot determine it, as under recursion; the binary shows the call";
}

} // namespace callcost
