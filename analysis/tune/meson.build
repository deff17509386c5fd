tune_sources = files(
  'document.cpp',
  'goals.cpp',
  'page.cpp',
  'proposer.cpp',
  'requests.cpp',
  'search.cpp',
  'sources.cpp',
  'splices.cpp',
  'trial_builds.cpp',
  'trial_timer.cpp',
  'tune.cpp',
  'winner.cpp',
)
