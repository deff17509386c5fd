host_sources = files(
  'document.cpp',
  'findings.cpp',
  'sampling.cpp',
)
json_sources += files('result_json.cpp')
