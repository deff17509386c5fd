#include "cli/command.hpp"

#include "audit/audit.hpp"
#include "cli/output_options.hpp"
#include "metrics/occupancy.hpp"
#include "model/inventory.hpp"
#include "stats/verdicts.hpp"
#include "system/parallel.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::int64_t usual_moves = 3;
constexpr double usual_seconds = 60;

class AuditCommand : public Command {
public:
  std::vector<Option> options() override {
    return output_.options_after({
        {"BUILD", "", &settings_.build,
         "A file from `record`, a build folder, or a compile_commands.json", true},
        {"COMMAND", "", &settings_.command.words,
         "After --, a command that runs the program, to time it"},
        {"--target", "NAME", &settings_.target.name,
         "The program or library, where there are several"},
        {"--config", "NAME", &settings_.target.configuration,
         "The configuration, for Ninja Multi-Config (the one that is built)"},
        {"--patch", "FILE", &settings_.patch, "Write the first advice as a unified diff"},
        {"--against", "BUILD", &settings_.against,
         "Compare with another build of the target, or its binary"},
        {"--only", "GLOB", &settings_.only, "Make only these builds, and your own (as-built)"},
        {"--move", "FUNCTION", &settings_.moves, "Try moving this function into a header"},
        {"--moves", "N", &moves_,
         fmt::format("Try moving each of the N callees that matter most ({})", usual_moves)},
        {"--arch", "ARCH", &settings_.arch,
         "The architecture to report on (the GPU's, or the newest built)"},
        {"--block", "N", &block_,
         fmt::format("Threads in a block, for the occupancy of untimed kernels ({})",
                     Launch::usual_block_size)},
        {"--compare", "FILE", &settings_.command.compared_files,
         "Compare this file, which the command writes, between builds"},
        {"--stdin", "FILE", &input_, "The command's standard input"},
        {"--seconds", "S", &seconds_,
         fmt::format("Time more than {} rounds only if they fit in S seconds ({})", checkpoints[0],
                     usual_seconds)},
        {"--binary", "FILE", &binary_, "Your program, if callcost cannot find it"},
        {"--link-with", "ARG", &settings_.target.link_with,
         "A library or flag that the link needs as well"},
        {"--build-dir", "DIR", &settings_.folder, "Where to build (in callcost's cache folder)"},
        {"--jobs", "N", &jobs_, "Compilers to run at once (one for each core)"},
        {"--all", "", &settings_.shows_all, "Show every kernel and call"},
    });
  }

  ExitCode run() override {
    check_options();
    return run_audit(settings_, output_);
  }

private:
  void check_options() {
    auto& command = settings_.command;
    settings_.block_size = within<std::int64_t>(
        "--block", block_.value_or(Launch::usual_block_size), 1, max_block_size);
    settings_.jobs = jobs_
                         ? static_cast<std::size_t>(within<std::int64_t>("--jobs", *jobs_, 1, 4096))
                         : usable_cores();
    settings_.seconds = within("--seconds", seconds_.value_or(usual_seconds), 0.0, 1e6);
    settings_.most_moves = static_cast<std::size_t>(within<std::int64_t>(
        "--moves", moves_.value_or(settings_.moves.empty() ? usual_moves : 0), 0, 1000));
    if (command.words.empty() && (!command.compared_files.empty() || !input_.empty())) {
      throw bad_input("--compare and --stdin need a command", "End with: -- PROGRAM ARGUMENTS");
    }
    if (!settings_.against.empty() && (!settings_.only.empty() || !settings_.moves.empty() ||
                                       moves_ || !settings_.patch.empty())) {
      throw bad_input(
          "--against rebuilds nothing, so it takes no --only, --move, --moves or --patch",
          "Leave one or the other out.");
    }
    if (!binary_.empty() && !is_regular_file(Path(binary_))) {
      throw bad_input(fmt::format("--binary {} is not a file", binary_), "Build it first.");
    }
    settings_.target.binary = binary_;
    // A redirected file is the command's input, as in `callcost audit . -- ./app < scene.txt`.
    std::error_code is_no_file;
    const auto redirected = std::filesystem::canonical("/dev/stdin", is_no_file);
    command.input = input_.empty() && is_regular_file(redirected) ? redirected : Path(input_);
    // Any word of the command may be a file that it reads or writes.
    Words named{settings_.build, settings_.against, binary_, command.input};
    for (const auto* words :
         {&command.words, &command.compared_files, &settings_.target.link_with}) {
      std::ranges::copy_if(*words, std::back_inserter(named),
                           [](auto& word) { return word != "-"; });
    }
    if (is_standard_output(settings_.patch)) {
      throw bad_input("--patch cannot be standard output, where the report goes", "Name a file.");
    }
    output_.check(named, {{"--patch", settings_.patch, OutputFile::Kind::patch}});
  }

  AuditSettings settings_;
  std::string binary_;
  std::string input_;
  std::optional<std::int64_t> moves_;
  std::optional<std::int64_t> block_;
  std::optional<std::int64_t> jobs_;
  std::optional<double> seconds_;
  OutputOptions output_;
};

} // namespace

CommandEntry audit_command() {
  return {"audit",
          "Rebuild a real project each way, and say what its call boundaries cost",
          {"audit build", "audit build.json --patch advice.patch",
           "audit build --target app --compare out.ppm -- build/app scene.txt",
           "audit build --against build-main -- build/app"},
          std::make_unique<AuditCommand>()};
}

} // namespace callcost
