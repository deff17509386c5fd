assert(
  cpp.has_header('doctest/doctest.h', dependencies: unpacked_dep),
  'doctest is missing. Install it with: sudo apt-get install doctest-dev',
)

# `audit` builds its tracer on demand. Here it meets this build's warnings.
tracer = []
if cpp.has_header('cupti.h', dependencies: cuda_headers_dep)
  tracer = static_library('tracer', '../harness/inject/injection.cpp', dependencies: cuda_headers_dep)
endif

subdir('unit')
subdir('cli')
subdir('variants')
