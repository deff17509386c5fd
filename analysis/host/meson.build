host_sources = files(
  'document.cpp',
  'findings.cpp',
  'guest_process.cpp',
  'page.cpp',
  'sweep.cpp',
)
json_sources += files('result_json.cpp')
