#include "experiment/cluster/merging.hpp"
#include "experiment/cluster/shard_assignment.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace callcost {
namespace {

void add_workload(Manifest& manifest, const std::string& name, std::size_t boundaries,
                  std::size_t axis_values, const std::string& limit = "") {
  manifest.groups.push_back({.name = name, .limit = limit});
  for (std::size_t value = 0; value < axis_values; ++value) {
    for (std::size_t number = 0; number < boundaries; ++number) {
      auto& variant = manifest.variants.emplace_back(VariantSpec{
          .name = name, .workload = name, .boundary = std::to_string(number), .group = name});
      variant.name += "/" + variant.boundary + (value > 0 ? "/n=" + std::to_string(value) : "");
    }
  }
}

TEST_CASE("a workload stays whole, and with its limit, where that is an even share") {
  Manifest manifest;
  add_workload(manifest, "copy", 1, 1);
  add_workload(manifest, "other", 2, 2);
  add_workload(manifest, "tuned", 3, 1, "copy");
  CHECK(assign_shards(manifest, 2) == std::vector{1, 2, 2, 2, 2, 1, 1, 1});
  CHECK(assign_shards(manifest, 9) == std::vector{4, 2, 2, 3, 3, 1, 1, 1});
}

TEST_CASE("one workload of a thousand variants is split evenly") {
  Manifest manifest;
  add_workload(manifest, "sweep", 5, 200);
  const auto owners = assign_shards(manifest, 8);
  for (int shard = 1; shard <= 8; ++shard) {
    CHECK(std::ranges::count(owners, shard) == 125);
  }
}

TEST_CASE("variants that differ only in their boundary are never parted") {
  std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 200; ++trial) {
    Manifest manifest;
    for (auto left = 1 + random() % 6; left > 0; --left) {
      add_workload(manifest, "w" + std::to_string(left), 1 + random() % 9, 1 + random() % 12,
                   random() % 3 == 0 ? "w1" : "");
    }
    const int count = 1 + static_cast<int>(random() % 20);
    const auto owners = assign_shards(manifest, count);
    REQUIRE(std::ranges::min(owners) == 1);
    REQUIRE(std::ranges::max(owners) <= count);
    for (std::size_t place = 0; place < owners.size(); ++place) {
      REQUIRE((manifest.variants[place].boundary == "0" || owners[place] == owners[place - 1]));
    }
  }
}

TEST_CASE("shards from another architecture, or from no GPU, are not merged") {
  const RunResult one{.arch = "sm_90", .device = Device{}, .shard = Shard{1, 2}};
  auto other = one;
  other.shard->index = 2;
  CHECK(missing_shards(merge({{"a", one}, {"b", other}})).empty());
  other.arch = "sm_80";
  CHECK_THROWS_WITH(merge({{"a", one}, {"b", other}}), doctest::Contains("sm_90 against sm_80"));
  other.arch = one.arch;
  other.device.reset();
  CHECK_THROWS_WITH(merge({{"a", one}, {"b", other}}), doctest::Contains("having a GPU"));
}

TEST_CASE("shards are named in ranges") {
  CHECK(format_shards({2}) == "shard 2");
  CHECK(format_shards({1, 2, 4, 5, 6, 9}) == "shards 1, 2, 4-6 and 9");
}

} // namespace
} // namespace callcost
