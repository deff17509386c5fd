#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "experiment/cluster/slurm.hpp"
#include "experiment/run.hpp"
#include "system/parallel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace callcost {
namespace {

Shard parse_shard(const std::string& text) {
  const auto number_in = [](std::string_view digits) {
    int number = 0;
    return std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end() ? number : 0;
  };
  const auto slash = text.find('/');
  Shard shard{number_in(text.substr(0, slash)),
              slash == std::string::npos ? 0 : number_in(text.substr(slash + 1))};
  if (shard.index < 1 || shard.index > shard.count || shard.count > Shard::most) {
    throw bad_input(fmt::format("there is no --shard {:.80}", text),
                    fmt::format("Write I/N, as in 2/8: I counts from 1 to N, and N is at most {}.",
                                Shard::most));
  }
  return shard;
}

struct Collector {
  GivenOptions& given;
  const std::string& name;

  void operator()(const bool* flag) const {
    if (*flag) {
      given[name];
    }
  }
  void operator()(const std::string* text) const {
    if (!text->empty()) {
      given[name] = {*text};
    }
  }
  void operator()(const std::vector<std::string>* texts) const {
    if (!texts->empty()) {
      given[name] = *texts;
    }
  }
  template <typename Number> void operator()(const std::optional<Number>* number) const {
    if (*number) {
      given[name] = {fmt::format("{}", **number)};
    }
  }
};

GivenOptions given_among(const std::vector<Option>& options) {
  GivenOptions given;
  for (const auto& option : options) {
    std::visit(Collector{given, option.name}, option.target);
  }
  return given;
}

class Run : public Command {
public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"EXPERIMENT", "", &experiment_,
         "A folder or a TOML file; by default the built-in geodetic case"},
        {"--only", "GLOB", &request_.patterns,
         "Only these variants and what they are compared with; repeatable"},
        {"--list", "", &request_.lists, "List the variants (WORKLOAD/BOUNDARY), and build nothing"},
        {"--explain", "", &request_.explains,
         "Measure why each slower variant is slower, and time possible fixes"},
        {"--arch", "ARCH", &request_.architectures,
         "By default the GPU's, or sm_90; repeat it to compare several"},
        {"--nvcc", "PATH", &request_.compilers,
         "Another toolkit's compiler; repeat it to compare several"},
        {"--target",
         "cuda|cpu",
         &request_.target,
         "Only this target; by default the CPU is timed if there is no GPU",
         false,
         1,
         {"cuda", "cpu"}},
        {"--no-gpu", "", &request_.is_static,
         "Run nothing; give only registers, stack, spills and calls"},
        {"--profile", "VARIANT", &request_.profiled,
         "Launch only this variant, once, for Nsight Compute"},
        {"--jobs", "N", &jobs_, "Compilers to run at once (one for each core)"},
        {"--build-dir", "DIR", &request_.build_folder, "Where sources, reports and cubins go"}};
    std::ranges::copy(bench_.options(), std::back_inserter(all));
    all.insert(all.end(), {{"--shard", "I/N", &shard_text_,
                            "Run part I of N, from 1; `callcost merge` joins the parts"},
                           {"--slurm", "N", &request_.slurm_tasks,
                            "Run N shards as a Slurm job array, and merge; repeat to resume"},
                           {"--sbatch", "OPTION", &request_.sbatch_options,
                            "An option for sbatch, as in --sbatch=--gres=gpu:1; repeatable"},
                           {"--need-gpu", "", &needs_gpu_, "Fail if there is no GPU"}});
    return output_.options_after(all);
  }

  ExitCode run() override {
    request_.given = given_among(options());
    refuse_conflicts();
    if (!shard_text_.empty()) {
      request_.shard = parse_shard(shard_text_);
    }
    if (jobs_) {
      limit_jobs(static_cast<std::size_t>(within<std::int64_t>("--jobs", *jobs_, 1, 4096)));
    }
    request_.job = bench_.settings();
    request_.experiment = find_experiment(experiment_);
    output_.check({request_.experiment});
    if (!request_.is_static && request_.target != "cpu" && !request_.slurm_tasks) {
      request_.device = bench_.find_device(request_.absence);
    }
    if (!request_.device && needs_gpu_ && !request_.slurm_tasks) {
      throw tool_failed("this run needs a GPU, and " + request_.absence,
                        "Under Slurm ask for one, as in --sbatch=--gres=gpu:1. For static figures "
                        "give --no-gpu.");
    }
    if (!request_.device && !request_.profiled.empty()) {
      throw tool_failed("--profile needs a GPU, and " + request_.absence,
                        "Run it on a machine with one.");
    }
    return run_experiment(request_, output_);
  }

private:
  void refuse_conflicts() {
    if (!request_.target.empty()) {
      check_choice("--target", request_.target, {"cuda", "cpu"});
    }
    const auto& given = request_.given;
    for (const std::string name :
         {"--explain", "--arch", "--nvcc", "--profile", "--device", "--cold-l2", "--need-gpu"}) {
      if (request_.target == "cpu" && given.contains(name)) {
        throw bad_input(name + " is for a GPU, so it cannot go with --target cpu",
                        "Leave one of them out.");
      }
    }
    const bool profiles = !request_.profiled.empty();
    if (request_.is_static && (request_.explains || profiles || bench_.names_device())) {
      throw bad_input(
          "--no-gpu runs nothing, so it cannot go with --explain, --profile or --device",
          "Leave one of them out.");
    }
    if (profiles && (request_.explains || !request_.patterns.empty())) {
      throw bad_input("--profile takes one variant, with no --only or --explain",
                      "Leave one of them out.");
    }
    if ((profiles || request_.lists) && output_.wants_json()) {
      throw bad_input(
          fmt::format("{} gives no result for --json or --html", profiles ? "--profile" : "--list"),
          "Leave one of them out.");
    }
    for (const auto& [one, other] : {std::pair("--slurm", "--shard"),
                                     {"--slurm", "--list"},
                                     {"--slurm", "--profile"},
                                     {"--shard", "--profile"},
                                     {"--need-gpu", "--no-gpu"}}) {
      if (given.contains(one) && given.contains(other)) {
        throw bad_input(fmt::format("{} cannot go with {}", one, other), "Leave one of them out.");
      }
    }
    if (!request_.sbatch_options.empty() && !request_.slurm_tasks) {
      throw bad_input("--sbatch needs --slurm N", "Add it, with the number of shards.");
    }
    within<std::int64_t>("--slurm", request_.slurm_tasks.value_or(1), 1, Shard::most);
    std::ranges::for_each(request_.sbatch_options, check_sbatch_option);
  }

  RunRequest request_;
  std::string experiment_;
  std::string shard_text_;
  std::optional<std::int64_t> jobs_;
  bool needs_gpu_ = false;
  BenchOptions bench_;
  OutputOptions output_;
};

} // namespace

CommandEntry run_command() {
  return {"run",
          "Build a function with each kind of call, then verify and time it",
          {"run", "run --only 'ecef-f32/*' --explain", "run my-experiment --json result.json",
           "run --no-gpu --arch sm_80", "run --target cpu", "run --slurm 4 --sbatch=--gres=gpu:1"},
          std::make_unique<Run>()};
}

} // namespace callcost
