#include "system/files.hpp"
#include "verify/host_data.hpp"
#include "verify/sizes.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>

using namespace callcost;

namespace {

Element one(const char* scalar) { return {{{scalar, 0}}, Field{scalar}.size()}; }

Group floats_in_and_out(Extent elements) {
  return {.arguments = {{Role::input, "in", one("f4")}, {Role::output, "out", one("f4")}},
          .elements = elements};
}

} // namespace

TEST_CASE("sizes halve until they fit, along the slowest dimension") {
  CHECK(shrunk_to_fit(floats_in_and_out({1 << 26, 1, 1}), 1 << 30).elements[0] == 1 << 26);
  CHECK(shrunk_to_fit(floats_in_and_out({1 << 26, 1, 1}), 100 << 20).elements[0] == 1 << 23);
  CHECK(shrunk_to_fit(floats_in_and_out({10000, 4000, 1}), 100 << 20).elements ==
        Extent{10000, 1000, 1});
}

TEST_CASE("arrays from files do not shrink") {
  auto group = floats_in_and_out({1 << 26, 1, 1});
  group.arguments[0].array.emplace();
  CHECK_THROWS_AS(shrunk_to_fit(group, 100 << 20), Error);
}

TEST_CASE("a grid covers the elements") {
  CHECK(grid_of({.block = {16, 16, 1}}, {10000, 4001, 1}) == Extent{625, 251, 1});
  CHECK(grid_of({.block = {128, 1, 1}, .elements_per_thread = 2}, {257, 1, 1}) == Extent{2, 1, 1});
  CHECK(grid_of({.grid = Extent{1, 1, 1}}, {257, 1, 1}) == Extent{1, 1, 1});
}

TEST_CASE("2^20 distinct elements are checked, with both ends and every lane") {
  for (const std::uint64_t length : {checked_elements + 1, checked_elements * 64}) {
    const auto indices = sample_indices(length);
    CHECK(indices.size() == checked_elements);
    CHECK(std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end());
    CHECK(indices[4095] == 4095);
    CHECK(indices.back() == length - 1);
    std::set<std::uint64_t> lanes;
    for (std::size_t sample = 5000; sample < 6000; ++sample) {
      lanes.insert(indices[sample] % 32);
    }
    CHECK(lanes.size() == 32);
  }
  CHECK(sample_indices(3) == std::vector<std::uint64_t>{0, 1, 2});
}

TEST_CASE("uniform integers reach both bounds, and a size is passed as it is after shrinking") {
  const HostData host(
      {.arguments = {{.role = Role::input, .element = one("i4"), .uniform = {{-2, 1}}},
                     {.role = Role::value, .element = one("u8"), .length = 1, .size = "elements"}},
       .elements = {20, 10, 1}},
      "");
  std::set<Number> seen;
  for (std::size_t offset = 0; offset < host.bytes(0).size(); offset += 4) {
    seen.insert(read_number(&host.bytes(0)[offset], {"i4"}));
  }
  CHECK(seen == std::set<Number>{-2, -1, 0, 1});
  CHECK(read_number(host.bytes(1).data(), {"u8"}) == 200);
}

TEST_CASE("a reference file may be more precise than the output") {
  const TemporaryFolder folder;
  const std::array<double, 4> rows{0, 0.1, 0.2, 0.3};
  write_file(folder.path() / "rows", {reinterpret_cast<const char*>(rows.data()), sizeof rows});
  const ArrayFile file{folder.path() / "rows", sizeof(double), one("f8")};
  const HostData host(
      {.arguments = {{.role = Role::output, .element = one("f4"), .reference_array = file}},
       .elements = {3, 1, 1}},
      "");
  CHECK(host.expected(0, {0, 2}) == std::vector<Number>{0.1, 0.3});
}

TEST_CASE("every finite half and bfloat16 is read and written back as the same bits") {
  for (const Field& field : {Field{"f2"}, Field{"b2"}}) {
    int changed = 0;
    for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
      const auto stored = static_cast<std::uint16_t>(bits);
      auto again = stored;
      const auto value = read_number(reinterpret_cast<const std::byte*>(&stored), field);
      if (std::isfinite(value)) {
        write_number(reinterpret_cast<std::byte*>(&again), field, value);
      }
      changed +=
          again != stored || std::isnan(value) != ((bits & 0x7FFF) > infinity_bits(field)) ? 1 : 0;
    }
    CHECK(changed == 0);
  }
}

TEST_CASE("a half and a bfloat16 round to the nearest even") {
  const auto bits_of = [](const char* scalar, Number value) {
    std::uint16_t bits = 0;
    write_number(reinterpret_cast<std::byte*>(&bits), {scalar}, value);
    return bits;
  };
  CHECK(bits_of("f2", 1) == 0x3C00);
  CHECK(bits_of("f2", -65504) == 0xFBFF);
  CHECK(bits_of("f2", 65520) == 0x7C00);
  CHECK(bits_of("f2", 2049) == 0x6800);
  CHECK(bits_of("f2", 2051) == 0x6802);
  CHECK(bits_of("f2", 0x1p-24) == 1);
  CHECK(bits_of("b2", 1) == 0x3F80);
  CHECK(bits_of("b2", 257) == 0x4380);
  CHECK(bits_of("b2", 255.9) == 0x4380);
}
