#include "cli/command.hpp"

#include "model/names.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "tools/runtimes.hpp"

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

class Runtimes : public Command {
public:
  std::vector<Option> options() override {
    return {{"NAME", "", &names_, "Only these runtimes, or what these rows of host need"},
            {"--install", "", &install_, "Install the missing ones, through conda and apt-get"}};
  }

  ExitCode run() override {
    auto needs = chosen_needs();
    if (install_) {
      // conda goes first, since its JDK spares apt's.
      install_missing(needs, &RuntimeNeed::conda, install_from_conda);
      install_missing(needs, &RuntimeNeed::apt, install_from_apt);
    }
    Verbatim listing; // A table would wrap the paths.
    std::vector<std::string> missing;
    for (const auto& need : needs) {
      listing.lines.push_back(
          fmt::format("{:10}  {:38}  {}", need.name, need.title, need.home.value_or("missing")));
      if (!need.home) {
        missing.push_back(need.name);
      }
    }
    Document document{listing};
    if (!missing.empty() && !install_) {
      document.emplace_back(Paragraph{"`callcost runtimes --install` installs the missing ones."});
    }
    print(render_text(document));
    if (!missing.empty() && install_) {
      throw tool_failed("still missing: " + listed(missing), "");
    }
    return ExitCode::done;
  }

private:
  [[nodiscard]] std::vector<RuntimeNeed> chosen_needs() const {
    auto detected = detect_runtimes(".");
    auto& needs = detected.needs;
    const auto& rows = detected.rows;
    std::vector<std::string> known;
    std::ranges::transform(needs, std::back_inserter(known), &RuntimeNeed::name);
    std::ranges::transform(rows, std::back_inserter(known), &RuntimeProcess::name);
    auto wanted = names_;
    for (const auto& name : names_) {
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

  // A failure is only told, so that the other installer still has its turn.
  void install_missing(std::vector<RuntimeNeed>& needs, Packages RuntimeNeed::* source,
                       void (*install)(const Packages&)) const {
    Packages packages;
    for (const auto& need : needs) {
      if (!need.home) {
        std::ranges::copy(need.*source, std::back_inserter(packages));
      }
    }
    if (packages.empty()) {
      return;
    }
    try {
      install(packages);
    } catch (const Error& error) {
      note(error.what());
    }
    needs = chosen_needs();
  }

  std::vector<std::string> names_;
  bool install_ = false;
};

} // namespace

CommandEntry runtimes_command() {
  return {"runtimes",
          "List or install the optional runtimes that host and phases measure",
          {"runtimes", "runtimes --install", "runtimes --install lua dotnet"},
          std::make_unique<Runtimes>()};
}

} // namespace callcost
