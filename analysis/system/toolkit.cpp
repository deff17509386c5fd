#include "system/toolkit.hpp"

#include "model/error.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"

#include <unistd.h>

#include <optional>
#include <sstream>

namespace callcost {
namespace {

std::optional<std::string> rest_of_line(const std::string& text, std::string_view marker) {
  const auto found = text.find(marker);
  if (found == std::string::npos) {
    return std::nullopt;
  }
  const auto start = found + marker.size();
  return text.substr(start, text.find('\n', start) - start);
}

} // namespace

Toolkit find_toolkit(const Path& nvcc) {
  Toolkit toolkit{.nvcc = nvcc.empty() ? installation().nvcc : absolute(nvcc)};
  if (toolkit.nvcc.empty()) {
    throw tool_failed("there is no CUDA toolkit: nvcc is not on PATH or in /usr/local/cuda/bin",
                      "Put its folder on PATH, or set CUDA_HOME.");
  }
  const std::string remedy = "Name the compiler itself, as in --nvcc /usr/local/cuda/bin/nvcc.";
  if (is_directory(toolkit.nvcc) || access(toolkit.nvcc.c_str(), X_OK) != 0) {
    throw bad_input(toolkit.nvcc.string() + " is not a program", remedy);
  }
  // The nvcc on PATH is often a wrapper script, so ask it where it really lives.
  const auto plan =
      run_process({.arguments = {toolkit.nvcc, "--dryrun", "-c", "-x", "cu", "/dev/null"},
                   .environment = {{"NVCC_APPEND_FLAGS", environment_variable("NVCC_APPEND_FLAGS") +
                                                             " " + dry_run_flag}}});
  const auto here = rest_of_line(plan.errors, "#$ _HERE_=");
  const auto version = rest_of_line(run_process({{toolkit.nvcc, "--version"}}).output, ", V");
  if (!here || !version) {
    const auto said = plan.errors.substr(0, std::min(plan.errors.find('\n'), std::size_t{300}));
    throw bad_input(toolkit.nvcc.string() + " does not answer as nvcc does" +
                        (said.empty() ? "" : ": " + said),
                    remedy);
  }
  const Path bin = std::filesystem::weakly_canonical(*here);
  toolkit.root = bin.parent_path();
  // Debian's toolkit names no folder, since its headers are among the system's.
  const auto includes = rest_of_line(plan.errors, "#$ INCLUDES=\"-I").value_or("/usr/include");
  toolkit.headers = std::filesystem::weakly_canonical(includes.substr(0, includes.find('"')));
  toolkit.version = *version;
  toolkit.cuobjdump = exists(bin / "cuobjdump") ? bin / "cuobjdump" : installation().cuobjdump;
  toolkit.nvdisasm = exists(bin / "nvdisasm") ? bin / "nvdisasm" : installation().nvdisasm;
  return toolkit;
}

std::vector<std::string> supported_architectures(const Toolkit& toolkit) {
  std::istringstream lines(output_of({{toolkit.nvcc, "--list-gpu-code"}}));
  std::vector<std::string> architectures;
  for (std::string name; lines >> name;) {
    architectures.push_back(name);
  }
  return architectures;
}

} // namespace callcost
