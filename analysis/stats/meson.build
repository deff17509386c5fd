stats_sources = files(
  'signed_rank.cpp',
  'ticks.cpp',
  'verdicts.cpp',
)
