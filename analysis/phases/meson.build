phases_sources = files(
  'candidates.cpp',
  'document.cpp',
  'findings.cpp',
  'platforms.cpp',
  'sampling.cpp',
)
json_sources += files('result_json.cpp')
# Apart, since these loop over millions of elements and must be fully optimised.
workload_check_sources = files('workload_check.cpp', '../../variants/geodetic/black_scholes/reference.cpp')
