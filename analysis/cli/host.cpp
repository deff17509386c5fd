#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "host/document.hpp"
#include "host/sampling.hpp"
#include "report/text.hpp"
#include "stats/verdicts.hpp"
#include "system/interrupt.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

class Host : public Command {
public:
  std::vector<Option> options() override {
    const HostSettings usual;
    return output_.options_after(
        {{"--only", "GLOB", &only_, "Only the boundaries that match; may be repeated"},
         {"--largest", "N", &largest_,
          fmt::format("Sum the powers of ten up to this many doubles ({})", usual.largest_size)},
         {"--processes", "N", &processes_,
          fmt::format("Fresh processes for each boundary ({})", usual.processes)},
         {"--seconds", "S", &seconds_,
          fmt::format("Time for each size of each boundary ({})", usual.seconds_per_size)},
         {"--timeout", "S", &timeout_,
          fmt::format("A call that takes longer has hung ({})", usual.timeout_seconds)},
         gpu_.device_option(),
         {"--build-dir", "DIR", &build_folder_, "Build the boundaries' programs there"}});
  }

  ExitCode run() override {
    const auto settings = host_settings();
    output_.check();
    const auto gpu = gpu_.optional_gpu();
    const InterruptGuard guard;
    const auto result = measure_host(
        settings, gpu, [&](const HostResult& so_far) { output_.checkpoint(to_text(so_far)); });
    output_.deliver(to_text(result), render_text(host_document(result, false)));
    return exit_code_of(result.boundaries, result.interrupted);
  }

private:
  [[nodiscard]] HostSettings host_settings() const {
    const HostSettings usual;
    const auto count = [](const char* option, auto given, auto preset, int low, int high) {
      return static_cast<std::size_t>(within<std::int64_t>(
          option, given.value_or(static_cast<std::int64_t>(preset)), low, high));
    };
    // A sum of more than 10^8 of the values would not be exact.
    return {
        only_,
        count("--largest", largest_, usual.largest_size, 1, 100'000'000),
        count("--processes", processes_, usual.processes, least_observations, checkpoints.back()),
        within("--seconds", seconds_.value_or(usual.seconds_per_size), 0.001, 60.0),
        within("--timeout", timeout_.value_or(usual.timeout_seconds), 0.5, 86400.0),
        build_folder_.empty() ? Path() : own_part_of(build_folder_, "hosts")};
  }

  std::vector<std::string> only_;
  std::optional<std::int64_t> largest_;
  std::optional<std::int64_t> processes_;
  std::optional<double> seconds_;
  std::optional<double> timeout_;
  std::string build_folder_;
  BenchOptions gpu_;
  OutputOptions output_;
};

} // namespace

CommandEntry host_command() {
  return {"host",
          "Time calls on the host: C++, Lua, Java, .NET, Python, OpenCL and CUDA launches",
          {"host", "host --only pinvoke --only jna", "host --only 'cuda-*' --json host.json"},
          std::make_unique<Host>()};
}

} // namespace callcost
