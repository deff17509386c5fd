#include "metrics/occupancy.hpp"
#include "system/toolkit.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace callcost;

TEST_CASE("occupancy names its limit and the next step") {
  const auto shown = [](const std::string& arch, int registers, int shared, int block) {
    const auto found =
        theoretical_occupancy(arch, {.registers = registers, .shared_bytes = shared}, block);
    return found ? fmt::format("{}/{} {} {}", found->active_warps, found->max_warps,
                               found->limited_by, found->registers_to_next_step.value_or(0))
                 : "unknown";
  };
  CHECK(shown("sm_90", 32, 0, 256) == "64/64 warps 0");
  CHECK(shown("sm_90a", 62, 0, 256) == "32/64 registers 14");
  CHECK(shown("sm_90", 16, 0, 32) == "32/64 blocks 0");
  CHECK(shown("sm_90", 128, 0, 1024) == "0/64 registers 64");
  CHECK(shown("sm_86", 16, 48 * 1024, 128) == "8/48 shared memory 0");
  CHECK(shown("sm_75", 64, 0, 256) == "32/32 warps 0");
  CHECK(shown("sm_20", 16, 0, 256) == "unknown");
  CHECK(!theoretical_occupancy("sm_90", {.registers = 16}, 256));
  for (const auto& arch : supported_architectures(find_toolkit())) {
    CHECK(shown(arch, 32, 0, 256).ends_with("warps 0"));
  }
}
