stats_sources = files(
  'balanced_order.cpp',
  'signed_rank.cpp',
  'ticks.cpp',
  'verdicts.cpp',
)
