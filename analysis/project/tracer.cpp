#include "project/tracer.hpp"

#include "model/error.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"
#include "tools/meson_folder.hpp"

namespace callcost {
namespace {

MesonProject tracer_project() {
  const auto toolkit = find_toolkit();
  const auto added = installation().downloads / "cupti";
  for (const auto& home :
       {toolkit.root, toolkit.root / "extras/CUPTI", added / "nvidia/cu13", Path("/usr")}) {
    for (const char* library :
         {"lib64/libcupti.so", "lib/libcupti.so.13", "lib/x86_64-linux-gnu/libcupti.so"}) {
      if (exists(home / "include/cupti.h") && exists(home / library)) {
        return {installation().source_root / "harness/inject",
                {"-Dtoolkit_headers=" + toolkit.headers.string(),
                 "-Dcupti_headers=" + (home / "include").string(),
                 "-Dcupti_library=" + (home / library).string()}};
      }
    }
  }
  throw tool_failed("timing a program needs CUPTI, which this toolkit lacks",
                    "Install it with: " +
                        quoted_command({"python3", "-m", "pip", "install", "--no-deps", "--target",
                                        added, "nvidia-cuda-cupti==13.0.*"}));
}

Path build_tracer() {
  const MesonFolder folder(tracer_project(), installation().cache / "tracer");
  if (const auto failure = folder.build({})) {
    throw tool_failed("cannot build the library that records launches; it needs CUPTI 12 or newer",
                      *failure);
  }
  return folder.path() / "libcallcost-trace.so";
}

} // namespace

const Path& tracer() {
  static const Path library = build_tracer();
  return library;
}

} // namespace callcost
