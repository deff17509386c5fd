#include "tune/tune.hpp"

#include "report/text.hpp"
#include "system/console.hpp"
#include "system/process.hpp"
#include "tune/document.hpp"
#include "tune/search.hpp"
#include "tune/winner.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr int most_confirmations = 3;

void require_tunable(const TuneSettings& settings, const AuditSetup& setup) {
  if (settings.goal == Goal::time && !setup.gpu) {
    throw tool_failed("--goal time needs a GPU. " + setup.audit.warnings.back(),
                      "Without one, give --goal size or --goal build.");
  }
}

void require_kernels(const AuditSetup& setup) {
  const auto& own = setup.audit.builds[0];
  if (!own.is_usable()) {
    throw tool_failed(fmt::format("{} does not link: {}", setup.target.name, own.reason.value()),
                      "`callcost audit` lists the builds that do.");
  }
  if (own.kernels.empty()) {
    throw bad_input(fmt::format("{} has no kernel for {}", setup.target.name, setup.audit.arch),
                    "Check that its device link is given the same -arch or -gencode as its "
                    "sources, or choose another --target or --arch.");
  }
}

// The compiles of an unfinished search are in the build runner's cache, and its times in this file.
// They hold only for the same code, command, launches and GPU.
Path file_for_times(const TuneSettings& settings, AuditSetup& setup) {
  const auto& command = settings.audit.command;
  auto key = fmt::format("{} {} {} {} {} {}", code_signature(setup.audit.builds[0]),
                         quoted_command(command.words), quoted_command(command.compared_files),
                         setup.gpu.value().uuid, settings.is_inexact,
                         command.input.empty() ? "" : read_file(command.input));
  for (const auto& [name, trace] : setup.timing.value().original().kernels()) {
    key += fmt::format(" {} {}", trace.totals.launches, trace.totals.threads);
  }
  return setup.folder / fmt::format("search-{}.json", short_hash(key));
}

class Tuner {
public:
  Tuner(const TuneSettings& settings, const ResultOutput& output)
      : settings_(settings), output_(output), end_(seconds_from_now(settings.audit.seconds)),
        setup_(settings.audit) {}

  ExitCode run() {
    require_tunable(settings_, setup_);
    auto& audit = setup_.audit;
    Rebuilder rebuilder(setup_.build_runner, setup_.target, settings_.audit,
                        setup_.gpu ? BuildExtent::program : BuildExtent::objects, audit);
    rebuilder.project().count_calls = [] {}; // the timer has counted them, if it could
    require_kernels(setup_);
    audit.device = setup_.gpu;
    audit.search = {settings_.goal};
    const ProjectSources sources(setup_.build_runner, setup_.target, rebuilder.own());
    std::vector<AuditedBuild> earlier;
    if (setup_.gpu) {
      timer_.emplace(settings_, setup_, rebuilder.own());
      times_ = file_for_times(settings_, setup_);
      if (exists(times_)) {
        earlier = parse_audit(SavedResult(read_file(times_), shown_path(times_))).builds;
        note("going on from an unfinished search");
      }
    }
    search_.emplace(settings_, setup_, rebuilder, sources, timer_ ? &*timer_ : nullptr, earlier,
                    [&] { save(earlier); });
    try {
      search_and_confirm(rebuilder, sources);
    } catch (const Error& error) {
      if (error.code() != ExitCode::interrupted) {
        throw;
      }
      audit.interrupted = true;
      if (const auto& best = search_->best(); !best.proposals.empty()) {
        audit.advice.push_back({best.build.name, false, "It is the best so far, and unconfirmed."});
      }
    }
    return deliver(earlier);
  }

private:
  [[nodiscard]] double seconds_left() const {
    return seconds_until(end_) + (setup_.timing ? setup_.timing->seconds_waited() : 0);
  }

  // Time is kept back for a round of pruning and for the confirmation, but never more than half.
  void search_and_confirm(Rebuilder& rebuilder, const ProjectSources& sources) {
    auto& audit = setup_.audit;
    const double building = 1.5 * wall_seconds_of(rebuilder.own(), settings_.audit.jobs);
    const double confirming = building + (timer_ ? timer_->confirm_cost() : 0);
    const auto both = [&] { return confirming + search_->prune_cost(); };
    const auto before_end = [&](double seconds) {
      const double scale = std::min(1.0, settings_.audit.seconds / 2 / both());
      return seconds_from_now(seconds_left() - scale * seconds);
    };
    audit.search->is_complete = search_->explore([&] { return before_end(both()); });
    for (int attempt = 0; attempt < most_confirmations; ++attempt) {
      const bool is_pruned = search_->prune(before_end(confirming));
      auto& best = search_->best();
      if (best.proposals.empty()) {
        return;
      }
      auto advice = confirm_winner(best, settings_, setup_, rebuilder, sources,
                                   timer_ ? &*timer_ : nullptr, seconds_left() - building);
      audit.search->is_complete &= is_pruned;
      if (advice.recommended) {
        advice.summary +=
            is_pruned ? "" : " Time ran out before it was checked that each change is needed.";
        audit.advice.insert(audit.advice.begin(), advice);
        return;
      }
      audit.advice.push_back(advice);
      search_->dismiss_best();
      if (seconds_left() <= 0) {
        audit.search->is_complete &= search_->best().proposals.empty();
        return;
      }
    }
  }

  Audit result() {
    auto audit = setup_.audit;
    const auto& trials = search_->trials();
    audit.builds[0].build_seconds = trials[0].build.build_seconds;
    audit.builds[0].rebuild_seconds = trials[0].build.rebuild_seconds;
    std::transform(trials.begin() + 1, trials.end(), std::back_inserter(audit.builds),
                   [](const Trial& trial) { return trial.build; });
    describe_kernels(audit, settings_.audit.block_size);
    audit.compiler_seconds = setup_.build_runner.seconds_spent();
    audit.search->seconds = settings_.audit.seconds - seconds_until(end_);
    audit.search->untried = search_->untried();
    return audit;
  }

  void save(const std::vector<AuditedBuild>& earlier) {
    auto audit = result();
    audit.interrupted = true;
    audit.search->is_complete = false;
    output_.checkpoint(to_text(audit));
    if (!times_.empty()) {
      for (const auto& build : earlier) {
        if (find_named(audit.builds, build.name) == nullptr) {
          audit.builds.push_back(build);
        }
      }
      write_file(times_, to_text(audit));
    }
  }

  ExitCode deliver(const std::vector<AuditedBuild>& earlier) {
    const auto audit = result();
    if (audit.interrupted || !audit.search->is_complete) {
      save(earlier);
    } else if (!times_.empty()) {
      std::filesystem::remove(times_);
    }
    output_.deliver(to_text(audit),
                    render_text(tune_document(audit, settings_.audit.shows_all, false)));
    if (!settings_.audit.patch.empty() && !audit.interrupted) {
      write_patch(audit, setup_.target, settings_.audit.patch);
    }
    // A trial that fails or is wrong is a finding of the search.
    return audit.interrupted ? ExitCode::interrupted : ExitCode::done;
  }

  const TuneSettings& settings_;
  const ResultOutput& output_;
  Moment end_;
  AuditSetup setup_;
  Path times_;
  std::optional<TrialTimer> timer_;
  std::optional<Search> search_;
};

} // namespace

ExitCode run_tune(const TuneSettings& settings, const ResultOutput& output) {
  return Tuner(settings, output).run();
}

} // namespace callcost
