#include "audit/replayer.hpp"

#include "model/architecture.hpp"
#include "model/names.hpp"
#include "read/effects.hpp"
#include "read/scan.hpp"
#include "report/short_names.hpp"
#include "stats/strata.hpp"
#include "tools/binaries.hpp"
#include "tools/cupti_libraries.hpp"

#include <fmt/core.h>

#include <cmath>

namespace callcost {
namespace {

constexpr std::size_t most_samples = 3;
constexpr std::size_t most_minor_kernels = 32;

// What the machine code shows that replay cannot do faithfully.
std::optional<std::string> obstacle_in(const AuditedKernel* row) {
  if (row == nullptr) {
    return "it is not the only kernel of that name";
  }
  if (!row->kernel.code) {
    return "its machine code could not be read";
  }
  for (const auto& call : row->kernel.code->calls) {
    const auto callee = call.callee.value_or("");
    if (call.kind == CallKind::indirect) {
      return "it makes a virtual call or calls through a pointer, which could lead into the "
             "program's own code and not the build's";
    }
    if (call.kind == CallKind::runtime && scan::contains(callee, "printf")) {
      return "it can call printf, and would print at every launch";
    }
    if (call.kind == CallKind::runtime && !callee.starts_with("__assert")) {
      return fmt::format("it calls {}, which uses the device heap or the device runtime, and "
                         "those cannot be restored",
                         short_name(callee));
    }
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_in(const std::vector<KernelModule>& modules) {
  const auto has_state = [](const KernelModule& module) { return !module.variables.empty(); };
  if (modules.empty()) {
    return "the program has no machine code of it for this GPU";
  }
  if (modules.size() > 1 && std::ranges::any_of(modules, has_state)) {
    return "several sources have a copy of it, each with its own variables";
  }
  std::set<std::string> symbols;
  for (const auto& variable : modules[0].variables) {
    if (!symbols.insert(variable.symbol).second) {
      return fmt::format("two variables of its module have the symbol {}", variable.symbol);
    }
  }
  return std::nullopt;
}

// A tool that fails costs the replay, and whole-program runs can still time the build.
std::optional<std::string> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    stop_if_interrupted();
    return error.with_remedy("").what();
  }
}

std::vector<SampledLaunch> sample_launches(const KernelTrace& trace, std::size_t most) {
  std::vector<double> durations_ns;
  for (const auto& list : trace.by_process) {
    durations_ns.insert(durations_ns.end(), list.durations_ns.begin(), list.durations_ns.end());
  }
  if (std::ssize(durations_ns) != trace.totals.launches) {
    return {};
  }
  std::vector<SampledLaunch> samples;
  for (const auto& [index, total_ns] : strata_of(durations_ns, most)) {
    SampledLaunch sample{{}, 0, index, durations_ns[index], total_ns / durations_ns[index]};
    auto list = trace.by_process.begin();
    for (; sample.launch >= list->durations_ns.size(); ++list) {
      sample.launch -= list->durations_ns.size();
      sample.process = list->process_key == std::next(list)->process_key ? sample.process + 1 : 0;
    }
    // A lone process needs no key, and so may have another command line in each run.
    sample.process_key =
        trace.by_process.size() > 1 ? std::optional(list->process_key) : std::nullopt;
    samples.push_back(sample);
  }
  return samples;
}

} // namespace

Replayer::Replayer(const ProgramRunner& runner, Original& original, const Toolkit& toolkit,
                   const Target& target, const Path& program, const Device& device,
                   const Audit& audit)
    : runner_(runner), original_(original), toolkit_(toolkit), target_(target), device_(device),
      audit_(audit) {
  double own_ns = 0;
  std::set<std::string> own;
  for (const auto& row : audit.builds[0].kernels) {
    const auto found = original.kernels().find(row.traced_name());
    if (found != original.kernels().end() && own.insert(found->first).second) {
      kernels_.push_back({found->first, &found->second});
      own_ns += found->second.total_ns;
    }
  }
  std::ranges::stable_sort(kernels_, std::greater(),
                           [](const PlannedKernel& kernel) { return kernel.trace->total_ns; });
  std::size_t minor_kernels = 0;
  for (auto& kernel : kernels_) {
    kernel.is_minor = kernel.trace->total_ns < minor_share * own_ns;
    if (const auto failure = failure_of([&] { plan(kernel, program); })) {
      kernel.obstacle = failure;
    }
    if (!kernel.obstacle && kernel.is_minor && ++minor_kernels > most_minor_kernels) {
      kernel.obstacle = "it takes very little of the time";
    }
  }
  refuse_waiting_kernels();
}

std::vector<KernelModule> Replayer::modules_with(const std::string& kernel, const Path& program) {
  if (!modules_.contains(program)) {
    modules_.emplace(
        program, modules_of(program, device_, toolkit_, folder() / short_hash(program.string())));
  }
  return modules_.at(program)[kernel];
}

const Disassembly& Replayer::disassembly_of(const Path& cubin) {
  const auto [entry, is_new] = disassemblies_.try_emplace(cubin);
  if (auto& made = entry->second; is_new) {
    made.bytes = read_file(cubin);
    made.cubin = parse_cubin(made.bytes);
    made.listing =
        parse_listing(disassemble(cubin, made.cubin.arch, {toolkit_.cuobjdump, toolkit_.nvdisasm}),
                      LineTable(made.cubin));
  }
  return entry->second;
}

std::optional<std::string> Replayer::find_in_program(PlannedKernel& kernel) {
  if (audit_.agrees_with_binary != true) {
    return "your binary is not known to have the machine code of as-built";
  }
  if (!original_.repeats_launches(kernel.name)) {
    return "its launches differ from one run of the program to the next";
  }
  if (kernel.trace->is_in_graph) {
    return "it is launched from a graph";
  }
  if (kernel.samples.empty()) {
    return "the program makes too many launches to list them";
  }
  const auto modules = modules_with(kernel.name, target_.binary);
  if (auto obstacle = obstacle_in(modules)) {
    return obstacle;
  }
  if (kernel.trace->symbols != std::set{modules[0].symbol}) {
    return "it is not the only kernel of that name";
  }
  if (architecture_number(modules[0].arch) != architecture_number(audit_.arch)) {
    return fmt::format("this GPU runs its {} code, and the audit is of {}", modules[0].arch,
                       audit_.arch);
  }
  kernel.stop.symbol = modules[0].symbol;
  kernel.stop.variables = modules[0].variables;
  return std::nullopt;
}

void Replayer::plan(PlannedKernel& kernel, const Path& program) {
  kernel.samples = sample_launches(*kernel.trace, kernel.is_minor ? 1 : most_samples);
  kernel.obstacle = find_in_program(kernel);
  if (kernel.obstacle) {
    return;
  }
  auto own = candidate_for(kernel, audit_.builds[0], {program});
  kernel.obstacle = own.obstacle;
  if (own.candidate.cubin.empty()) {
    return;
  }
  own.candidate.baseline.clear();
  kernel.stop.candidates = {own.candidate};
  const auto& code = disassembly_of(own.candidate.cubin);
  const auto effects =
      effects_of(reached_functions(code.cubin, code.listing, own.candidate.symbol));
  kernel.stop.polls = effects.polls;
  if (effects.writes_surface && !kernel.obstacle) {
    kernel.obstacle = "it writes a surface, which cannot be restored";
  }
}

// A replayed launch runs alone, so one that waits for another kernel would hang or not wait at all.
// And to stop before the kernel that it waits for would keep it waiting.
void Replayer::refuse_waiting_kernels() {
  for (auto& kernel : kernels_) {
    for (const auto& name : kernel.trace->ran_beside) {
      const auto* other = find_named(kernels_, name);
      if (!kernel.obstacle && (kernel.stop.polls || (other != nullptr && other->stop.polls))) {
        kernel.obstacle = fmt::format("it runs beside {} on another stream, and one may wait for "
                                      "the other through uncached loads or atomics",
                                      short_name(name));
      }
    }
  }
}

BuildCandidate Replayer::candidate_for(const PlannedKernel& kernel, const AuditedBuild& build,
                                       const std::vector<Path>& binaries) {
  const auto* row = build.only_kernel(kernel.name);
  std::vector<KernelModule> modules;
  const auto failure = failure_of([&] {
    for (const auto& binary : binaries) {
      std::ranges::move(modules_with(kernel.name, binary), std::back_inserter(modules));
    }
  });
  if (failure) {
    return {.obstacle = failure};
  }
  if (auto obstacle = obstacle_in(modules); obstacle || row == nullptr || !row->kernel.code) {
    return {.obstacle = obstacle ? obstacle : obstacle_in(row)};
  }
  auto match = match_variables(kernel.stop.variables, modules[0].variables);
  return {{.name = build.name,
           .baseline = as_built,
           .cubin = modules[0].cubin,
           .symbol = modules[0].symbol,
           .symbol_copies = std::move(match.copies)},
          match.is_doubtful,
          obstacle_in(row)};
}

ReplayStop Replayer::stop_at(const PlannedKernel& kernel, const SampledLaunch& sample) {
  // A build can be tens of times slower, and the first launch in a context can wait for the driver.
  constexpr double least_timeout_seconds = 3;
  constexpr double slowest_ratio = 100;
  auto stop = kernel.stop;
  stop.process_key = sample.process_key;
  stop.process = sample.process;
  stop.launch = sample.launch;
  stop.traced_ns = sample.traced_ns;
  stop.settings.timeout_seconds =
      std::ceil(least_timeout_seconds + slowest_ratio * sample.traced_ns / 1e9);
  return stop;
}

std::vector<StopOutcome> Replayer::run(std::vector<ReplayStop> stops) {
  if (stops.empty()) {
    return {};
  }
  const auto instrument = folder() / "instrument.cubin";
  const auto failure = failure_of([&] {
    if (!exists(instrument)) {
      write_file(instrument,
                 compile_instrument(*target_.first_step(StepKind::cuda_compile), audit_.arch));
    }
    const bool counts = std::ranges::any_of(
        stops, [](const auto& stop) { return stop.settings.task == JobTask::count; });
    const auto counters = counts ? counters_library(toolkit_) : Path();
    for (auto& stop : stops) {
      stop.settings.instrument = instrument;
      stop.settings.counters_library = counters;
    }
  });
  if (failure) {
    return {stops.size(), StopOutcome{{}, failure}};
  }
  const double drain_seconds = 1 + 2 * total_ns(original_.kernels()) / 1e9;
  return run_stops({runner_, target_.binary, original_.patience_seconds(),
                    [&](const ProgramRun& run) { return original_.difference_of(run); }},
                   {drain_seconds, std::move(stops)});
}

} // namespace callcost
