#include "tools/runtimes.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace callcost {
namespace {

using Packages = std::vector<std::string>;

bool is_on_path(const std::string& program) { return !find_on_path(program).empty(); }

void run_installer(const std::vector<std::string>& arguments) {
  note("running " + quoted_command(arguments));
  output_of({.arguments = arguments,
             .environment = {{"DEBIAN_FRONTEND", "noninteractive"}},
             .keeps_users_tmpdir = true});
}

void install_from_conda(const Packages& packages) {
  const std::vector<std::string> installers{"micromamba", "mamba", "conda"};
  const auto conda = std::ranges::find_if(installers, is_on_path);
  if (conda == installers.end()) {
    throw tool_failed(fmt::format("installing {} from conda-forge takes micromamba, mamba or "
                                  "conda, and none is on PATH",
                                  listed(packages)),
                      "Install one of them, or point JAVA_HOME and DOTNET_ROOT at your own.");
  }
  const Path prefix = runtimes_folder() / "conda";
  create_directories(runtimes_folder());
  const auto lock = lock_file(runtimes_folder() / "install.lock",
                              [] { note("waiting for another installation"); });
  std::vector<std::string> command{
      *conda,      exists(prefix / "conda-meta") ? "install" : "create",
      "--yes",     "--prefix",
      prefix,      "--override-channels",
      "--channel", "conda-forge"};
  command.insert(command.end(), packages.begin(), packages.end());
  run_installer(command);
}

void install_from_apt(const Packages& packages) {
  if (!is_on_path("apt-get")) {
    throw tool_failed("this system has no apt-get",
                      fmt::format("Install its own counterparts of {}.", listed(packages)));
  }
  std::vector<std::string> apt{"apt-get", "-oDPkg::Lock::Timeout=600"};
  if (geteuid() != 0) {
    apt.insert(apt.begin(), "sudo");
  }
  auto update = apt;
  update.emplace_back("update");
  try {
    run_installer(update);
  } catch (const Error& error) {
    // One dead source among the user's fails the update, though the others' lists are fresh.
    warn(error.what());
  }
  apt.insert(apt.end(), {"install", "--yes", "--no-remove", "--no-install-recommends"});
  apt.insert(apt.end(), packages.begin(), packages.end());
  run_installer(apt);
}

// A failure is only reported, so that the other installer still has its turn.
void install_missing(const std::vector<RuntimeNeed>& needs, Packages RuntimeNeed::* source,
                     void (*install)(const Packages&)) {
  Packages packages;
  for (const auto& need : needs) {
    if (!need.home) {
      std::ranges::copy(need.*source, std::back_inserter(packages));
    }
  }
  try {
    if (!packages.empty()) {
      install(packages);
    }
  } catch (const Error& error) {
    note(error.what());
  }
}

} // namespace

Path runtimes_folder() {
  return absolute(
      Path(environment_variable("CALLCOST_RUNTIMES", installation().downloads / "runtimes")));
}

DetectedRuntimes detect_runtimes(const Path& build_folder) {
  const auto tools = installation();
  return parse_detected_runtimes(
      output_of({{tools.python, "-I", "-B", tools.source_root / "harness/hosts/detect_runtimes.py",
                  runtimes_folder(), build_folder}}));
}

std::vector<RuntimeNeed> find_runtimes(const std::vector<std::string>& names) {
  auto detected = detect_runtimes(".");
  auto& needs = detected.needs;
  const auto& rows = detected.rows;
  std::vector<std::string> known;
  std::ranges::transform(needs, std::back_inserter(known), &RuntimeNeed::name);
  std::ranges::transform(rows, std::back_inserter(known), &RuntimeProcess::name);
  auto wanted = names;
  for (const auto& name : names) {
    if (const auto* row = find_named(rows, name)) {
      std::ranges::copy(row->needs, std::back_inserter(wanted));
    } else if (find_named(needs, name) == nullptr) {
      throw bad_input("there is no runtime " + name,
                      fmt::format("Did you mean {}? `callcost runtimes` lists them.",
                                  listed(nearest_names(name, known, 1))));
    }
  }
  std::erase_if(needs, [&](const RuntimeNeed& need) {
    return !wanted.empty() && std::ranges::count(wanted, need.name) == 0;
  });
  return needs;
}

void install_runtimes(const std::vector<std::string>& names) {
  // conda goes first, since its JDK spares apt's.
  install_missing(find_runtimes(names), &RuntimeNeed::conda, install_from_conda);
  install_missing(find_runtimes(names), &RuntimeNeed::apt, install_from_apt);
}

std::string how_to_install(const DetectedRuntimes& detected,
                           const std::vector<std::string>& missing) {
  std::vector<std::string> titles;
  std::vector<std::string> packages;
  std::vector<std::string> command{"callcost", "runtimes", "--install"};
  for (const auto& need : detected.needs) {
    if (std::ranges::count(missing, need.name) > 0) {
      titles.push_back(need.title);
      command.push_back(need.name);
      packages.push_back(need.apt.empty() ? "conda-forge's " + listed(need.conda)
                                          : "apt's " + listed(need.apt));
    }
  }
  return fmt::format("cannot find {}. Install {} with: {}", listed(titles), listed(packages),
                     quoted_command(command));
}

} // namespace callcost
