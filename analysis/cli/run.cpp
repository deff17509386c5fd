#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/cluster_options.hpp"
#include "cli/output_options.hpp"
#include "experiment/causes/explanation.hpp"
#include "experiment/cpu_rows.hpp"
#include "experiment/document.hpp"
#include "experiment/examine.hpp"
#include "experiment/excerpts.hpp"
#include "experiment/result.hpp"
#include "experiment/variant_choice.hpp"
#include "model/names.hpp"
#include "report/text.hpp"
#include "system/build_folder.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr const char* architecture_without_gpu = "sm_90";

class Run : public Command {
public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"EXPERIMENT", "", &experiment_,
         "A folder or a TOML file; by default the built-in geodetic case"},
        {"--only", "GLOB", &patterns_,
         "Only these variants and what they are compared with; repeatable"},
        {"--list", "", &lists_, "List the variants (WORKLOAD/BOUNDARY), and build nothing"},
        {"--explain", "", &explains_,
         "Measure why each slower variant is slower, and time possible fixes"},
        {"--arch", "ARCH", &architectures_,
         "By default the GPU's, or sm_90; repeat it to compare several"},
        {"--nvcc", "PATH", &compilers_, "Another toolkit's compiler; repeat it to compare several"},
        {"--target",
         "cuda|cpu",
         &target_,
         "Only this target; by default the CPU is timed if there is no GPU",
         false,
         1,
         {"cuda", "cpu"}},
        {"--no-gpu", "", &is_static_, "Run nothing; give only registers, stack, spills and calls"},
        {"--profile", "VARIANT", &profiled_, "Launch only this variant, once, for Nsight Compute"},
        {"--build-dir", "DIR", &build_folder_, "Where sources, reports and cubins go"}};
    std::ranges::copy(bench_.options(), std::back_inserter(all));
    std::ranges::copy(cluster_.options(), std::back_inserter(all));
    return output_.options_after(all);
  }

  ExitCode run() override {
    refuse_conflicts();
    cluster_.check(options());
    auto job_settings = bench_.settings();
    const Path experiment = find_experiment(experiment_);
    output_.check({experiment});
    std::string absence;
    const auto device = is_static_ || target_ == "cpu" || cluster_.submits()
                            ? std::nullopt
                            : bench_.find_device(absence);
    cluster_.require_gpu(device, absence);
    if (!device && !profiled_.empty()) {
      throw tool_failed("--profile needs a GPU, and " + absence, "Run it on a machine with one.");
    }
    const auto settings =
        target_ == "cpu" ? cpu_settings(experiment) : matrix_settings(experiment, device);
    const bool is_timed = device || (target_ == "cpu" && !is_static_);
    const bool adds_cpu_rows = !device && !is_static_ && target_.empty();
    // A shard's CPU rows may need no baseline that it does not know of.
    const bool needs_baselines = is_timed || (adds_cpu_rows && cluster_.is_shard());
    auto manifest = chosen_manifest(settings, needs_baselines);
    if (cluster_.submits()) {
      return cluster_.submit(settings, manifest, build_folder_, output_);
    }
    const auto shard = cluster_.take_shard(settings, manifest, needs_baselines);
    if (lists_) {
      for (const auto& variant : manifest.variants) {
        print(variant.name + "\n");
      }
      return ExitCode::done;
    }

    const InterruptGuard guard;
    const Matrix matrix(settings, manifest, folder_for(settings));
    // A static run has its own file, so that it never replaces times.
    const Path saved = matrix.folder() / (is_timed ? "result.json" : "static.json");
    output_.check_own_copy(saved);
    matrix.build(products_of(manifest, device.has_value()));
    auto result = examine_all(manifest, settings, matrix.paths());
    result.shard = cluster_.confirmed(shard, settings);
    keep_excerpts(result);
    result.device = device;
    result.cold_l2 = job_settings.cold_l2;
    if (device && !profiled_.empty()) {
      job_settings.task = "launch";
      return profile(result, manifest, matrix, job_settings);
    }
    if (is_timed) {
      measure_all(result, manifest, settings, matrix, job_settings);
    } else if (!is_static_) {
      note(fmt::format(
          "{}, so {}{}. For times recorded on a GPU: callcost report {}", absence,
          adds_cpu_rows ? "only the CPU is timed" : "nothing is timed",
          explains_ ? " and nothing is explained" : "",
          quoted_command({shown_path(installation().source_root / "results/geodetic.json")})));
    }
    if (adds_cpu_rows) {
      const auto on_cpu = cpu_settings(experiment);
      add_cpu_rows(result, on_cpu, folder_for(on_cpu), job_settings);
      if (!interrupted()) {
        matrix.require_unchanged(products_of(manifest, false));
      }
    }
    return deliver(result, saved, matrix);
  }

