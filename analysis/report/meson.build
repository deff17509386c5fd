report_sources = files(
  'counter_table.cpp',
  'csv.cpp',
  'document.cpp',
  'figure_columns.cpp',
  'formats.cpp',
  'kernel_cells.cpp',
  'markdown.cpp',
  'notice_list.cpp',
  'outputs.cpp',
  'page/cell_value.cpp',
  'page/drawing.cpp',
  'page/kernel_tables.cpp',
  'page/parts.cpp',
  'quantities.cpp',
  'short_names.cpp',
  'text.cpp',
)
json_sources += files('page/page_json.cpp')
