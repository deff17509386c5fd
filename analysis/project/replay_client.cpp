#include "project/replay_client.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "system/child_client.hpp"
#include "system/installation.hpp"

#include <numeric>
#include <utility>

namespace callcost {
namespace {

// A stop gives up on a kernel by itself. This is for a driver or a CUPTI that never returns.
double longest_stay_seconds(const ReplayStop& stop) {
  constexpr double timeouts_per_candidate = 10;
  return timeouts_per_candidate * stop.settings.timeout_seconds *
         static_cast<double>(stop.candidates.size() + 1);
}

class StopSupervisor {
public:
  StopSupervisor(const ReplayedCommand& command, ReplayJob job)
      : command_(command), job_(std::move(job)), outcomes_(job_.stops.size()),
        pending_(job_.stops.size()) {
    std::iota(pending_.begin(), pending_.end(), 0);
  }

  // Each run settles a stop, drops a candidate or turns careful, so the runs come to an end.
  std::vector<StopOutcome> run_all() {
    while (!pending_.empty()) {
      run_once();
    }
    return std::move(outcomes_);
  }

private:
  void run_once() {
    const TemporaryFolder folder;
    const auto asked = std::exchange(pending_, {});
    ReplayJob job{job_.drain_seconds};
    double patience_seconds = command_.patience_seconds;
    for (const auto index : asked) {
      job.stops.push_back(job_.stops[index]);
      patience_seconds += job_.drain_seconds + longest_stay_seconds(job.stops.back());
    }
    write_file(folder.path() / replay_job_file, to_text(job));
    ProgramRun run;
    try {
      run = command_.runner.run(
          command_.binary, {.patience_seconds = patience_seconds, .replay_folder = folder.path()});
    } catch (const Error& error) {
      if (error.code() != ExitCode::interrupted) {
        throw;
      }
    }
    folder.require_room();

    bool has_died = false;
    for (std::size_t place = 0; place < asked.size(); ++place) {
      if (const auto file = folder.path() / stop_file(place); exists(file)) {
        has_died |= !take_stop(asked[place], read_file(file), run);
      } else {
        pending_.push_back(asked[place]);
      }
    }
    if (interrupted()) {
      for (const auto index : std::exchange(pending_, {})) {
        outcomes_[index].obstacle = "the audit was interrupted";
      }
    } else if (!has_died) {
      const auto difference = command_.difference_of(run);
      for (const auto index : std::exchange(pending_, {})) {
        outcomes_[index].obstacle = "the program did not come to the same launch when it ran again";
      }
      for (const auto index : asked) {
        if (difference && !outcomes_[index].obstacle) {
          outcomes_[index].obstacle =
              "the program's output changed under replay, if only by a time that it prints: " +
              *difference;
        }
      }
    }
    drop_hopeless_stops();
  }

  // False if the process ended during the stop.
  bool take_stop(std::size_t index, const std::string& messages, const ProgramRun& run) {
    auto& outcome = outcomes_[index];
    outcome = {{.candidates = std::move(outcome.candidates)}};
    Event last;
    const auto reply = read_messages(messages, [&](std::string_view text) {
      last = parse_event(text);
      take_event(last, outcome);
    });
    if (reply.messages.contains(MessageKind::unavailable)) {
      const auto reason = reply.text(MessageKind::unavailable);
      outcome.obstacle = reason.substr(0, reason.find('\n'));
      return true;
    }
    if (last.kind == EventKind::finished) {
      return true;
    }
    if (interrupted()) {
      pending_.push_back(index);
      return false;
    }
    const bool has_given_up = reply.messages.contains(MessageKind::failed);
    recover(index, last,
            has_given_up ? reply.text(MessageKind::failed) : "the program " + run.ending);
    return false;
  }

  void recover(std::size_t index, const Event& last, const std::string& cause) {
    auto& stop = job_.stops[index];
    auto& outcome = outcomes_[index];
    const bool has_culprit = (last.kind == EventKind::working || last.kind == EventKind::failed) &&
                             last.name != stop.candidates[0].name &&
                             find_named(stop.candidates, last.name) != nullptr;
    if (has_culprit) {
      for (std::size_t other = 0; other < outcomes_.size(); ++other) {
        if (job_.stops[other].symbol == stop.symbol) {
          outcomes_[other].candidates[last.name] = {Status::failed, cause};
          std::erase_if(job_.stops[other].candidates,
                        [&](const Candidate& candidate) { return candidate.name == last.name; });
        }
      }
    } else if (last.kind == EventKind::failed || outcome.trials.empty() ||
               std::exchange(stop.is_careful, true)) {
      outcome.obstacle = "when it was launched on its own, " + cause;
      return;
    }
    pending_.push_back(index);
  }

  // A kernel is timed from all its stops or from none.
  void drop_hopeless_stops() {
    std::erase_if(pending_, [&](std::size_t index) {
      for (std::size_t other = 0; other < outcomes_.size(); ++other) {
        if (job_.stops[other].symbol == job_.stops[index].symbol && outcomes_[other].obstacle &&
            job_.stops[other].settings.task == job_.stops[index].settings.task) {
          outcomes_[index].obstacle = outcomes_[other].obstacle;
          return true;
        }
      }
      return false;
    });
  }

  const ReplayedCommand& command_;
  ReplayJob job_;
  std::vector<StopOutcome> outcomes_;
  std::vector<std::size_t> pending_;
};

} // namespace

std::vector<StopOutcome> run_stops(const ReplayedCommand& command, const ReplayJob& job) {
  return StopSupervisor(command, job).run_all();
}

std::string compile_instrument(const BuildStep& unit, const std::string& arch) {
  const TemporaryFolder folder;
  const auto cubin = folder.path() / "instrument.cubin";
  Process nvcc{{unit.program, "-cubin", "-arch=" + arch, "-o", cubin,
                installation().source_root / "harness/replay/instrument.cu"},
               unit.folder,
               environment_for(unit)};
  for (const auto& flag : unit.flags) {
    if (flag.name == "ccbin" || flag.name == "allow-unsupported-compiler") {
      nvcc.arguments.insert(nvcc.arguments.end(), flag.words.begin(), flag.words.end());
    }
  }
  output_of(nvcc);
  return read_file(cubin);
}

} // namespace callcost
