#include "verify/judge.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>

namespace callcost {
namespace {

struct Worst {
  Number error = 0;
  Number excess = 0; // beyond what is allowed
  std::size_t sample = 0;
  std::uint64_t failures = 0;

  void merge(const Worst& other) {
    error = std::max(error, other.error);
    failures += other.failures;
    if (other.excess > excess || (other.excess == excess && other.sample < sample)) {
      excess = other.excess;
      sample = other.sample;
    }
  }
};

std::string spelled(std::span<const Number> numbers) {
  constexpr std::size_t most_shown = 4;
  std::string text;
  for (const Number number : numbers.first(std::min(numbers.size(), most_shown))) {
    text += fmt::format("{}{:.10g}", text.empty() ? "" : ", ", static_cast<double>(number));
  }
  return numbers.size() == 1 ? text : "(" + text + (numbers.size() > most_shown ? ", ...)" : ")");
}

} // namespace

std::optional<std::string> fault_in(const Argument& output, const Tally& tally) {
  if (tally.unwritten > 0) {
    return fmt::format("{} values of {} were never written, the first in element {}. A kernel that "
                       "writes only a part of a buffer needs it as an `inout`",
                       tally.unwritten, output.name, tally.first_unwritten);
  }
  if (tally.not_a_number > 0) {
    return fmt::format("{} values of {} are NaN, the first in element {}", tally.not_a_number,
                       output.name, tally.first_not_a_number);
  }
  return std::nullopt;
}

Judgement judge(const Group& group, const Argument& output, std::span<const std::uint64_t> indices,
                std::span<const std::byte> elements, std::span<const Number> expected) {
  const auto& fields = output.element.fields;
  const auto found_at = [&](std::size_t sample, std::size_t field) {
    return read_number(&elements[sample * output.element.size], fields[field]);
  };
  Worst worst;
  std::mutex merging;
  in_parallel(indices.size(), [&](std::size_t begin, std::size_t end) {
    Worst mine;
    for (std::size_t sample = begin; sample < end; ++sample) {
      Number distance = 0;
      Number length = 0;
      for (std::size_t field = 0; field < fields.size(); ++field) {
        const Number wanted = expected[sample * fields.size() + field];
        const Number found = found_at(sample, field);
        // Equal infinities are no distance apart, though their difference is NaN.
        distance += found == wanted ? 0 : (found - wanted) * (found - wanted);
        length += std::isfinite(wanted) ? wanted * wanted : 0;
      }
      // A NaN on either side fails every comparison, so it must not be left to one.
      const Number error = std::isnan(distance) ? HUGE_VALL : std::sqrt(distance);
      const Number allowed = group.tolerance + group.relative_tolerance * std::sqrt(length);
      mine.merge({error, error - allowed, sample, error > allowed ? 1U : 0U});
    }
    const std::scoped_lock lock(merging);
    worst.merge(mine);
  });

  Judgement judgement{.checked = indices.size()};
  if (std::isfinite(static_cast<double>(worst.error))) {
    judgement.max_error = static_cast<double>(worst.error);
  }
  if (worst.failures > 0) {
    std::vector<Number> found;
    found.reserve(fields.size());
    for (std::size_t field = 0; field < fields.size(); ++field) {
      found.push_back(found_at(worst.sample, field));
    }
    judgement.fault = fmt::format(
        "{} of {} checked elements are beyond the tolerance; {}[{}] is {}, and the reference {}",
        worst.failures, indices.size(), output.name, indices[worst.sample], spelled(found),
        spelled(expected.subspan(worst.sample * fields.size(), fields.size())));
  }
  return judgement;
}

} // namespace callcost
