#include "verify/verifier.hpp"

#include "verify/sizes.hpp"

#include <algorithm>

namespace callcost {
namespace {

constexpr unsigned char all_ones = 0xFF;

} // namespace

Verifier::Verifier(WorkloadBuffers& workload_buffers, const HostData& host)
    : workload_buffers_(workload_buffers), group_(host.group()),
      intact_inputs_(workload_buffers.checksum(Role::input)) {
  for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
    const auto& argument = group_.arguments[position];
    if (argument.is_checked()) {
      const auto indices = sample_indices(length_of(argument, group_));
      outputs_.push_back({position, indices, host.expected(position, indices)});
    }
  }
}

void Verifier::fill_outputs(unsigned char poison) {
  for (const auto& output : outputs_) {
    if (group_.arguments[output.position].role == Role::output) {
      workload_buffers_.fill(output.position, poison);
    }
  }
}

std::optional<std::string> Verifier::scan(std::size_t position) {
  const auto& argument = group_.arguments[position];
  if (!argument.is_checked() && !argument.is_restored()) {
    return std::nullopt;
  }
  const auto guard = workload_buffers_.guard_of(position);
  if (std::ranges::count(guard, std::byte{all_ones}) != std::ssize(guard)) {
    return "it wrote past the end of " + argument.name;
  }
  Tally tally;
  for (const auto& field : argument.element.fields) {
    if (argument.role == Role::output || field.is_float()) {
      workload_buffers_.scan(position, field, tally);
    }
  }
  return fault_in(argument, tally);
}

Judgement Verifier::compare(Output& output, const Candidate& candidate) {
  const auto& argument = group_.arguments[output.position];
  const auto elements = workload_buffers_.gather(output.position, output.indices);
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

bool Verifier::mend_inputs() {
  const bool have_changed = workload_buffers_.checksum(Role::input) != intact_inputs_;
  if (have_changed) {
    workload_buffers_.restore_inputs();
  }
  return have_changed;
}

Judgement Verifier::judge_launch(const Candidate& candidate) {
  if (mend_inputs()) {
    return {.fault = "it changed an input, so no two launches would do the same work. If it is "
                     "meant to, make that `input` an `inout`"};
  }
  for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
    if (auto fault = scan(position)) {
      return {.fault = fault};
    }
  }
  const std::pair state(candidate.name, scrambled(workload_buffers_.checksum(Role::output)) ^
                                            workload_buffers_.checksum(Role::inout));
  if (const auto known = accepted_.find(state); known != accepted_.end()) {
    return known->second;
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
  return accepted_[state] = whole;
}

Judgement Verifier::verify(const Candidate& candidate, const std::function<void()>& launch) {
  const auto holds_integers = [&](const Output& output) {
    const auto& argument = group_.arguments[output.position];
    return argument.role == Role::output && has_integers(argument.element);
  };
  if (std::ranges::any_of(outputs_, holds_integers)) {
    fill_outputs(0);
    launch();
    for (const auto& output : outputs_) {
      if (holds_integers(output)) {
        workload_buffers_.keep_after_zeros(output.position);
      }
    }
  }
  fill_outputs(all_ones);
  launch();
  auto first = judge_launch(candidate);
  if (first.fault) {
    return first;
  }
  // Poison shows a launch that skips its work. A timed launch finds the last one's answers instead.
  for (const bool is_poisoned : {true, false}) {
    if (is_poisoned) {
      fill_outputs(all_ones);
    }
    launch();
    if (auto later = judge_launch(candidate); later.fault) {
      later.fault = "when launched again, " + *later.fault;
      return later;
    }
  }
  return first;
}

} // namespace callcost
