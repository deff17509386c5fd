#include "cli/command.hpp"

#include "system/console.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

class New : public Command {
public:
  std::vector<Option> options() override {
    return {{"DIR", "", &folder_, "The folder to write; existing files are never replaced", true}};
  }

  ExitCode run() override {
    const Path folder = folder_;
    std::vector<Path> files;
    for (const auto& entry :
         std::filesystem::directory_iterator(installation().source_root / "variants/starter")) {
      const Path target = folder / entry.path().filename();
      std::error_code absent;
      if (exists(symlink_status(target, absent))) {
        throw bad_input(target.string() + " already exists",
                        "Name a new folder; nothing was written.");
      }
      files.push_back(entry.path());
    }
    std::error_code failure;
    if (create_directories(folder, failure); failure) {
      throw bad_input(fmt::format("cannot make the folder {}: {}", folder_, failure.message()),
                      "Name a folder that you may write to.");
    }
    for (const auto& file : files) {
      write_file(folder / file.filename(), read_file(file));
    }
    note(fmt::format(
        "wrote a working experiment; experiment.toml says what to replace. Run it with:\n  {}",
        quoted_command({"callcost", "run", folder_})));
    return ExitCode::done;
  }

private:
  std::string folder_;
};

} // namespace

CommandEntry new_command() {
  return {"new",
          "Write a working experiment, to put your own function in",
          {"new my-experiment"},
          std::make_unique<New>()};
}

} // namespace callcost
