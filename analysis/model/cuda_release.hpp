#pragma once

#include <charconv>
#include <compare>
#include <string>
#include <string_view>

namespace callcost {

// The CUDA of a toolkit, or the newest that a driver knows.
struct CudaRelease {
  int major = 0;
  int minor = 0;

  [[nodiscard]] std::string text() const {
    return std::to_string(major) + "." + std::to_string(minor);
  }
  auto operator<=>(const CudaRelease&) const = default;
};

// For toolkits and drivers alike. setup/locate.py has it too.
inline constexpr CudaRelease oldest_cuda{12, 0};

// 12.4 for "12.4" and "12.4.131"; 0.0 for text of another form.
inline CudaRelease parse_release(std::string_view version) {
  CudaRelease release;
  const char* rest = std::from_chars(version.begin(), version.end(), release.major).ptr;
  if (rest != version.end() && *rest == '.') {
    std::from_chars(rest + 1, version.end(), release.minor);
  }
  return release;
}

} // namespace callcost
