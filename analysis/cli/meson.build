# A library, so that each variant's Meson test runs the same code as `callcost run`.
running_dep = declare_dependency(
  link_with: static_library(
    'running',
    files(
      'console.cpp',
      'drawing.cpp',
      'meson_folder.cpp',
      'run/bench_options.cpp',
      'run/contests.cpp',
      'run/cpu_rows.cpp',
      'run/examine.cpp',
      'run/excerpts.cpp',
      'run/explanation.cpp',
      'run/knobs.cpp',
      'run/matrix.cpp',
      'run/supervisor.cpp',
      'run/variant_choice.cpp',
      'viewers.cpp',
    ),
    dependencies: analysis_dep,
    override_options: lightly_optimised,
  ),
  dependencies: analysis_dep,
)

cli_sources = files(
  'audit.cpp',
  'audit/discovery.cpp',
  'audit/edits/cmake.cpp',
  'audit/edits/dialect.cpp',
  'audit/edits/make.cpp',
  'audit/edits/meson.cpp',
  'audit/host_binary.cpp',
  'audit/links.cpp',
  'audit/lto.cpp',
  'audit/machine_code.cpp',
  'audit/move.cpp',
  'audit/original.cpp',
  'audit/platform.cpp',
  'audit/race.cpp',
  'audit/reconstruction.cpp',
  'audit/runner.cpp',
  'audit/study.cpp',
  'audit/tracer.cpp',
  'audit/whole_program.cpp',
  'audit/workshop.cpp',
  'binaries.cpp',
  'calibrate.cpp',
  'cluster/cluster_options.cpp',
  'cluster/identity.cpp',
  'cluster/job_array.cpp',
  'cluster/shard_files.cpp',
  'cluster/slurm.cpp',
  'commands.cpp',
  'completion.cpp',
  'cuobjdump.cpp',
  'diff.cpp',
  'host.cpp',
  'host/survey.cpp',
  'inputs.cpp',
  'inspect.cpp',
  'invocation.cpp',
  'kernel_options.cpp',
  'long_names.cpp',
  'merge.cpp',
  'new.cpp',
  'report.cpp',
  'run.cpp',
  'runtimes.cpp',
)

# The guests of `host` are child processes already, so the program schedules them itself.
# Apart from the other commands, to which a Budget is another thing than to the scheduler.
host_sweep = static_library(
  'host-sweep',
  files('../../harness/schedule/scheduler.cpp', 'host/guest_process.cpp', 'host/sweep.cpp'),
  include_directories: include_directories('../../harness'),
  dependencies: base_dep,
  override_options: lightly_optimised,
)

commands_dep = declare_dependency(
  link_with: [
    static_library('command-line', 'command_line.cpp', dependencies: running_dep, override_options: lightly_optimised),
    static_library('commands', cli_sources, dependencies: running_dep, link_with: host_sweep, override_options: lightly_optimised),
  ],
  dependencies: running_dep,
)
