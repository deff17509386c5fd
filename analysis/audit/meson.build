audit_sources = files(
  'advice.cpp',
  'architecture.cpp',
  'audit.cpp',
  'builds/lto.cpp',
  'builds/move.cpp',
  'builds/no_rdc.cpp',
  'builds/rewriter.cpp',
  'builds/unity.cpp',
  'code_changes.cpp',
  'document.cpp',
  'meaning.cpp',
  'original.cpp',
  'page.cpp',
  'patch_file.cpp',
  'program_timer.cpp',
  'rebuild.cpp',
)
json_sources += files('result_json.cpp')
