#include "read/log_links.hpp"

#include "model/architecture.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace callcost {
namespace {

// One symbol's kernels by architecture, as indices.
struct Compilations {
  std::vector<std::size_t> awaiting_link;
  std::optional<std::size_t> last_linked;
};
using ByArchitecture = std::map<std::optional<std::string>, Compilations>;

void sort_by_place(std::vector<PlacedKernel>& kernels) {
  // Most logs have one job, and are in order already.
  if (!std::ranges::is_sorted(kernels, {}, &PlacedKernel::place)) {
    std::ranges::stable_sort(kernels, {}, &PlacedKernel::place);
  }
}

// nvlink counts the system's shared memory into a kernel's on sm_90 alone.
void mark_reserved_shared(Kernel& kernel) {
  if (architecture_number(kernel.arch.value_or("")) == 90 &&
      kernel.resources.shared_bytes >= system_shared_bytes) {
    kernel.resources.reserved_shared_bytes = system_shared_bytes;
  }
}

// A link only adds, so a link record with lower figures is that of a namesake in another program.
bool may_be_link_of(const Kernel& compiled, const Kernel& link) {
  const auto exceeds = [&](OptionalCount Resources::* figure) {
    return link.resources.*figure && compiled.resources.*figure > link.resources.*figure;
  };
  return !exceeds(&Resources::registers) && !exceeds(&Resources::stack_bytes);
}

void take_link(PlacedKernel& compiled, const PlacedKernel& link) {
  auto& kernel = compiled.kernel;
  kernel.before_link = kernel.before_link.value_or(kernel.resources);
  kernel.resources = link.kernel.resources;
  kernel.awaits_link = false;
  kernel.resources.spill_store_bytes = kernel.before_link->spill_store_bytes;
  kernel.resources.spill_load_bytes = kernel.before_link->spill_load_bytes;
  if (!kernel.arch) {
    kernel.arch = link.kernel.arch;
  }
  compiled.interleaved =
      link.interleaved || (compiled.interleaved && !kernel.resources.spill_store_bytes);
  mark_reserved_shared(kernel);
}

Compilations* compilations_for(ByArchitecture& known, const std::optional<std::string>& target) {
  auto found = known.find(target);
  if (found == known.end() && known.size() == 1 && (!target || !known.begin()->first)) {
    found = known.begin();
  }
  return found == known.end() ? nullptr : &found->second;
}

} // namespace

std::vector<PlacedKernel> apply_links(std::vector<PlacedKernel> compiled,
                                      std::vector<PlacedKernel> linked) {
  sort_by_place(compiled);
  sort_by_place(linked);
  std::unordered_map<std::string, ByArchitecture> by_symbol;
  const auto compiled_count = compiled.size();
  std::size_t next = 0;
  for (auto& link : linked) {
    for (; next < compiled_count && compiled[next].place < link.place; ++next) {
      const auto& kernel = compiled[next].kernel;
      by_symbol[kernel.symbol][kernel.arch].awaiting_link.push_back(next);
    }
    auto& known = by_symbol[link.kernel.symbol];
    auto* match = compilations_for(known, link.kernel.arch);
    if (match == nullptr) {
      // With no target to go by, each of the compilations may be the one that was linked.
      if (!link.kernel.arch) {
        for (auto& [arch, compilations] : known) {
          for (const auto index : std::exchange(compilations.awaiting_link, {})) {
            compiled[index].kernel.awaits_link = true;
          }
        }
      }
      mark_reserved_shared(link.kernel);
      compiled.push_back(std::move(link));
    } else if (!match->awaiting_link.empty()) {
      // A template's instance is compiled in each unit that uses it, and linked once.
      bool is_taken = false;
      for (const auto index : std::exchange(match->awaiting_link, {})) {
        if (may_be_link_of(compiled[index].kernel, link.kernel)) {
          take_link(compiled[index], link);
          match->last_linked = index;
          is_taken = true;
        } else {
          compiled[index].kernel.awaits_link = true;
        }
      }
      if (!is_taken) {
        mark_reserved_shared(link.kernel);
        compiled.push_back(std::move(link));
      }
    } else if (match->last_linked) {
      // One object linked into a second program, where other callees may give other figures.
      auto again = compiled[*match->last_linked];
      take_link(again, link);
      again.place = link.place;
      if (again.kernel.resources != compiled[*match->last_linked].kernel.resources) {
        compiled.push_back(std::move(again));
      }
    }
  }
  sort_by_place(compiled);
  return compiled;
}

} // namespace callcost
