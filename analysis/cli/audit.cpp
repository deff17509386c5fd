#include "cli/command.hpp"

#include "audit/advice.hpp"
#include "audit/architecture.hpp"
#include "audit/document.hpp"
#include "audit/program_timer.hpp"
#include "audit/rebuild.hpp"
#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "metrics/occupancy.hpp"
#include "model/names.hpp"
#include "project/discovery.hpp"
#include "project/tracer.hpp"
#include "report/text.hpp"
#include "stats/verdicts.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"
#include "tools/binaries.hpp"
#include "tools/gpus.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::int64_t usual_moves = 3;
constexpr double usual_seconds = 60;

void require_built(const Target& target) {
  if (!target.is_linked()) {
    throw bad_input(target.name + " is a static library", "Give --target a program that links it.");
  }
  if (!is_regular_file(target.binary)) {
    throw bad_input(target.binary.empty() ? "no program of this build was found"
                                          : proximate(target.binary).string() + " is not built",
                    "Build it first, or name it with --binary.");
  }
}

void warn_of_staleness(const Target& target, Audit& audit) {
  const auto newer = std::ranges::find_if(target.steps, [&](const BuildStep& step) {
    return exists(step.source) && last_write_time(step.source) > last_write_time(target.binary);
  });
  if (newer != target.steps.end()) {
    audit.warnings.push_back(
        fmt::format("{} is older than {}: build it again, unless that is meant.",
                    proximate(target.binary).string(), proximate(newer->source).string()));
  }
}

// A result that is shared should not name the folders of the machine that made it.
void make_places_relative(Kernel& kernel) {
  kernel.for_each_file([](std::string& file) {
    file = file.starts_with('/') ? proximate(Path(file)).string() : file;
  });
}

std::optional<Device> device_for_timing(Audit& audit) {
  const auto device_list = list_devices(default_harness());
  if (device_list.is_broken) {
    throw tool_failed(device_list.absence, "See what nvidia-smi says, or leave the command out.");
  }
  if (device_list.devices.empty()) {
    audit.warnings.push_back(fmt::format("The command was not run: {}.", device_list.absence));
    return std::nullopt;
  }
  tracer(); // now, so that a missing CUPTI does not cost the builds
  return device_list.devices[0];
}

class AuditCommand : public Command {
public:
  std::vector<Option> options() override {
    return output_.options_after({
        {"BUILD", "", &build_, "A CMake or Meson build folder, or a compile_commands.json", true},
        {"COMMAND", "", &command_.words, "After --, a command that runs the program, to time it"},
        {"--target", "NAME", &choice_.name, "The program or library, where there are several"},
        {"--against", "BUILD", &against_,
         "Compare with another build of the target, or its binary"},
        {"--only", "GLOB", &rebuild_.only, "Make only these builds, besides as-built"},
        {"--move", "FUNCTION", &rebuild_.moves, "Try this function in a header"},
        {"--moves", "N", &moves_,
         fmt::format("Try the N callees that matter most ({})", usual_moves)},
        {"--arch", "ARCH", &arch_,
         "The architecture to report on (the GPU's, or the newest built)"},
        {"--block", "N", &block_,
         fmt::format("Threads in a block, for the occupancy of untimed kernels ({})",
                     Launch::usual_block_size)},
        {"--compare", "FILE", &command_.compared_files,
         "A file that the command writes, to compare"},
        {"--stdin", "FILE", &input_, "The command's standard input"},
        {"--seconds", "S", &seconds_,
         fmt::format("Run more than {} rounds only within this time ({})", checkpoints[0],
                     usual_seconds)},
        {"--binary", "FILE", &binary_, "Your program, where the build does not lead to it"},
        {"--link-with", "ARG", &choice_.link_with, "A library or flag that the link needs as well"},
        {"--build-dir", "DIR", &folder_, "Where to build (in callcost's cache folder)"},
        {"--jobs", "N", &jobs_, "Compilers to run at once (one for each core)"},
        {"--all", "", &shows_all_, "Show every kernel and call"},
    });
  }

