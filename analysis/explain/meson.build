explain_sources = files(
  'alignment.cpp',
  'controls.cpp',
  'dealing.cpp',
  'findings.cpp',
  'headline.cpp',
  'kept_calls.cpp',
  'merging.cpp',
  'remedies.cpp',
  'signature.cpp',
  'trials.cpp',
)
