#include "cli/command.hpp"

#include "model/names.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "tools/runtimes.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

class Runtimes : public Command {
public:
  std::vector<Option> options() override {
    return {{"NAME", "", &names_, "Only these runtimes, or what these rows of host need"},
            {"--install", "", &install_, "Install the missing ones, through conda and apt-get"}};
  }

  ExitCode run() override {
    if (install_) {
      install_runtimes(names_);
    }
    Verbatim listing; // A table would wrap the paths.
    std::vector<std::string> missing;
    for (const auto& need : find_runtimes(names_)) {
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
