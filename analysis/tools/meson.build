tools_sources = files(
  'binaries.cpp',
  'cuobjdump.cpp',
  'cupti_libraries.cpp',
  'gpus.cpp',
  'harness_client.cpp',
  'long_names.cpp',
  'meson_folder.cpp',
  'runtimes.cpp',
)
