#pragma once

namespace callcost {

// What the builder leaves in a variant's folder for others to read.
inline constexpr const char* cubin_file = "variant.cubin";
inline constexpr const char* listing_file = "variant.sass";
inline constexpr const char* cpu_library_file = "variant.so";
inline constexpr const char* cpu_listing_file = "variant.asm";
inline constexpr const char* host_library_file = "host.so";

} // namespace callcost
