#include "tools/cupti_libraries.hpp"

#include "model/names.hpp"
#include "system/process.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// CUPTI's headers use the types of their own release's cuda.h, so downloads go by release.
MesonProject cupti_project(const Toolkit& toolkit, const char* purpose) {
  const auto release = toolkit.release();
  const auto added = installation().downloads / "cupti" / release.text();
  const bool is_named_by_major = release.major == 12; // the wheels of later ones share one name
  const auto wheel =
      added / "nvidia" / (is_named_by_major ? "cuda_cupti" : fmt::format("cu{}", release.major));
  const auto extras = toolkit.root / "extras/CUPTI";
  // Each home is the folder of cupti.h, and that of the library.
  std::vector<std::pair<Path, Path>> homes;
  std::ranges::transform(toolkit.library_folders, std::back_inserter(homes),
                         [&](const Path& folder) { return std::pair(toolkit.headers, folder); });
  homes.emplace_back(extras / "include", extras / "lib64");
  homes.emplace_back(wheel / "include", wheel / "lib");
  for (const auto& [headers, folder] : homes) {
    const auto library = folder / fmt::format("libcupti.so.{}", release.major);
    if (exists(headers / "cupti.h") && exists(library)) {
      return {installation().source_root / "harness/inject",
              {"-Dtoolkit_headers=" + toolkit.headers.string(),
               "-Dcupti_headers=" + headers.string(), "-Dcupti_library=" + library.string()}};
    }
  }
  const auto package =
      fmt::format("nvidia-cuda-cupti{}=={}.*", is_named_by_major ? "-cu12" : "", release.text());
  throw tool_failed(
      fmt::format("{} needs CUPTI, which this toolkit lacks ({})", purpose, toolkit.nvcc.string()),
      "Install it with: " + quoted_command({"python3", "-m", "pip", "install", "--no-deps",
                                            "--target", added, package}));
}

Path built_library(const Toolkit& toolkit, const char* file, const char* purpose) {
  // Each toolkit has a folder, so that no command rebuilds the library that another is using.
  const auto name = short_hash(toolkit.root.string()).substr(0, 8);
  const MesonFolder folder(cupti_project(toolkit, purpose),
                           installation().cache / ("tracer-" + name));
  if (const auto failure = folder.build({file})) {
    throw tool_failed(fmt::format("cannot build the library for {}", purpose), *failure);
  }
  return folder.path() / file;
}

} // namespace

Path tracer_library(const Toolkit& toolkit) {
  return built_library(toolkit, "libcallcost-trace.so", "timing a program");
}

Path counters_library(const Toolkit& toolkit) {
  return built_library(toolkit, "libcallcost-counters.so", "reading hardware counters");
}

} // namespace callcost
