system_sources = files(
  'environment.cpp',
  'files.cpp',
  'interrupt.cpp',
  'lto.cpp',
  'machine.cpp',
  'mapped_file.cpp',
  'parallel.cpp',
  'process.cpp',
  'toolkit.cpp',
)
