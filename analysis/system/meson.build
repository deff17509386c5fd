system_sources = files(
  'compiler_setup.cpp',
  'environment.cpp',
  'files.cpp',
  'fingerprints.cpp',
  'interrupt.cpp',
  'lto.cpp',
  'machine.cpp',
  'mapped_file.cpp',
  'parallel.cpp',
  'process.cpp',
  'toolkit.cpp',
)
