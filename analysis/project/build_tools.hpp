#pragma once

// Tells the programs of a build by their names. The recorder's preloaded library uses this too, so
// nothing here may allocate or throw.

#include <string_view>

namespace callcost {

enum class BuildTool {
  other,
  nvcc,
  host_compiler,
  archiver,
  launcher, // hands the compiler's command on, as in `ccache nvcc`
  make,
  mv,
};

constexpr BuildTool tool_named(std::string_view path) {
  auto name = path;
  name.remove_prefix(name.rfind('/') + 1);
  if (name == "nvcc") {
    return BuildTool::nvcc;
  }
  if (name == "ccache" || name == "sccache" || name == "distcc" || name == "icecc") {
    return BuildTool::launcher;
  }
  if (name == "make" || name == "gmake") {
    return BuildTool::make;
  }
  if (name == "mv") {
    return BuildTool::mv;
  }
  // A name may have a target before it and a version after it, as in x86_64-linux-gnu-g++-12.
  name.remove_suffix(name.size() - (name.find_last_not_of("0123456789.-") + 1));
  if (name == "ar" || name.ends_with("-ar")) {
    return BuildTool::archiver;
  }
  for (const std::string_view ending : {"++", "cc", "cxx", "CC", "clang", "fortran", "icpx"}) {
    if (name.ends_with(ending)) {
      return BuildTool::host_compiler;
    }
  }
  return BuildTool::other;
}

} // namespace callcost
