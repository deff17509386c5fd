#include "tune/tune.hpp"
#include "cli/project_options.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/nvcc_options.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr double usual_tune_seconds = 240;

NamedFlags named_flags(const std::string& text) {
  std::string_view rest = text;
  NamedFlags tried{std::string(scan::take_until(rest, '='))};
  tried.flags = parse_nvcc_options(split_words(rest));
  const auto is_of_name = [](char letter) { return scan::is_word(letter) || letter == '-'; };
  if (tried.name.empty() || tried.name[0] == '-' || !std::ranges::all_of(tried.name, is_of_name) ||
      tried.flags.empty()) {
    throw bad_input(fmt::format("--try {} is not NAME=FLAGS", text),
                    "Write it as in --try 'fast=--use_fast_math -Xptxas -O2'.");
  }
  for (const auto& flag : tried.flags) {
    if (flag.name.empty() || flag.is_architecture() ||
        scan::is_among(flag.name, {"rdc", "dc", "dw", "dlto", "c", "o", "E", "M", "ptx", "cubin",
                                   "fatbin", "dlink", "optf"})) {
      throw bad_input(
          fmt::format("--try {}: {} would change what is compiled, and not how", tried.name,
                      flag.words.at(0)),
          "Leave it out. --arch chooses the architecture, and LTO is tried where there is -rdc.");
    }
  }
  return tried;
}

class TuneCommand : public Command {
public:
  std::vector<Option> options() override {
    return project_.around({
        {"--goal", "time|build|size", &goal_,
         "What to make least: kernel time, compile time or machine code (time)", false, 1, goals()},
        {"--seconds", "S", &seconds_,
         fmt::format("Plan to end within S seconds ({})", usual_tune_seconds)},
        {"--try", "NAME=FLAGS", &tried_, "Also try these nvcc flags"},
        {"--only", "GLOB", &settings_.only, "Try only the changes of these names"},
        {"--inexact", "", &settings_.is_inexact, "Accept changes that alter the program's results"},
    });
  }

  ExitCode run() override {
    check_choice("--goal", goal_, goals());
    settings_.goal = static_cast<Goal>(std::ranges::find(goal_words, goal_) - goal_words.begin());
    settings_.audit.seconds = within("--seconds", seconds_.value_or(usual_tune_seconds), 1.0, 1e6);
    for (const auto& text : tried_) {
      const auto tried = named_flags(text);
      if (find_named(settings_.tried_flags, tried.name) != nullptr) {
        throw bad_input(fmt::format("--try {} is given twice", tried.name),
                        "Give each set of flags a name of its own.");
      }
      settings_.tried_flags.push_back(tried);
    }
    if (settings_.goal == Goal::time && settings_.audit.command.words.empty()) {
      throw bad_input("a search for speed needs a command to time",
                      "End with: -- PROGRAM ARGUMENTS. Or give --goal size or --goal build.");
    }
    project_.check();
    return run_tune(settings_, project_.output());
  }

private:
  static Words goals() { return {goal_words.begin(), goal_words.end()}; }

  TuneSettings settings_;
  ProjectOptions project_{settings_.audit};
  std::string goal_ = goal_words[0];
  Words tried_;
  std::optional<double> seconds_;
};

} // namespace

CommandEntry tune_command() {
  return {"tune",
          "Search a project for the best inlining and register limits, and write the patch",
          {"tune build --patch tuned.patch -- build/app scene.txt",
           "tune build.json --goal size --patch tuned.patch",
           "tune build --try 'o2=-Xptxas -O2' --seconds 600 -- python train.py"},
          std::make_unique<TuneCommand>()};
}

} // namespace callcost
