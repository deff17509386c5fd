harness_deps = [base_dep, declare_dependency(include_directories: include_directories('.'))]

schedule_dep = declare_dependency(
  link_with: static_library('schedule', 'schedule/scheduler.cpp', dependencies: harness_deps),
  dependencies: harness_deps,
)

# What needs no GPU is a library, which `phases` and the unit tests use too.
measuring_dep = declare_dependency(
  link_with: static_library(
    'measuring',
    files(
      'cuda/counters.cpp',
      'cuda/health.cpp',
      'verify/host_data.cpp',
      'verify/judge.cpp',
      'verify/launch_plan.cpp',
      'verify/numbers.cpp',
      'verify/sizes.cpp',
    ),
    dependencies: harness_deps,
  ),
  dependencies: schedule_dep,
)

# What the harness shares with the replay library.
timing_dep = declare_dependency(
  link_with: static_library(
    'timing',
    files(
      'cuda/driver.cpp',
      'cuda/event_timer.cpp',
      'cuda/gpu.cpp',
      'cuda/kernel_bench.cpp',
      'events.cpp',
      'trial.cpp',
    ),
    dependencies: [harness_deps, cuda_headers_dep],
  ),
  dependencies: [measuring_dep, cuda_headers_dep],
)

harness_sources = files(
  'comparison_group.cpp',
  'verify/verifier.cpp',
  'cpu/cpu_launcher.cpp',
  'cpu/cpu_target.cpp',
  'cpu/watchdog.cpp',
  'cuda/buffers.cpp',
  'cuda/gpu_target.cpp',
  'cuda/launcher.cpp',
  'main.cpp',
)

subdir('replay')
