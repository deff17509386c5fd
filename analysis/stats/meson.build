stats_sources = files(
  'signed_rank.cpp',
  'strata.cpp',
  'ticks.cpp',
  'verdicts.cpp',
)
