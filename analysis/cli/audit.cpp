#include "cli/project_options.hpp"
#include "stats/verdicts.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr double usual_audit_seconds = 60;

class AuditCommand : public Command {
public:
  std::vector<Option> options() override {
    return project_.around({
        {"--against", "BUILD", &settings_.against,
         "Compare with another build of the target, or its binary"},
        {"--only", "GLOB", &settings_.only, "Make only these builds, and your own (as-built)"},
        {"--move", "FUNCTION", &settings_.moves, "Try moving this function into a header"},
        {"--moves", "N", &moves_,
         fmt::format("Try moving each of the N callees that matter most ({})", usual_moves)},
        {"--seconds", "S", &seconds_,
         fmt::format("Run more than {} rounds only if they fit in S seconds ({})", checkpoints[0],
                     usual_audit_seconds)},
    });
  }

  ExitCode run() override {
    settings_.seconds = within("--seconds", seconds_.value_or(usual_audit_seconds), 0.0, 1e6);
    settings_.most_moves = static_cast<std::size_t>(within<std::int64_t>(
        "--moves", moves_.value_or(settings_.moves.empty() ? usual_moves : 0), 0, 1000));
    if (!settings_.against.empty() && (!settings_.only.empty() || !settings_.moves.empty() ||
                                       moves_ || !settings_.patch.empty())) {
      throw bad_input(
          "--against rebuilds nothing, so it takes no --only, --move, --moves or --patch",
          "Leave one or the other out.");
    }
    project_.check();
    return run_audit(settings_, project_.output());
  }

private:
  AuditSettings settings_;
  ProjectOptions project_{settings_};
  std::optional<std::int64_t> moves_;
  std::optional<double> seconds_;
};

} // namespace

CommandEntry audit_command() {
  return {"audit",
          "Rebuild a real project each way, and say what its call boundaries cost",
          {"audit build", "audit build.json --patch advice.patch",
           "audit build --target app --compare out.ppm -- build/app scene.txt",
           "audit build --explain -- python train.py",
           "audit build --against build-main -- build/app"},
          std::make_unique<AuditCommand>()};
}

} // namespace callcost
