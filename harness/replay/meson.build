# A user's program has libraries of its own, perhaps another fmt or an older C++ library. So this
# one shows a single symbol, and brings its C++ library along where the compiler has a static one.
replay_link_args = [
  '-s',
  '-Wl,--gc-sections',
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  cpp.get_supported_link_arguments('-static-libstdc++'),
]

replay_library = shared_library(
  'callcost-replay',
  files(
    'build_launcher.cpp',
    'chunks.cpp',
    'memory_map.cpp',
    'observer.cpp',
    'program_launch.cpp',
    'program_state.cpp',
    'saved_memory.cpp',
    'stop.cpp',
  ),
  dependencies: timing_dep,
  link_args: replay_link_args,
  link_depends: 'exports.map',
  override_options: lightly_optimised + ['b_sanitize=none'],
)

replay_bytes_dep = declare_dependency(
  link_with: static_library(
    'replay-bytes',
    custom_target(
      input: replay_library,
      output: 'replay_bytes.cpp',
      command: [python, '-B', files('../../setup/embed.py'), 'replay_library_bytes', '@INPUT@'],
      capture: true,
    ),
  ),
)
