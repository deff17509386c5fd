#pragma once

#include "model/job.hpp"

namespace callcost {

inline constexpr std::uint64_t checked_elements = std::uint64_t{1} << 20;

std::uint64_t length_of(const Argument& argument, const Group& group);

// An output with integers takes a second buffer, to tell unwritten ones from any true value.
bool has_integers(const Element& element);

// The group, with its elements halved until its buffers fit. Throws if they never do.
Group shrunk_to_fit(Group group, std::uint64_t free_bytes, std::size_t candidates = 1);

Extent grid_of(const Candidate& candidate, const Extent& elements);

// The elements to hold against the reference, in order: all of them if they are few. Otherwise
// both ends, where the hard inputs and the ragged last block are, and one from each stretch
// between.
std::vector<std::uint64_t> sample_indices(std::uint64_t length);

} // namespace callcost
