project_sources = files(
  'build_folders.cpp',
  'build_runner.cpp',
  'build_step.cpp',
  'build_system.cpp',
  'commands.cpp',
  'discovery.cpp',
  'edits.cpp',
  'machine_code.cpp',
  'memory_file.cpp',
  'modules.cpp',
  'overlay.cpp',
  'patch.cpp',
  'program_runner.cpp',
  'reconstruction.cpp',
  'recording.cpp',
  'replay_client.cpp',
  'rewriter.cpp',
  'targets.cpp',
  'trace.cpp',
)
json_sources += files('compile_database_json.cpp', 'recording_json.cpp')

# The libraries for other processes are embedded in the program, which has no folder of libraries.
preloaded_bytes = []
foreach name : ['overlay', 'recorder', 'swap']
  preloaded_bytes += custom_target(
    input: shared_library(
      f'callcost-@name@',
      f'@name@_library.cpp',
      dependencies: cpp.find_library('dl'),
      include_directories: include_directories('..'),
      gnu_symbol_visibility: 'hidden',
      # To load the system's C++ library would keep a program such as conda's Python from its own.
      cpp_args: '-U_GLIBCXX_ASSERTIONS',
      link_args: ['-nodefaultlibs', '-lc', '-lgcc'],
      override_options: ['cpp_eh=none', 'b_sanitize=none', 'b_coverage=false'],
    ),
    output: f'@name@_bytes.cpp',
    command: [python, '-B', files('../../setup/embed.py'), f'@name@_library_bytes', '@INPUT@'],
    capture: true,
  )
endforeach
