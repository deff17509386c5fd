model_sources = files(
  # First: nlohmann remembers that a type had no JSON form, so a file must stand before those that
  # include its header. Otherwise the unity build does not compile.
  'job_json.cpp',
  'architecture.cpp',
  'json.cpp',
  'kernel.cpp',
  'names.cpp',
  'records_json.cpp',
)
