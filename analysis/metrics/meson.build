metrics_sources = files(
  'figures.cpp',
  'notices.cpp',
  'occupancy.cpp',
  'selection.cpp',
  'sorting.cpp',
)
json_sources += files('kernel_json.cpp')
