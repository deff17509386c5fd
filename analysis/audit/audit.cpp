#include "audit/audit.hpp"

#include "audit/document.hpp"
#include "audit/rebuild.hpp"
#include "audit/setup.hpp"
#include "report/text.hpp"

namespace callcost {
namespace {

// These two fill Audit::builds, and give each build's program, or an empty path.

std::vector<Path> read_both_binaries(AuditSetup& setup) {
  auto& audit = setup.audit;
  std::vector<Path> programs(setup.binaries.rbegin(), setup.binaries.rend());
  audit.builds = {{"against"}, {as_built}};
  for (std::size_t index = 0; index < programs.size(); ++index) {
    for (auto& kernel : kernels_in(setup.build_runner, programs[index], audit.arch)) {
      audit.builds[index].kernels.push_back({std::move(kernel)});
    }
  }
  return programs;
}

std::vector<Path> rebuild_each_way(AuditSetup& setup, const AuditSettings& settings) {
  const auto extent = setup.gpu ? BuildExtent::program : BuildExtent::objects;
  Rebuilder rebuilder(setup.build_runner, setup.target, settings, extent, setup.audit);
  std::vector<Path> programs{rebuilder.own().program()};
  rebuilder.project().count_calls = [&] {
    if (setup.timing && settings.replays() && !programs[0].empty()) {
      setup.timing->count_calls(programs[0], settings.seconds);
    }
  };
  for (auto& made : rebuilder.make(modified_builds(rebuilder.project()), extent)) {
    programs.push_back(made.program());
    setup.audit.builds.push_back(std::move(made.build));
  }
  setup.audit.compiler_seconds = setup.build_runner.seconds_spent();
  return programs;
}

const AuditedBuild* first_advised(const Audit& audit) {
  const auto advice = advise(audit);
  return advice.empty() || !advice[0].recommended ? nullptr
                                                  : find_named(audit.builds, advice[0].build);
}

} // namespace

ExitCode run_audit(const AuditSettings& settings, const ResultOutput& output) {
  AuditSetup setup(settings);
  auto& audit = setup.audit;
  const auto programs =
      audit.against ? read_both_binaries(setup) : rebuild_each_way(setup, settings);
  describe_kernels(audit, settings.block_size);
  if (setup.gpu && !audit.builds[0].is_usable()) {
    audit.warnings.emplace_back("The command was not run, since your own build does not link.");
  } else if (setup.timing) {
    output.checkpoint(to_text(audit));
    audit.device = setup.gpu;
    setup.timing->time_builds(audit, programs,
                              {settings.seconds, first_advised, settings.explains});
    make_paths_relative(audit);
  }
  audit.advice = audit.against ? std::vector<Advice>() : advise(audit);
  output.deliver(to_text(audit), render_text(audit_document(audit, settings.shows_all, false)));
  if (!settings.patch.empty() && !audit.interrupted) {
    write_patch(audit, setup.target, settings.patch);
  }
  // A build that does not compile is a finding, not a failure of the audit.
  const auto code = exit_code_of(audit.builds, audit.interrupted);
  return code == ExitCode::tool_failed ? ExitCode::done : code;
}

} // namespace callcost
