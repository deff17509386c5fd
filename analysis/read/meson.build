read_sources = files(
  'build_text.cpp',
  'call_marks.cpp',
  'code.cpp',
  'code_hash.cpp',
  'content.cpp',
  'cpu_listing.cpp',
  'cubin.cpp',
  'cubin_kernels.cpp',
  'listing.cpp',
  'log.cpp',
  'log_callees.cpp',
  'log_lines.cpp',
  'log_links.cpp',
  'log_notices.cpp',
  'log_records.cpp',
  'log_signs.cpp',
  'log_terms.cpp',
  'operands.cpp',
  'ptxas_job.cpp',
  'reach.cpp',
  'spill_marks.cpp',
  'stack_depth.cpp',
  'stack_screen.cpp',
  'stack_use.cpp',
  'symbol.cpp',
  'unit_text.cpp',
)

# The demangler's callback form is only in the static part of the C++ runtime. The shared part
# stands first, so that nothing else is taken from the static one.
demangler_link_args = ['-lstdc++', '-lsupc++']
