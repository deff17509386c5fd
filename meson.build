project(
  'callcost',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=3',
    'buildtype=custom',
    'optimization=2',
    'debug=false',
    # Most compile time goes to the standard headers, and every new user waits for it.
    'unity=on',
    'unity_size=20',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
# Designated initialisers leave optional members out on purpose.
add_project_arguments('-Wshadow', '-Wconversion', '-Wno-missing-field-initializers', language: 'cpp')
# GCC 12 sees overlaps that are not there in std::string (its bug 105651).
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', language: 'cpp')
endif
# For code that mostly waits for other programs: it compiles in two thirds of the time.
lightly_optimised = get_option('optimization') == '2' ? ['optimization=1'] : []
is_wheel = get_option('wheel')

subdir('setup')
subdir('analysis')
subdir('harness')
subdir('variants/builder')
# The program carries the replay library, which is built from the harness's sources.
commands_dep = declare_dependency(dependencies: [commands_dep, replay_bytes_dep])

# Side by side, which is how the program finds the others.
callcost = executable(
  'callcost',
  'analysis/cli/main.cpp',
  dependencies: [commands_dep, measuring_dep],
  override_options: lightly_optimised,
  install: is_wheel,
)
harness = executable(
  'callcost-harness',
  harness_sources,
  dependencies: timing_dep,
  install: is_wheel,
)
builder = executable(
  'callcost-build',
  builder_sources,
  dependencies: read_dep,
  override_options: lightly_optimised,
  install: is_wheel,
)
alias_target('program', callcost, builder, harness)

if is_wheel
  # Whole folders, since commands read data and build sources from them on demand.
  foreach folder : ['analysis', 'harness', 'results', 'setup', 'templates', 'variants']
    install_subdir(folder, install_dir: python.get_install_dir() / 'callcost')
  endforeach
  # meson-python takes the data folder for the prefix itself.
  install_data('setup/callcost.bash', install_dir: get_option('datadir') / 'share/bash-completion/completions')
  subdir_done()
endif

if get_option('tests')
  arch = get_option('arch')
  if arch == ''
    query = find_program(cuda_bin / '__nvcc_device_query', required: false)
    found = query.found() ? run_command(query, check: false).stdout().strip() : ''
    arch = 'sm_' + (found == '' ? '90' : found.split(',')[0])
  endif
  generator_arguments = [
    ['--experiment', meson.project_source_root() / 'variants/geodetic/experiment.toml'],
    ['--arch', arch],
    ['--nvcc', 'default', nvcc.full_path()],
  ]
  subdir('variants/rules')
  subdir('tests')
  summary({'architecture': arch, 'GeographicLib': geographic_dep.found()}, section: 'Tests', bool_yn: true)
endif

summary({'nvcc': nvcc, 'cuobjdump': cuobjdump, 'nvdisasm': nvdisasm, 'python': python}, section: 'Tools')
