host_sources = files(
  'document.cpp',
  'findings.cpp',
  'runtime_process.cpp',
  'page.cpp',
  'sweep.cpp',
)
json_sources += files('result_json.cpp')
