#pragma once

#include "verify/numbers.hpp"

#include <span>

namespace callcost {

// What a scan of every element of an output found. Its layout is that of the scan kernel's.
struct Tally {
  std::uint64_t unwritten = 0;
  std::uint64_t first_unwritten = UINT64_MAX;
  std::uint64_t not_a_number = 0;
  std::uint64_t first_not_a_number = UINT64_MAX;
};

struct Judgement {
  std::optional<double> max_error; // empty where nothing was compared, or it is not finite
  std::uint64_t checked = 0;
  std::optional<std::string> fault;
};

std::optional<std::string> fault_in(const Argument& output, const Tally& tally);

// An element's error is the Euclidean distance of its fields from the expected ones. It may be as
// large as the tolerance plus the relative tolerance times their length.
Judgement judge(const Group& group, const Argument& output, std::span<const std::uint64_t> indices,
                std::span<const std::byte> elements, std::span<const Number> expected);

} // namespace callcost
