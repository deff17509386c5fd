#include "cli/command.hpp"

#include "experiment/matrix.hpp"
#include "system/console.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

class New : public Command {
public:
  std::vector<Option> options() override {
    return {{"DIR", "", &folder_, "The folder to write; existing files are never replaced", true},
            {"--from", "FILE", &source_.file,
             "Copy this CUDA file in, and draft the TOML for its kernel"},
            {"--entry", "NAME", &source_.entry, "Which of the file's kernels, as in 'step<float>'"},
            {"--include", "DIR", &source_.include_folders,
             "A folder with headers that the file needs; repeatable"},
            {"--flag", "FLAG", &source_.flags,
             "An nvcc flag that it needs, as in --flag=-DNDEBUG; repeatable"}};
  }

  ExitCode run() override {
    const Path folder = folder_;
    const auto files = source_.file.empty() ? starter_files() : drafted_files();
    for (const auto& [name, text] : files) {
      std::error_code absent;
      if (exists(symlink_status(folder / name, absent))) {
        throw bad_input((folder / name).string() + " already exists",
                        "Name a new folder; nothing was written.");
      }
    }
    std::error_code failure;
    if (create_directories(folder, failure); failure) {
      throw bad_input(fmt::format("cannot make the folder {}: {}", folder_, failure.message()),
                      "Name a folder that you may write to.");
    }
    for (const auto& [name, text] : files) {
      write_file(folder / name, text);
    }
    note(fmt::format("{} Run it with:\n  {}",
                     source_.file.empty()
                         ? "wrote a working experiment; experiment.toml says what to replace."
                         : "wrote a draft; fill in each TODO in experiment.toml.",
                     quoted_command({"callcost", "run", folder_})));
    return ExitCode::done;
  }

private:
  using Files = std::map<Path, std::string>;

  [[nodiscard]] Files starter_files() const {
    if (!source_.entry.empty() || !source_.include_folders.empty() || !source_.flags.empty()) {
      throw bad_input("--entry, --include and --flag describe the file of --from",
                      "Give --from too.");
    }
    Files files;
    for (const auto& entry :
         std::filesystem::directory_iterator(installation().source_root / "variants/starter")) {
      files[entry.path().filename()] = read_file(entry.path());
    }
    return files;
  }

  [[nodiscard]] Files drafted_files() const {
    return {{"experiment.toml", draft_experiment(source_, folder_)},
            {Path(source_.file).filename(), read_file(source_.file)}};
  }

  std::string folder_;
  DraftSource source_;
};

} // namespace

CommandEntry new_command() {
  return {"new",
          "Write a working experiment, to put your own function in",
          {"new my-experiment", "new my-experiment --from src/step.cu --entry advance"},
          std::make_unique<New>()};
}

} // namespace callcost
