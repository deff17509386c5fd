#pragma once

#include <array>
#include <cstdint>

namespace callcost {

// What a variant is built for.
enum class VariantTarget : std::uint8_t { cuda, cpu };

constexpr const char* format_target(VariantTarget target) {
  return target == VariantTarget::cpu ? "cpu" : "cuda";
}

// How a product's units are joined. `host` makes the library of a workload's references.
enum class Link : std::uint8_t { none, rdc, lto, jit_lto, host };

// What the builder leaves in a variant's folder for others to read.
inline constexpr const char* cubin_file = "variant.cubin";
inline constexpr const char* listing_file = "variant.sass";
inline constexpr const char* cpu_library_file = "variant.so";
inline constexpr const char* cpu_listing_file = "variant.asm";
inline constexpr const char* host_library_file = "host.so";

// The options for nvdisasm. Its data-flow pass is off, since that only labels the jumps of
// architectures that it no longer reads.
inline constexpr std::array<const char*, 2> listing_flags{"-c", "-ndf"};

} // namespace callcost
