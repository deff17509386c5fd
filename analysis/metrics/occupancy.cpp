#include "metrics/occupancy.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <array>

namespace callcost {
namespace {

constexpr int warp_size = 32;
constexpr std::size_t kib = 1024;

// The limits of a multiprocessor, which cuda_occupancy.h expects to be told by a driver.
struct Multiprocessor {
  int arch;
  int threads;
  std::size_t shared_kib;
  std::size_t block_shared_kib;
  int registers = 65536;
  int block_registers = 65536;
};

constexpr auto multiprocessors = std::to_array<Multiprocessor>({
    {30, 2048, 48, 48},
    {32, 2048, 48, 48, 65536, 32768},
    {35, 2048, 48, 48},
    {37, 2048, 112, 48, 131072},
    {50, 2048, 64, 48},
    {52, 2048, 96, 48},
    {53, 2048, 64, 48, 65536, 32768},
    {60, 2048, 64, 48},
    {61, 2048, 96, 48},
    {62, 2048, 64, 48, 65536, 32768},
    {70, 2048, 96, 96},
    {72, 2048, 96, 96},
    {75, 1024, 64, 64},
    {80, 2048, 164, 163},
    {86, 1536, 100, 99},
    {87, 1536, 164, 163},
    {88, 1536, 100, 99},
    {89, 1536, 100, 99},
    {90, 2048, 228, 227},
    {100, 2048, 228, 227},
    {101, 1536, 228, 227},
    {103, 2048, 228, 227},
    {107, 1024, 228, 227},
    {110, 1536, 228, 227},
    {120, 1536, 100, 99},
    {121, 1536, 100, 99},
});

cudaOccDeviceProp properties_of(const Multiprocessor& multiprocessor) {
  cudaOccDeviceProp device;
  device.computeMajor = multiprocessor.arch / 10;
  device.computeMinor = multiprocessor.arch % 10;
  device.maxThreadsPerBlock = max_block_size;
  device.maxThreadsPerMultiprocessor = multiprocessor.threads;
  device.regsPerBlock = multiprocessor.block_registers;
  device.regsPerMultiprocessor = multiprocessor.registers;
  device.warpSize = warp_size;
  device.sharedMemPerBlock = 48 * kib;
  device.sharedMemPerMultiprocessor = multiprocessor.shared_kib * kib;
  device.numSms = 1;
  device.sharedMemPerBlockOptin = multiprocessor.block_shared_kib * kib;
  device.reservedSharedMemPerBlock = multiprocessor.arch >= 80 ? system_shared_bytes : 0;
  return device;
}

// Where several limits meet, this names the first that no change to the kernel could lift.
std::string limit_of(const cudaOccResult& result) {
  for (const auto& [factor, limit] : {std::pair{OCC_LIMIT_WARPS, "warps"},
                                      {OCC_LIMIT_BLOCKS, "blocks"},
                                      {OCC_LIMIT_SHARED_MEMORY, "shared memory"},
                                      {OCC_LIMIT_REGISTERS, "registers"}}) {
    if ((result.limitingFactors & factor) != 0) {
      return limit;
    }
  }
  return "blocks";
}

} // namespace

std::optional<Occupancy> theoretical_occupancy(const std::string& arch, const Resources& resources,
                                               std::int64_t block_size,
                                               std::int64_t dynamic_shared_bytes) {
  const auto* multiprocessor = std::ranges::find(
      multiprocessors, architecture_number(arch).value_or(0), &Multiprocessor::arch);
  if (multiprocessor == multiprocessors.end() || !resources.registers || !resources.shared_bytes ||
      block_size < 1 || block_size > max_block_size) {
    return std::nullopt;
  }
  // The calculator works in int, and anything this large fits no multiprocessor anyway.
  const auto bounded = [](std::int64_t figure) {
    return std::clamp<std::int64_t>(figure, 0, 1 << 20);
  };
  const auto device = properties_of(*multiprocessor);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = max_block_size;
  kernel.sharedSizeBytes = static_cast<std::size_t>(bounded(*resources.own_shared_bytes()));
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = static_cast<std::size_t>(bounded(dynamic_shared_bytes));
  kernel.numBlockBarriers = 1;
  const auto calculate = [&](int registers) -> std::optional<cudaOccResult> {
    const cudaOccDeviceState state;
    cudaOccResult result{};
    kernel.numRegs = registers;
    const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                                static_cast<int>(block_size),
                                                                kernel.maxDynamicSharedSizeBytes);
    return status == CUDA_OCC_SUCCESS ? std::optional(result) : std::nullopt;
  };

  constexpr std::int64_t beyond_any_thread = 512;
  const auto registers =
      static_cast<int>(std::min(bounded(*resources.registers), beyond_any_thread));
  const auto result = calculate(registers);
  if (!result) {
    return std::nullopt;
  }
  const auto blocks = result->activeBlocksPerMultiprocessor;
  Occupancy occupancy{.block_size = block_size,
                      .active_warps = blocks * ((block_size + warp_size - 1) / warp_size),
                      .max_warps = multiprocessor->threads / warp_size,
                      .limited_by = limit_of(*result)};
  if (occupancy.limited_by != "registers") {
    return occupancy;
  }
  for (int fewer = registers - 1; fewer > 0; --fewer) {
    if (const auto step = calculate(fewer); step && step->activeBlocksPerMultiprocessor > blocks) {
      occupancy.registers_to_next_step = *resources.registers - fewer;
      break;
    }
  }
  return occupancy;
}

OptionalCount registers_that_hold_at(std::int64_t warps, const std::string& arch,
                                     Resources resources, std::int64_t block_size,
                                     std::int64_t dynamic_shared_bytes) {
  constexpr std::int64_t most_registers = 255;
  for (auto& registers = resources.registers; registers && *registers <= most_registers;
       ++*registers) {
    const auto occupancy = theoretical_occupancy(arch, resources, block_size, dynamic_shared_bytes);
    if (occupancy && occupancy->active_warps == warps) {
      return registers;
    }
  }
  return std::nullopt;
}

} // namespace callcost
