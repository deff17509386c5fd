assert(
  cpp.has_header('doctest/doctest.h', dependencies: unpacked_dep),
  'doctest is missing. Install it with: sudo apt-get install doctest-dev',
)

# `audit` builds its tracer on demand. Here it meets this build's warnings.
tracer = []
counters = []
if cpp.has_header('cupti.h', dependencies: cuda_headers_dep)
  tracer = static_library('tracer', ['../harness/inject/driver_calls.cpp', '../harness/inject/injection.cpp'], dependencies: cuda_headers_dep)
  counters = static_library(
    'counters',
    ['../harness/inject/cupti_profiler.cpp', '../harness/inject/instruction_counts.cpp', '../harness/inject/range_counters.cpp'],
    dependencies: cuda_headers_dep,
  )
endif

executable(
  'replay-trials',
  '../benchmarks/replay_trials.cpp',
  dependencies: [commands_dep, schedule_dep],
  override_options: ['optimization=0'],
)

subdir('unit')
subdir('cli')
subdir('variants')
