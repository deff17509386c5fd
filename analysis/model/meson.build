model_sources = files(
  'architecture.cpp',
  'audit_json.cpp',
  'calibration_json.cpp',
  'host_json.cpp',
  'job_json.cpp',
  'json.cpp',
  'kernel_json.cpp',
  'names.cpp',
  'phases_json.cpp',
  'run_result.cpp',
  'run_result_json.cpp',
  'timing_json.cpp',
)
