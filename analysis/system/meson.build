system_sources = files(
  'files.cpp',
  'interrupt.cpp',
  'lto.cpp',
  'machine.cpp',
  'mapped_file.cpp',
  'process.cpp',
  'toolkit.cpp',
)
