#include "system/toolkit.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iomanip>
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

std::optional<std::string> version_of(const Path& program) {
  return rest_of_line(run_process({{program, "--version"}}).output, ", V");
}

// The folders that follow `flag` in one of nvcc.profile's settings, as in `"-L/a b" -L/c`.
std::vector<Path> folders_after(const std::string& flag, const std::string& setting) {
  std::vector<Path> folders;
  std::istringstream words(setting);
  for (std::string word; words >> std::quoted(word);) {
    if (word.starts_with(flag)) {
      folders.push_back(std::filesystem::weakly_canonical(word.substr(flag.size())));
    }
  }
  return folders;
}

std::vector<Path> library_folders(const Toolkit& toolkit, const std::string& setting) {
  auto folders = folders_after("-L", setting);
  // The nvcc of some wheels names a lib64/ that they lack.
  folders.insert(folders.end(), {toolkit.root / "lib64", toolkit.root / "lib"});
  std::erase_if(folders, [](const Path& folder) {
    return folder.filename() == "stubs" || !is_directory(folder);
  });
  return folders;
}

// nvcc starts nvlink by its bare name, on a PATH of its own. Debian's is in /usr/bin.
Path find_nvlink(const Path& bin, const std::string& path) {
  for (const auto& folder : split_at_colons(path)) {
    if (std::error_code absent;
        !exists(bin / "nvlink") && exists(Path(folder) / "nvlink", absent)) {
      return std::filesystem::weakly_canonical(folder) / "nvlink";
    }
  }
  return bin / "nvlink";
}

// The last CUDA whose nvdisasm reads the architecture; empty if the newest does.
std::optional<int> last_reader_of(const std::string& arch) {
  const auto number = architecture_number(arch);
  for (const auto& [below, major] : {std::pair{30, 8}, {35, 10}, {50, 11}, {75, 12}}) {
    if (number && *number < below) {
      return major;
    }
  }
  return std::nullopt;
}

} // namespace

Toolkit describe_toolkit(const Path& nvcc) {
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
  const auto version = version_of(toolkit.nvcc);
  if (!here || !version) {
    const auto said = plan.errors.substr(0, std::min(plan.errors.find('\n'), std::size_t{300}));
    throw bad_input(toolkit.nvcc.string() + " does not answer as nvcc does" +
                        (said.empty() ? "" : ": " + said),
                    remedy);
  }
  const auto setting = [&](const char* name) {
    return rest_of_line(plan.errors, fmt::format("#$ {}=", name)).value_or("");
  };
  const Path bin = std::filesystem::weakly_canonical(*here);
  toolkit.root = bin.parent_path();
  toolkit.version = *version;
  // Debian's toolkit names no folder, since its headers are among the system's.
  const auto includes = folders_after("-I", setting("INCLUDES"));
  toolkit.headers = includes.empty() ? "/usr/include" : includes[0];
  toolkit.library_folders = library_folders(toolkit, setting("LIBRARIES"));
  const Path libdevice = setting("NVVMIR_LIBRARY_DIR");
  toolkit.nvvm =
      libdevice.empty() ? toolkit.root / "nvvm" : weakly_canonical(libdevice.parent_path());
  toolkit.nvlink = find_nvlink(bin, setting("PATH"));
  const auto own_or = [&](const char* name, const Path& borrowed) {
    const Path own = toolkit.nvlink.parent_path() / name;
    return exists(own) ? own : borrowed;
  };
  toolkit.cuobjdump = own_or("cuobjdump", installation().cuobjdump);
  toolkit.nvdisasm = own_or("nvdisasm", installation().nvdisasm);
  return toolkit;
}

Toolkit find_toolkit(const Path& nvcc) {
  auto toolkit = describe_toolkit(nvcc);
  if (toolkit.release() < oldest_cuda) {
    throw bad_input(fmt::format("{} is of CUDA {}, and callcost needs CUDA {} or later",
                                toolkit.nvcc.string(), toolkit.version, oldest_cuda.text()),
                    "Build with the nvcc of a later toolkit. `callcost inspect` reads the logs and "
                    "binaries of this one.");
  }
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

Path find_library(const Toolkit& toolkit, const std::string& name) {
  auto folders = toolkit.library_folders;
  folders.insert(folders.begin(), toolkit.nvvm / "lib64");
  for (const auto& folder : folders) {
    // Debian's folder is the system's, which may hold another toolkit's version as well.
    if (exists(folder / name)) {
      return folder / name;
    }
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      if (entry.path().filename().string().starts_with(name)) {
        return entry.path();
      }
    }
  }
  throw tool_failed(fmt::format("the toolkit in {} has no {}", toolkit.root.string(), name),
                    "Install the whole toolkit, or name another with --nvcc.");
}

std::vector<Path> nvdisasm_candidates(const Path& preferred) {
  std::vector<Path> candidates{preferred};
  for (const auto& folder : split_at_colons(environment_variable("PATH"))) {
    candidates.push_back(absolute(Path(folder) / "nvdisasm"));
  }
  std::erase_if(candidates, [](const Path& path) { return access(path.c_str(), X_OK) != 0; });
  return candidates;
}

Path nvdisasm_for(const std::string& arch, const Path& preferred) {
  const auto last = last_reader_of(arch);
  if (!last) {
    return preferred;
  }
  for (const auto& candidate : nvdisasm_candidates(preferred)) {
    const auto version = version_of(candidate);
    if (version && parse_release(*version).major <= *last) {
      return candidate;
    }
  }
  throw tool_failed(fmt::format("{} cannot read {} code, which takes the nvdisasm of CUDA {}",
                                preferred.string(), arch, *last),
                    fmt::format("Add the folder of that nvdisasm to PATH{}.",
                                *last == 12 ? "; conda-forge has it as cuda-nvdisasm=12" : ""));
}

} // namespace callcost
