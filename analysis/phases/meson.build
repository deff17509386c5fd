phases_sources = files(
  'choice.cpp',
  'candidates.cpp',
  'document.cpp',
  'drivers.cpp',
  'findings.cpp',
  'page.cpp',
  'platform_devices.cpp',
  'sampling.cpp',
)
