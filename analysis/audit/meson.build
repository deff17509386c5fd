audit_sources = files(
  'advice.cpp',
  'agreement.cpp',
  'builds/lifting.cpp',
  'builds/lto.cpp',
  'builds/move.cpp',
  'builds/source_items.cpp',
  'builds/whole_program.cpp',
  'document.cpp',
  'kernel_sections.cpp',
  'original.cpp',
  'page.cpp',
  'architecture.cpp',
  'program_timer.cpp',
  'rebuild.cpp',
)
json_sources += files('result_json.cpp')
