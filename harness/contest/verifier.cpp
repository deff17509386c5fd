#include "contest/verifier.hpp"

#include "data/sizes.hpp"

#include <algorithm>

namespace callcost {
namespace {

constexpr unsigned char all_ones = 0xFF;

} // namespace

Verifier::Verifier(Arena& arena, const HostData& host)
    : arena_(arena), group_(host.group()), intact_inputs_(arena.checksum_of_inputs()) {
  for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
    const auto& argument = group_.arguments[position];
    if (argument.role == "output") {
      const auto indices = sample_indices(length_of(argument, group_));
      outputs_.push_back({position, indices, host.expected(position, indices)});
    }
  }
}

void Verifier::launch_into(unsigned char poison, const Candidate& candidate) {
  for (const auto& output : outputs_) {
    arena_.fill(output.position, poison);
  }
  arena_.launch(candidate);
}

std::optional<std::string> Verifier::scan(const Output& output) {
  const auto& argument = group_.arguments[output.position];
  const auto guard = arena_.guard_of(output.position);
  if (std::ranges::count(guard, std::byte{all_ones}) != std::ssize(guard)) {
    return "it wrote past the end of " + argument.name;
  }
  return fault_in(argument, arena_.scan(output.position));
}

Judgement Verifier::compare(Output& output, const Candidate& candidate) {
  const auto& argument = group_.arguments[output.position];
  const auto elements = arena_.gather(output.position, output.indices);
  if (!output.expected.empty()) {
    return judge(group_, argument, output.indices, elements, output.expected);
  }
  if (!candidate.baseline.empty()) {
    throw tool_failed("its reference is the baseline's output, and the baseline has none",
                      "Mend the baseline first.");
  }
  // This is the baseline, whose output the others are held to. Its own error is not known.
  for (std::size_t offset = 0; offset < elements.size(); offset += argument.element.size) {
    for (const auto& field : argument.element.fields) {
      output.expected.push_back(read_number(&elements[offset], field));
    }
  }
  return {};
}

Judgement Verifier::verify(const Candidate& candidate) {
  const auto holds_integers = [&](const Output& output) {
    return has_integers(group_.arguments[output.position].element);
  };
  if (std::ranges::any_of(outputs_, holds_integers)) {
    launch_into(0, candidate);
    for (const auto& output : outputs_) {
      if (holds_integers(output)) {
        arena_.keep_after_zeros(output.position);
      }
    }
  }
  launch_into(all_ones, candidate);
  if (arena_.checksum_of_inputs() != intact_inputs_) {
    arena_.restore_inputs();
    return {.fault = "it changed an input, so no two launches would do the same work"};
  }
  for (const auto& output : outputs_) {
    if (auto fault = scan(output)) {
      return {.fault = fault};
    }
  }
  Judgement whole;
  for (auto& output : outputs_) {
    const auto part = compare(output, candidate);
    if (part.fault) {
      return part;
    }
    whole.max_error = std::max(whole.max_error, part.max_error);
    whole.checked += part.checked;
  }
  return whole;
}

} // namespace callcost
