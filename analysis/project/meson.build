project_sources = files(
  'build_runner.cpp',
  'build_step.cpp',
  'discovery.cpp',
  'edits.cpp',
  'machine_code.cpp',
  'overlay.cpp',
  'program_runner.cpp',
  'reconstruction.cpp',
)
json_sources += files('compile_database_json.cpp')

# The overlay library is embedded in the program, which has no folder of libraries.
overlay_library = shared_library(
  'callcost-overlay',
  'overlay_library.cpp',
  dependencies: cpp.find_library('dl'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['cpp_eh=none', 'b_sanitize=none', 'b_coverage=false'],
)
overlay_bytes = custom_target(
  input: overlay_library,
  output: 'overlay_bytes.cpp',
  command: [python, '-B', files('../../setup/embed.py'), 'overlay_library_bytes', '@INPUT@'],
  capture: true,
)
