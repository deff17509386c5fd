# A library, so that each variant's Meson test runs the same code as `callcost run`.
running_dep = declare_dependency(
  link_with: static_library(
    'running',
    files(
      'console.cpp',
      'meson_folder.cpp',
      'run/bench_options.cpp',
      'run/contests.cpp',
      'run/examine.cpp',
      'run/explanation.cpp',
      'run/knobs.cpp',
      'run/matrix.cpp',
      'run/supervisor.cpp',
      'run/variant_choice.cpp',
      'viewers.cpp',
    ),
    dependencies: analysis_dep,
  ),
  dependencies: analysis_dep,
)

cli_sources = files(
  'audit.cpp',
  'audit/build_edits.cpp',
  'audit/discovery.cpp',
  'audit/lto.cpp',
  'audit/machine_code.cpp',
  'audit/move.cpp',
  'audit/original.cpp',
  'audit/platform.cpp',
  'audit/race.cpp',
  'audit/reconstruction.cpp',
  'audit/runner.cpp',
  'audit/study.cpp',
  'audit/whole_program.cpp',
  'audit/workshop.cpp',
  'binaries.cpp',
  'calibrate.cpp',
  'commands.cpp',
  'cuobjdump.cpp',
  'diff.cpp',
  'host/survey.cpp',
  'inputs.cpp',
  'inspect.cpp',
  'invocation.cpp',
  'kernel_options.cpp',
  'long_names.cpp',
  'new.cpp',
  'report.cpp',
  'run.cpp',
  'runtimes.cpp',
)

commands_dep = declare_dependency(
  link_with: static_library('commands', cli_sources, dependencies: running_dep),
  dependencies: running_dep,
)
