#pragma once

// What harness/hosts/detect_runtimes.py found on this machine.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

// An optional runtime, or a part of one.
struct RuntimeNeed {
  std::string name;
  std::string title;
  std::optional<std::string> home; // empty where it is not installed
  std::vector<std::string> apt;    // the packages that provide it, of one kind or the other
  std::vector<std::string> conda;
};

// The program that crosses one boundary.
struct RuntimeProcess {
  std::string name; // also that of its target for Ninja
  std::string method;
  std::vector<std::string> needs;
  std::vector<std::string> missing; // of those
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::vector<std::string> cache_variables; // each names a folder of compiled kernels
  bool needs_cuda = false;
  bool may_use_gpu = false;
};

struct DetectedRuntimes {
  std::vector<RuntimeNeed> needs;
  std::vector<RuntimeProcess> rows;
  std::vector<std::string> meson_options;
};

DetectedRuntimes parse_detected_runtimes(const std::string& text);

} // namespace callcost
