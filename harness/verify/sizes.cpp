#include "verify/sizes.hpp"

#include "model/error.hpp"
#include "verify/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace callcost {
namespace {

std::uint64_t bytes_needed(const Group& group, std::size_t candidates) {
  std::uint64_t bytes = 0;
  for (const auto& argument : group.arguments) {
    const auto length = length_of(argument, group);
    const auto size = argument.element.size;
    const bool has_second_copy =
        argument.is_restored() || (argument.role == Role::output && has_integers(argument.element));
    // Each candidate keeps what its own set-up kernels made, and so does the baseline's control.
    const auto own_copies =
        argument.role == Role::scratch && !group.setups.empty() ? candidates + 1 : 0;
    bytes += length * size * (own_copies + (has_second_copy ? 2 : 1));
    if (argument.is_checked()) {
      bytes += std::min(length, checked_elements) * (size + sizeof(std::uint64_t));
    }
  }
  return bytes;
}

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t step) {
  return (amount + step - 1) / step;
}

std::uint64_t& slowest_dimension(Extent& elements) {
  auto& [width, height, depth] = elements;
  if (depth > 1) {
    return depth;
  }
  return height > 1 ? height : width;
}

} // namespace

std::uint64_t length_of(const Argument& argument, const Group& group) {
  return argument.length.value_or(volume(group.elements));
}

bool has_integers(const Element& element) {
  return !std::ranges::all_of(element.fields, &Field::is_float);
}

Group shrunk_to_fit(Group group, std::uint64_t free_bytes, std::size_t candidates) {
  const auto wanted = bytes_needed(group, candidates);
  // Part of a reference file need not be the answer for part of the input.
  const bool can_shrink = std::ranges::none_of(group.arguments, [](const Argument& argument) {
    return (argument.array || argument.reference_array) && !argument.length;
  });
  while (bytes_needed(group, candidates) > free_bytes) {
    auto& slowest = slowest_dimension(group.elements);
    if (!can_shrink || slowest == 1) {
      throw tool_failed(fmt::format("its buffers need {} MiB, and {} MiB are free",
                                    divided_up(wanted, 1 << 20), free_bytes >> 20),
                        "Free some, or use smaller arrays.");
    }
    slowest /= 2;
  }
  return group;
}

Extent grid_of(const Candidate& candidate, const Extent& elements) {
  return candidate.grid.value_or(Extent{
      divided_up(elements[0], candidate.block[0] * candidate.elements_per_thread),
      divided_up(elements[1], candidate.block[1]), divided_up(elements[2], candidate.block[2])});
}

std::vector<std::uint64_t> sample_indices(std::uint64_t length) {
  constexpr std::uint64_t at_each_end = 4096;
  std::vector<std::uint64_t> indices(std::min(length, checked_elements));
  std::iota(indices.begin(), indices.end(), 0);
  if (length <= checked_elements) {
    return indices;
  }
  const std::uint64_t stretches = checked_elements - 2 * at_each_end;
  const auto start_of = [&](std::uint64_t stretch) {
    return at_each_end + stretch * (length - 2 * at_each_end) / stretches;
  };
  for (std::uint64_t stretch = 0; stretch < stretches; ++stretch) {
    // At a random place in each, since a fixed stride would always meet the same lane.
    const auto start = start_of(stretch);
    indices[at_each_end + stretch] = start + scrambled(stretch) % (start_of(stretch + 1) - start);
  }
  std::iota(indices.end() - at_each_end, indices.end(), length - at_each_end);
  return indices;
}

} // namespace callcost
