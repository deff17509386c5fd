#include "../../variants/geodetic/exact.hpp"
#include "verify/judge.hpp"

#include <doctest/doctest.h>

#include <cstring>

using namespace callcost;

namespace {

using Position = std::array<float, 3>;

struct Positions {
  Argument output{Role::output, "positions", {{{"f4", 0}, {"f4", 4}, {"f4", 8}}, 12}};
  std::vector<std::uint64_t> indices;
  std::vector<Position> found;
  std::vector<Number> expected;

  // As a kernel would compute them if its semi-major axis were off by that factor.
  explicit Positions(double axis_factor = 1) {
    for (std::size_t index = 0; index < 1000; ++index) {
      const auto [latitude, longitude, height] = worldwide(index);
      const auto exact = exact_ecef(latitude, longitude, height);
      indices.push_back(7 * index);
      expected.insert(expected.end(), exact.begin(), exact.end());
      found.push_back({static_cast<float>(exact[0] * axis_factor),
                       static_cast<float>(exact[1] * axis_factor),
                       static_cast<float>(exact[2] * axis_factor)});
    }
  }

  [[nodiscard]] Judgement judged(double tolerance, double relative = 0) const {
    return judge({.tolerance = tolerance, .relative_tolerance = relative}, output, indices,
                 std::as_bytes(std::span(found)), expected);
  }
};

} // namespace

TEST_CASE("rounding passes, and its error is the Euclidean distance") {
  Positions positions;
  CHECK_FALSE(positions.judged(0.5).fault);
  CHECK(positions.judged(0.5).checked == 1000);
  positions.expected[0] = positions.found[0][0] + 3.0L;
  positions.expected[1] = positions.found[0][1] - 4.0L;
  positions.expected[2] = positions.found[0][2];
  CHECK(positions.judged(6).max_error == doctest::Approx(5));
  CHECK(positions.judged(4.9).fault);
}

TEST_CASE("a wrong constant fails: 6378173 for 6378137") {
  const Positions positions(6378173.0 / 6378137);
  CHECK(positions.judged(5).fault->starts_with("1000 of 1000 checked elements"));
  CHECK(*positions.judged(5).max_error == doctest::Approx(36).epsilon(0.02));
  CHECK_FALSE(positions.judged(0, 1e-5).fault);
}

TEST_CASE("an output that still holds its poison fails any tolerance, and is named") {
  Positions positions;
  std::memset(&positions.found[3][1], 0xFF, sizeof(float));
  const auto judgement = positions.judged(1e30);
  CHECK(judgement.fault->find("positions[21]") != std::string::npos);
  CHECK_FALSE(judgement.max_error);
}

TEST_CASE("a NaN in the reference fails, and equal infinities pass") {
  Positions positions;
  positions.expected[0] = positions.found[0][0] = HUGE_VALF;
  CHECK_FALSE(positions.judged(1).fault);
  positions.found[0][0] = 1;
  CHECK(positions.judged(1, 1).fault);
  positions.expected[0] = NAN;
  CHECK(positions.judged(1).fault);
}

TEST_CASE("a scan's tally names the first unwritten element") {
  const Positions positions;
  CHECK_FALSE(fault_in(positions.output, {}));
  CHECK(fault_in(positions.output, {3, 41})
            ->starts_with("3 values of positions were never written, the first in element 41"));
  CHECK(fault_in(positions.output, {.not_a_number = 1, .first_not_a_number = 2}));
}

TEST_CASE("64-bit integers keep every digit") {
  const Field field{"u8", 0};
  std::array<std::byte, 8> stored{};
  write_number(stored.data(), field, UINT64_MAX - 1);
  CHECK(read_number(stored.data(), field) - (UINT64_MAX - 2) == 1);
  CHECK(read_number(stored.data(), {"i1", 0}) == -2);
}
