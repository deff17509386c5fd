#include "tune/requests.hpp"

#include "audit/original.hpp"
#include "metrics/occupancy.hpp"
#include "metrics/selection.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// A call and its arguments take about this many instructions.
constexpr std::int64_t call_instructions = 8;
constexpr int most_occupancy_steps = 3;
constexpr std::int64_t fewest_registers = 24;
constexpr std::int64_t warp_threads = 32;

class KernelRequests {
public:
  KernelRequests(const Kernel& kernel, double share, const Trial& trial, const AsBuilt& project,
                 ChangeRequests& requests)
      : kernel_(kernel), code_(kernel.code.value()), share_(share), project_(project),
        splices_(splices_of(trial.proposals)), requests_(requests) {}

  // The copies in an unrolled loop count as one, so a function with one copy is a candidate too.
  void add_noinline() {
    const auto& inlining = kernel_.inlining.value();
    for (const auto& function : inlining.functions) {
      const auto& [name, file, line] = function.peak;
      if (function.copies == (function.is_called ? 1 : 0) ||
          function.instructions < call_instructions * function.copies) {
        continue;
      }
      const double share = share_ * static_cast<double>(function.instructions) /
                           static_cast<double>(code_.instructions);
      const double saved = std::max(1 - 1 / static_cast<double>(function.copies), 0.4);
      const bool sets_registers =
          std::ranges::count(inlining.peak, name, &SourcePlace::function) > 0;
      add({Change::Kind::noinline, name}, file, line,
          {share * saved * (sets_registers ? 1.5 : 1), share});
    }
  }

  void add_inline() {
    const auto& functions = kernel_.inlining.value().functions;
    for (const auto& call : code_.calls) {
      const auto callee = std::ranges::find(functions, call.callee, [](const auto& function) {
        return std::optional(function.peak.function);
      });
      if (call.kind == CallKind::user && callee != functions.end() &&
          !crosses_units(call, callee->peak)) {
        const double weight = static_cast<double>(call.sites) + executions_of(call);
        add({Change::Kind::inlined, *call.callee}, callee->peak.file, callee->peak.line,
            {share_ * weight, share_});
      }
    }
  }

  void add_direct() {
    for (const auto& call : code_.calls) {
      for (const auto& target : call.targets) {
        // A function seldom calls itself, though the types of its calls allow it.
        const double weight = target == call.caller ? 0.1 : 1;
        add({Change::Kind::direct, target}, call.file, call.line,
            {share_ * weight / static_cast<double>(call.targets.size()), share_});
      }
    }
  }

  // A limit is tried at each of the next steps up in occupancy. Launch bounds at the present step
  // and at the one below let ptxas take more registers than it would.
  void add_limits(const KernelTraces& launched) {
    std::int64_t threads = 0; // of any instance, since they share their bounds
    for (const auto& [name, trace] : launched) {
      const bool is_instance = bare_name(name) == bare_name(kernel_.name);
      threads = std::max(threads, is_instance ? trace.largest_block : 0);
    }
    threads = code_.max_threads.value_or(threads); // A kernel keeps the bound that it has.
    auto resources = kernel_.resources;
    const auto occupancy = [&] {
      return theoretical_occupancy(project_.arch, resources, threads,
                                   launched.at(kernel_.name).slowest.dynamic_shared_bytes);
    };
    const auto blocks = [&] {
      return occupancy().value().active_warps / ((threads + warp_threads - 1) / warp_threads);
    };
    const auto limit = [&](Change::Kind kind, const std::string& value, double weight) {
      add({kind, kernel_.name, {}, 0, value}, code_.file, code_.line, {share_ * weight, share_});
    };
    if (!occupancy()) {
      return;
    }
    for (const auto count : {blocks(), blocks() - 1}) {
      if (count > 0) {
        limit(Change::Kind::bounds, fmt::format("{},{}", threads, count), 0.4);
      }
    }
    for (int step = 1; step <= most_occupancy_steps; ++step) {
      const auto fewer = occupancy().value().registers_to_next_step;
      if (!fewer || resources.registers.value() - *fewer < fewest_registers) {
        return;
      }
      *resources.registers -= *fewer;
      limit(Change::Kind::registers, std::to_string(*resources.registers), 1.0 / step);
      limit(Change::Kind::bounds, fmt::format("{},{}", threads, blocks()), 1.0 / step);
    }
  }

private:
  // No qualifier lets a caller inline what another source defines.
  [[nodiscard]] bool crosses_units(const Call& call, const SourcePlace& callee) const {
    return call.file != callee.file && std::ranges::any_of(project_.units, [&](const auto* unit) {
             return unit->source.filename() == Path(callee.file.value_or("")).filename();
           });
  }

  [[nodiscard]] double executions_of(const Call& call) const {
    const auto* row = project_.build().only_kernel(kernel_.name);
    double sum = 0;
    if (row != nullptr && row->executed_calls) {
      for (const auto& executed : *row->executed_calls) {
        const bool is_same = executed.callee == call.callee && executed.line == call.line;
        sum += is_same ? static_cast<double>(executed.executions) : 0;
      }
    }
    return sum;
  }

  void add(ChangeRequest request, const std::optional<std::string>& file, OptionalCount line,
           const Promise& promise) {
    // A function whose file the line table does not tell is looked for in its kernel's unit.
    const auto& known_file = file ? file : code_.file;
    if (!known_file || (!line && request.kind == Change::Kind::direct)) {
      return;
    }
    request.function = without_signature(request.function);
    request.file = weakly_canonical(Path(*known_file));
    request.line = line ? original_line(splices_, request.file, *line) : 0;
    auto& known = requests_[request];
    known = {known.weight + promise.weight, known.share + promise.share,
             weakly_canonical(Path(code_.file.value_or(*known_file)))};
  }

  const Kernel& kernel_;
  const Code& code_;
  double share_;
  const AsBuilt& project_;
  std::vector<Splice> splices_;
  ChangeRequests& requests_;
};

} // namespace

ChangeRequests requests_for(const Trial& trial, const AsBuilt& project,
                            const KernelTraces* launched) {
  const auto size_of = [&](const Kernel& kernel) {
    if (launched == nullptr) {
      return kernel.code ? static_cast<double>(kernel.code->instructions) : 0;
    }
    return launched->contains(kernel.name) ? launched->at(kernel.name).total_ns : 0;
  };
  double total = 0;
  for (const auto& row : trial.build.kernels) {
    total += size_of(row.kernel);
  }
  // Many small kernels add up for the size of the code, but none of them for its speed.
  const auto matters = [&](const Kernel& kernel) {
    return size_of(kernel) > (launched != nullptr ? minor_share * total : 0);
  };
  std::vector<std::vector<Kernel>> kernels(trial.products.size());
  project.build_runner.in_parallel(kernels.size(), [&](std::size_t index) {
    const auto& file = trial.products[index]->step.output;
    if (std::ranges::any_of(kernels_in(project.build_runner, file, project.arch), matters)) {
      kernels[index] = kernels_in(project.build_runner, file, project.arch, Depth::inlining);
    }
  });
  ChangeRequests requests;
  for (const auto& of_product : kernels) {
    for (const auto& kernel : of_product) {
      if (!kernel.inlining || !matters(kernel)) {
        continue;
      }
      KernelRequests own(kernel, size_of(kernel) / total, trial, project, requests);
      own.add_noinline();
      own.add_inline();
      if (launched != nullptr) {
        own.add_direct();
        own.add_limits(*launched);
      }
    }
  }
  return requests;
}

} // namespace callcost