private:
  void refuse_conflicts() {
    if (!target_.empty()) {
      check_choice("--target", target_, {"cuda", "cpu"});
    }
    const auto given = given_among(options());
    for (const std::string name :
         {"--explain", "--arch", "--nvcc", "--profile", "--device", "--cold-l2", "--need-gpu"}) {
      if (target_ == "cpu" && given.contains(name)) {
        throw bad_input(name + " is for a GPU, so it cannot go with --target cpu",
                        "Leave one of them out.");
      }
    }
    const bool profiles = !profiled_.empty();
    if (is_static_ && (explains_ || profiles || bench_.names_device())) {
      throw bad_input(
          "--no-gpu runs nothing, so it cannot go with --explain, --profile or --device",
          "Leave one of them out.");
    }
    if (profiles && (explains_ || !patterns_.empty())) {
      throw bad_input("--profile takes one variant, with no --only or --explain",
                      "Leave one of them out.");
    }
    if ((profiles || lists_) && output_.wants_json()) {
      throw bad_input(
          fmt::format("{} gives no result for --json or --html", profiles ? "--profile" : "--list"),
          "Leave one of them out.");
    }
  }

  [[nodiscard]] MatrixSettings matrix_settings(const Path& experiment,
                                               const std::optional<Device>& device) const {
    MatrixSettings settings{experiment, architectures_};
    if (architectures_.empty()) {
      settings.architectures = {device ? device->arch : architecture_without_gpu};
    }
    // The first is the baseline's, which must run for anything to be compared with it.
    std::ranges::stable_partition(
        settings.architectures, [&](const auto& arch) { return device && runs_on(arch, *device); });
    for (const auto& nvcc : compilers_.empty() ? std::vector<std::string>{""} : compilers_) {
      settings.toolkits.push_back(find_toolkit(nvcc));
    }
    for (const auto& arch : settings.architectures) {
      require_architecture(arch, settings.toolkits);
    }
    return settings;
  }

  [[nodiscard]] Path shared_folder(const MatrixSettings& settings) const {
    return build_folder_.empty()       ? default_build_folder(settings)
           : settings.target == "cuda" ? Path(build_folder_)
                                       : Path(build_folder_) / "cpu";
  }

  [[nodiscard]] Path folder_for(const MatrixSettings& settings) const {
    if (!build_folder_.empty()) {
      mark_build_folder(build_folder_, MesonFolder::lock_name);
    }
    mark_build_folder(shared_folder(settings), MesonFolder::lock_name);
    return cluster_.own_folder(shared_folder(settings));
  }

  [[nodiscard]] Manifest chosen_manifest(const MatrixSettings& settings,
                                         bool needs_baselines) const {
    auto manifest = read_manifest(settings, cluster_.own_folder(shared_folder(settings)));
    require_architectures(manifest, settings);
    choose_variants(manifest, profiled_.empty() ? patterns_ : std::vector{profiled_},
                    needs_baselines && profiled_.empty() && !lists_);
    if (!profiled_.empty() && manifest.variants.size() > 1) {
      throw bad_input(
          fmt::format("--profile {} matches {} variants", profiled_, manifest.variants.size()),
          fmt::format("Name one, such as {}.", manifest.variants[0].name));
    }
    return manifest;
  }

  static ExitCode profile(RunResult& result, const Manifest& manifest, const Matrix& matrix,
                          JobSettings settings) {
    // A profiler replays the launch many times, and may wait for its user.
    settings.timeout_seconds = std::max(settings.timeout_seconds, 3600.0);
    const auto lock = lock_device(*result.device);
    measure(result, manifest, matrix.paths(), settings, default_harness(), [] {});
    const auto& variant = result.variants.at(0);
    if (variant.reason || interrupted()) {
      throw Error(interrupted() ? ExitCode::interrupted : ExitCode::tool_failed,
                  variant.name + ": " + variant.reason.value_or("interrupted"), "");
    }
    note(fmt::format("launched {} once, as {}", variant.name, variant.kernel.name));
    return ExitCode::done;
  }

  void measure_all(RunResult& result, const Manifest& manifest, const MatrixSettings& settings,
                   const Matrix& matrix, const JobSettings& job_settings) const {
    // Marked as cut short until it ends, in case nothing gets the chance to say so.
    result.is_interrupted = true;
    const auto save = [&] {
      const auto json = to_text(result);
      write_file(matrix.folder() / "result.json", json);
      output_.checkpoint(json);
    };
    try {
      const auto lock = result.device ? lock_device(*result.device) : Descriptor();
      measure(result, manifest, matrix.paths(), job_settings, default_harness(), save);
      if (explains_ && !interrupted()) {
        explain(result, manifest, settings, matrix, job_settings, save);
      }
    } catch (const Error& error) {
      if (error.code() != ExitCode::interrupted) {
        throw;
      }
    }
    result.is_interrupted = interrupted();
  }

  [[nodiscard]] ExitCode deliver(const RunResult& result, const Path& saved,
                                 const Matrix& matrix) const {
    const auto json = to_text(result);
    write_file(saved, json);
    output_.deliver(json, render_text(run_document(result, false)));
    for (const auto& variant : result.variants) {
      if (!variant.is_sound() && !output_.wants_text()) {
        warn(variant.name + (variant.processor ? " on the CPU: " : ": ") +
             variant.reason.value_or(""));
      }
    }
    note(fmt::format("sources, reports and machine code are in {}/, and this result is {}",
                     shown_path(matrix.paths().products), shown_path(saved)));
    return exit_code_of(result);
  }

  std::string experiment_;
  std::vector<std::string> patterns_;
  std::vector<std::string> architectures_;
  std::vector<std::string> compilers_;
  std::string target_;
  std::string profiled_;
  std::string build_folder_;
  bool lists_ = false;
  bool explains_ = false;
  bool is_static_ = false;
  BenchOptions bench_;
  ClusterOptions cluster_;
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
