#include "phases/workload_check.hpp"

#include "../../variants/geodetic/black_scholes/option.cuh"
#include "../../variants/geodetic/exact.hpp"
#include "system/mapped_file.hpp"
#include "verify/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

// In variants/geodetic/black_scholes/reference.cpp.
Option traded_option(std::size_t index);
std::array<double, 2> exact_prices(std::size_t index, const Option* options, unsigned count,
                                   Market market);

namespace callcost {
namespace {

using InputRow = std::array<float, 3>;

struct Reference {
  InputRow (*input)(std::size_t index);
  void (*expect)(const InputRow& input, Number* expected);
};

constexpr Reference geodetic_reference{
    [](std::size_t index) {
      const auto [latitude, longitude, height] = worldwide(index);
      return InputRow{static_cast<float>(latitude), static_cast<float>(longitude),
                      static_cast<float>(height)};
    },
    [](const InputRow& place, Number* expected) {
      std::ranges::copy(exact_ecef<double>(place[0], place[1], place[2]), expected);
    }};

constexpr Reference black_scholes_reference{
    [](std::size_t index) {
      const auto [spot, strike, years] = traded_option(index);
      return InputRow{spot, strike, years};
    },
    [](const InputRow& terms, Number* expected) {
      const ::Option option{terms[0], terms[1], terms[2]};
      std::ranges::copy(exact_prices(0, &option, 1, {0.02F, 0.3F}), expected);
    }};

// The programs clear their buffers to a NaN with every bit set.
Tally scan_floats(std::string_view bytes, std::size_t element_size) {
  Tally tally;
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &bytes[offset], sizeof value);
    if (!std::isnan(value)) {
      continue;
    }
    const bool is_unwritten = bytes.substr(offset, sizeof value) == "\xFF\xFF\xFF\xFF";
    auto& first = is_unwritten ? tally.first_unwritten : tally.first_not_a_number;
    first = std::min<std::uint64_t>(first, offset / element_size);
    ++(is_unwritten ? tally.unwritten : tally.not_a_number);
  }
  return tally;
}

} // namespace

WorkloadCheck::WorkloadCheck(const PhasesWorkload& workload, const Path& input_file)
    : workload_(workload), output_{.name = "output"}, indices_(sample_indices(workload.elements)) {
  auto& [fields, size] = output_.element;
  size = workload.output_bytes / workload.elements;
  for (std::size_t offset = 0; offset < size; offset += sizeof(float)) {
    fields.push_back({"f4", offset});
  }

  const auto& reference =
      workload.name == "geodetic" ? geodetic_reference : black_scholes_reference;
  std::vector<InputRow> inputs(workload.elements);
  in_parallel(inputs.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) {
      inputs[index] = reference.input(index);
    }
  });
  write_file(input_file, {reinterpret_cast<const char*>(inputs.data()), workload.input_bytes});

  const std::size_t width = fields.size();
  expected_.resize(indices_.size() * width);
  in_parallel(indices_.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t sample = begin; sample < end; ++sample) {
      reference.expect(inputs[indices_[sample]], &expected_[sample * width]);
    }
  });
}

Judgement WorkloadCheck::judge_output(const Path& output_file) const {
  const MappedFile file(output_file);
  const auto bytes = file.bytes();
  if (bytes.size() != workload_.output_bytes) {
    return {.fault = fmt::format("the output has {} bytes, not {}", bytes.size(),
                                 workload_.output_bytes)};
  }
  const std::size_t size = output_.element.size;
  if (auto fault = fault_in(output_, scan_floats(bytes, size))) {
    return {.fault = std::move(fault)};
  }
  std::vector<std::byte> sampled(indices_.size() * size);
  for (std::size_t sample = 0; sample < indices_.size(); ++sample) {
    std::memcpy(&sampled[sample * size], &bytes[indices_[sample] * size], size);
  }
  return judge({.tolerance = workload_.tolerance}, output_, indices_, sampled, expected_);
}

} // namespace callcost