  ExitCode run() override {
    check_options();
    auto target = find_target(build_, choice_);
    Audit audit{.date = today(), .target = target.name};
    const auto toolkit = toolkit_of(target);
    audit.toolkit = toolkit.version;
    std::vector<Path> binaries{target.binary};
    if (!command_.words.empty() || !against_.empty()) {
      require_built(target);
      warn_of_staleness(target, audit);
    }
    if (!against_.empty()) {
      audit.against = against_;
      binaries.push_back(other_binary(target, audit));
    }
    const auto runner =
        command_.words.empty() ? std::nullopt : std::optional(ProgramRunner(command_, binaries));
    const auto device = runner ? device_for_timing(audit) : std::nullopt;
    rebuild_.links_programs = device.has_value();

    const InterruptGuard guard;
    const auto cores = static_cast<std::int64_t>(usable_cores());
    BuildRunner build_runner(own_folder(target), toolkit,
                             static_cast<std::size_t>(jobs_.value_or(cores)));
    const ArchitectureRequest request{arch_, device};
    std::vector<Path> programs(binaries.rbegin(), binaries.rend());
    if (against_.empty()) {
      choose_architecture(target, toolkit, request, audit);
      build_runner.set_architecture(audit.arch);
      programs = rebuild_each_way(build_runner, target, rebuild_, audit);
    } else {
      audit.arch = common_architecture(build_runner, programs[0], programs[1], request);
      read_both_binaries(build_runner, programs[0], programs[1], audit);
    }
    for (auto& build : audit.builds) {
      for (auto& row : build.kernels) {
        row.occupancy = theoretical_occupancy(audit.arch, row.kernel.resources,
                                              block_.value_or(Launch::usual_block_size));
        make_places_relative(row.kernel);
      }
    }
    mark_code_changes(audit);
    if (rebuild_.links_programs) {
      output_.checkpoint(to_text(audit));
      audit.device = device;
      const auto lock = lock_device(*device);
      time_programs(*runner, binaries.back(), programs, seconds_.value_or(usual_seconds), audit);
    }
    audit.advice = against_.empty() ? advise(audit) : std::vector<Advice>();
    output_.deliver(to_text(audit), render_text(audit_document(audit, shows_all_, false)));
    const bool is_wrong =
        std::ranges::count(audit.builds, Status::wrong, &AuditedBuild::status) > 0;
    return audit.interrupted ? ExitCode::interrupted
           : is_wrong        ? ExitCode::check_failed
                             : ExitCode::done;
  }

private:
  void check_options() {
    within<std::int64_t>("--block", block_.value_or(1), 1, max_block_size);
    within<std::int64_t>("--jobs", jobs_.value_or(1), 1, 4096);
    within("--seconds", seconds_.value_or(0), 0.0, 1e6);
    rebuild_.most_moves = static_cast<std::size_t>(within<std::int64_t>(
        "--moves", moves_.value_or(rebuild_.moves.empty() ? usual_moves : 0), 0, 1000));
    if (command_.words.empty() && (!command_.compared_files.empty() || !input_.empty())) {
      throw bad_input("--compare and --stdin need a command", "End with: -- PROGRAM ARGUMENTS");
    }
    if (!against_.empty() && (!rebuild_.only.empty() || !rebuild_.moves.empty() || moves_)) {
      throw bad_input("--against rebuilds nothing, so it takes no --only, --move or --moves",
                      "Leave one or the other out.");
    }
    if (!binary_.empty() && !is_regular_file(Path(binary_))) {
      throw bad_input(fmt::format("--binary {} is not a file", binary_), "Build it first.");
    }
    choice_.binary = binary_;
    // As in `callcost audit . -- ./app < scene.txt`.
    std::error_code is_no_file;
    const auto redirected = std::filesystem::canonical("/dev/stdin", is_no_file);
    command_.input = input_.empty() && is_regular_file(redirected) ? redirected : Path(input_);
    // Any word of the command may be a file that it reads or writes.
    Words named{build_, against_, binary_, command_.input};
    for (const auto* words : {&command_.words, &command_.compared_files, &choice_.link_with}) {
      std::ranges::copy_if(*words, std::back_inserter(named),
                           [](auto& word) { return word != "-"; });
    }
    output_.check(named);
  }

  [[nodiscard]] Path own_folder(const Target& target) const {
    if (!folder_.empty()) {
      return folder_;
    }
    const auto hash = short_hash(target.steps.back().output.string()).substr(0, 8);
    return installation().cache / ("audit-" + hash);
  }

  Path other_binary(const Target& target, Audit& audit) const {
    Path binary = against_;
    if (!is_regular_file(binary) || content_of_file(binary) != Content::host_code) {
      const auto other =
          find_target(against_, {.name = choice_.name.empty() ? target.name : choice_.name});
      require_built(other);
      binary = other.binary;
    }
    if (equivalent(binary, target.binary)) {
      audit.warnings.push_back(
          fmt::format("Both sides are one file, {}.", proximate(binary).string()));
    }
    return binary;
  }

  std::string build_;
  std::string against_;
  std::string arch_;
  std::string binary_;
  std::string folder_;
  std::string input_;
  TargetChoice choice_;
  RebuildSettings rebuild_;
  UserCommand command_;
  std::optional<std::int64_t> moves_;
  std::optional<std::int64_t> block_;
  std::optional<std::int64_t> jobs_;
  std::optional<double> seconds_;
  bool shows_all_ = false;
  OutputOptions output_;
};

} // namespace

CommandEntry audit_command() {
  return {"audit",
          "Rebuild a real project each way, and say what its call boundaries cost",
          {"audit build", "audit build --target app --compare out.ppm -- build/app scene.txt",
           "audit build --against build-main -- build/app"},
          std::make_unique<AuditCommand>()};
}

} // namespace callcost
