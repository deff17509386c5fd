stats_sources = files(
  'balanced_order.cpp',
  'comparison.cpp',
  'signed_rank.cpp',
  'ticks.cpp',
)
