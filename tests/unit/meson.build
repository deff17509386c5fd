unit_suites = [
  'advice',
  'cell_value',
  'code',
  'counters',
  'examples',
  'explanation',
  'gate_property',
  'health',
  'host',
  'judge',
  'log',
  'log_property',
  'nvcc_options',
  'occupancy',
  'phases',
  'project_text',
  'replay',
  'schedule',
  'shards',
  'sizes',
  'statistics',
  'symbol',
  'system',
  'text',
  'ticks',
]

doctest_main = static_library('doctest-main', 'main.cpp', dependencies: unpacked_dep, override_options: ['optimization=0'])

fake_nvml = shared_module('fake-nvml', 'fake_nvml.cpp')
fake_counters = shared_module('fake-counters', 'fake_counters.cpp', include_directories: include_directories('../../harness'))

unit_sources = []
foreach suite : unit_suites
  unit_sources += files(suite + '_test.cpp')
endforeach

# Unoptimised, since the tests take far longer to compile than to run.
unit_tests = executable(
  'unit-tests',
  unit_sources,
  '../../harness/replay/program_state.cpp',
  link_with: doctest_main,
  cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures'), '-DFAKE_NVML="@0@"'.format(fake_nvml.full_path()), '-DFAKE_COUNTERS="@0@"'.format(fake_counters.full_path())],
  dependencies: [commands_dep, measuring_dep],
  override_options: ['optimization=0'],
)
foreach suite : unit_suites
  test(suite, unit_tests, args: [f'--source-file=*/@suite@_test.cpp'], depends: [fake_nvml, fake_counters], suite: 'unit', timeout: 120)
endforeach

geographic_dep = cpp.find_library('GeographicLib', dirs: unpacked_libraries, required: false)
has_geographic = geographic_dep.found() and cpp.has_header('GeographicLib/Geocentric.hpp', dependencies: unpacked_dep)
test(
  'reference',
  executable(
    'reference-test',
    'reference_test.cpp',
    link_with: doctest_main,
    cpp_args: '-DHAS_GEOGRAPHICLIB=@0@'.format(has_geographic.to_int()),
    include_directories: include_directories('../../variants/geodetic'),
    dependencies: [unpacked_dep, geographic_dep],
  ),
  suite: 'unit',
)
