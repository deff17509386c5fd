#include "model/kernel.hpp"

#include <algorithm>

namespace callcost {

std::int64_t Code::spill_bytes(SpillKind kind, Direction direction) const {
  std::int64_t bytes = 0;
  for (const auto& spill : spills) {
    if (spill.kind == kind) {
      bytes += direction == Direction::stores ? spill.store_bytes : spill.load_bytes;
    }
  }
  return bytes;
}

std::int64_t Code::call_sites(CallKind kind) const {
  std::int64_t sites = 0;
  for (const auto& call : calls) {
    sites += call.kind == kind ? call.sites : 0;
  }
  return sites;
}

Bounds Kernel::stack() const {
  return unbounded_stack ? Bounds{unbounded_stack->at_least_bytes}
                         : Bounds{resources.stack_bytes, resources.stack_bytes};
}

Bounds Kernel::spills(Direction direction) const {
  if (code) {
    const auto found = code->spill_bytes(SpillKind::pressure, direction);
    return code->all_spills_known ? Bounds{found, found}
                                  : Bounds{found > 0 ? OptionalCount(found) : std::nullopt};
  }
  // A kernel has no caller to save registers for, so its own figure is all pressure.
  const bool of_stores = direction == Direction::stores;
  const auto own = of_stores ? resources.spill_store_bytes : resources.spill_load_bytes;
  // Like its registers, the spills of a kernel that awaits its link are those known so far.
  const auto callees = awaits_link ? 0 : of_stores ? callee_spill_bytes : callee_spill_load_bytes;
  return {own, own && callees ? OptionalCount(*own + *callees) : std::nullopt};
}

OptionalCount Kernel::calls() const {
  if (!code) {
    return std::nullopt;
  }
  return code->call_sites(CallKind::user) + code->call_sites(CallKind::indirect) +
         code->call_sites(CallKind::runtime);
}

void Kernel::set_unbounded(UnboundedStack why) {
  why.at_least_bytes = std::max(why.at_least_bytes, stack().least.value_or(0));
  unbounded_stack = std::move(why);
  resources.stack_bytes.reset();
}

void Kernel::for_each_file(const std::function<void(std::string&)>& change) {
  const auto in_place = [&](auto& place) {
    if (place.file) {
      change(*place.file);
    }
  };
  if (code) {
    in_place(*code);
    std::ranges::for_each(code->calls, in_place);
    std::ranges::for_each(code->spills, in_place);
    std::ranges::for_each(code->stack_accesses, in_place);
  }
  if (inlining) {
    std::ranges::for_each(inlining->functions, in_place, &InlinedFunction::peak);
    std::ranges::for_each(inlining->peak, in_place);
  }
  if (unbounded_stack) {
    in_place(*unbounded_stack);
  }
}

} // namespace callcost
