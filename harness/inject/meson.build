# `audit` and `run --explain` build this, since it links to the CUPTI of the user's own toolkit.
project(
  'callcost-trace',
  'cpp',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release'],
)

headers = []
foreach folder : [get_option('cupti_headers'), get_option('toolkit_headers')]
  # As a system folder named again, it would hide the C library from the C++ one.
  headers += folder == '/usr/include' ? [] : ['-isystem', folder]
endforeach
library = get_option('cupti_library')

shared_module(
  'callcost-trace',
  ['driver_calls.cpp', 'injection.cpp'],
  cpp_args: headers,
  link_args: [library, '-Wl,-rpath,' + import('fs').parent(library)],
  dependencies: [dependency('threads'), meson.get_compiler('cpp').find_library('dl')],
  gnu_symbol_visibility: 'hidden',
)

shared_module(
  'callcost-counters',
  ['cupti_profiler.cpp', 'instruction_counts.cpp', 'range_counters.cpp'],
  # CUPTI's parameters are given by name, and the rest must be zero.
  cpp_args: [headers, '-Wno-missing-field-initializers'],
  link_args: [library, '-Wl,-rpath,' + import('fs').parent(library)],
  dependencies: meson.get_compiler('cpp').find_library('dl'),
  gnu_symbol_visibility: 'hidden',
)
