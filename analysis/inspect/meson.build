inspect_sources = files(
  'budget_file.cpp',
  'budget_gate.cpp',
  'diff.cpp',
  'diff_document.cpp',
  'diff_page.cpp',
  'gate.cpp',
  'gate_document.cpp',
  'inlining_document.cpp',
  'inputs.cpp',
  'inspection_document.cpp',
  'inspection_page.cpp',
  'inspection_table.cpp',
  'rules.cpp',
)
json_sources += files(
  'budget_json.cpp',
  'results_json.cpp',
  'sarif_json.cpp',
  'saved_inputs_json.cpp',
  'saved_kernels_json.cpp',
)
