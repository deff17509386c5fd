# The project that `callcost host` configures: one runtime process for each boundary.
project(
  'callcost-hosts',
  'cpp',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=custom', 'optimization=2', 'debug=false'],
)

fs = import('fs')
# Link-time optimisation would inline the callees. Alignment makes equal loops equally fast.
add_project_arguments('-fno-lto', '-falign-functions=64', '-falign-loops=64', '-Wshadow', '-Wconversion', language: 'cpp')

found = {}
foreach entry : get_option('found')
  key = entry.split('=')[0]
  found += {key: entry.replace(key + '=', '')}
endforeach

here = include_directories('.')
callee = shared_library('callee', 'callee/exported.cpp', include_directories: here)
timing_loop = shared_library(
  'timing_loop',
  'callee/plain.cpp',
  'timing_loop/timing_loop.cpp',
  include_directories: here,
  dependencies: meson.get_compiler('cpp').find_library('dl'),
)
timing_loop_dep = declare_dependency(link_with: timing_loop, include_directories: here)

# Each folder gives its rows an alias target of their name, which builds all that they need.
foreach folder : get_option('folders')
  subdir(folder)
endforeach
