#include "cuda/health.hpp"

#include <doctest/doctest.h>

#include <array>

using namespace callcost;

namespace {

std::array<std::byte, 16> uuid_from(std::size_t first) {
  std::array<std::byte, 16> uuid{};
  for (auto& byte : uuid) {
    byte = static_cast<std::byte>(first++);
  }
  return uuid;
}

} // namespace

TEST_CASE("a whole GPU's UUID is spelt as NVML knows it") {
  const Nvml fake(FAKE_NVML);
  const auto uuid = fake.format_uuid(uuid_from(0));
  CHECK(uuid == "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f");
  CHECK(fake.is_at_power_limit(uuid));
  CHECK(fake.disturbances(uuid).size() == 1);
}

TEST_CASE("a MIG device is found, with its own processes and its whole GPU's clocks") {
  const Nvml fake(FAKE_NVML);
  const auto uuid = fake.format_uuid(uuid_from(0xF0));
  CHECK(uuid == "MIG-f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff");
  const auto found = fake.disturbances(uuid);
  REQUIRE(found.size() == 2);
  CHECK(found[0].find("power limit") != std::string::npos);
  CHECK(found[1].starts_with("Other work"));
}

TEST_CASE("with no NVML a GPU still has a UUID, and nothing is reported") {
  const Nvml none("no-such-library.so");
  const auto uuid = none.format_uuid(uuid_from(0));
  CHECK(uuid.starts_with("GPU-0001"));
  CHECK(none.disturbances(uuid).empty());
  CHECK_FALSE(none.driver_version());
}
