#include "read/log_callees.hpp"

#include "read/symbol.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace callcost {
namespace {

struct CalleeTotals {
  std::int64_t store_bytes = 0;
  std::int64_t load_bytes = 0;
  std::int64_t frame_bytes = 0;
  bool all_known = true;
  const FunctionReport* largest_frame = nullptr; // of those that ptxas should have added up

  void add(const FunctionReport& function) {
    const auto& figures = function.resources;
    add({figures.spill_store_bytes.value_or(0), figures.spill_load_bytes.value_or(0),
         figures.stack_bytes.value_or(0), figures.spill_store_bytes && figures.spill_load_bytes});
  }

  void add(const CalleeTotals& other) {
    store_bytes += other.store_bytes;
    load_bytes += other.load_bytes;
    frame_bytes += other.frame_bytes;
    all_known &= other.all_known;
  }
};

class Callees {
public:
  explicit Callees(const std::vector<PlacedFunction>& functions) {
    for (const auto& function : functions) {
      const auto& report = function.report;
      by_arch_[report.arch].add(report);
      if (!function.owner_place) {
        by_unit_[function.unit].add(report);
        continue;
      }
      auto& totals = by_owner_[*function.owner_place];
      totals.add(report);
      const auto largest = totals.largest_frame ? totals.largest_frame->resources.stack_bytes : 0;
      if (function.follows_owner && report.resources.stack_bytes > largest) {
        totals.largest_frame = &report;
      }
    }
  }

  [[nodiscard]] CalleeTotals of(const PlacedKernel& placed, bool is_linked) const {
    const auto& kernel = placed.kernel;
    if (is_linked && placed.frame_bytes && kernel.resources.stack_bytes == placed.frame_bytes) {
      return {}; // a separately compiled function needs a frame to spill into
    }
    if (!is_linked && !placed.interleaved) {
      auto totals = found_in(by_owner_, placed.place);
      totals.add(placed.is_passed_over || kernel.before_link ? CalleeTotals()
                                                             : found_in(by_unit_, placed.unit));
      return totals;
    }
    CalleeTotals totals;
    for (const auto& [arch, of_arch] : by_arch_) {
      if (!arch || !kernel.arch || arch == kernel.arch) {
        totals.add(of_arch);
      }
    }
    return totals;
  }

private:
  static CalleeTotals found_in(const auto& totals, const auto& key) {
    const auto found = totals.find(key);
    return found == totals.end() ? CalleeTotals() : found->second;
  }

  std::map<std::optional<std::string>, CalleeTotals> by_arch_;
  std::map<std::optional<Unit>, CalleeTotals> by_unit_;
  std::map<std::int64_t, CalleeTotals> by_owner_;
};

} // namespace

void add_callees(const std::vector<PlacedFunction>& functions, std::vector<PlacedKernel>& kernels) {
  const Callees callees(functions);
  // Under LTO, ptxas has compiled a whole program, and nvlink only repeats its figures.
  const bool links_add = std::ranges::any_of(kernels, [](const PlacedKernel& placed) {
    const auto& [before, after] = std::tie(placed.kernel.before_link, placed.kernel.resources);
    return before &&
           (before->registers != after.registers || before->stack_bytes != after.stack_bytes);
  });
  for (auto& placed : kernels) {
    auto& kernel = placed.kernel;
    if (kernel.awaits_link || !placed.frame_bytes) {
      continue;
    }
    const auto totals =
        callees.of(placed, links_add && kernel.before_link && !placed.states_cumulative_stack);
    // A stack that these frames do not account for shows a callee whose report is missing.
    const bool lacks_callee = kernel.stack().least > *placed.frame_bytes + totals.frame_bytes ||
                              (kernel.unbounded_stack && totals.frame_bytes == 0);
    if (totals.all_known && !lacks_callee) {
      kernel.callee_spill_bytes = totals.store_bytes;
      kernel.callee_spill_load_bytes = totals.load_bytes;
    }
    if (const auto* largest = totals.largest_frame) {
      const auto needed = *placed.frame_bytes + *largest->resources.stack_bytes;
      if (kernel.stack().least < needed) {
        // The printed figure stays, since the log does not say that it is wrong. But an older ptxas
        // prints no stack at all, and its frame of 0 must not pass for one.
        if (!placed.is_of_recent_ptxas && kernel.resources.stack_bytes == 0) {
          kernel.resources.stack_bytes.reset();
        }
        kernel.unbounded_stack = {.at_least_bytes = needed,
                                  .function = stable_name(largest->symbol)};
      }
    }
  }
}

} // namespace callcost
