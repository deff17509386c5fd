cli_suites = [
  'audit_builds',
  'audit_cmake',
  'audit_files',
  'completion',
  'diff',
  'environment',
  'experiment_errors',
  'gate_evidence',
  'gates',
  'generator',
  'host',
  'includes',
  'inspect_binaries',
  'inspect_logs',
  'matrix',
  'names',
  'notices',
  'on_cpu',
  'outputs',
  'phases',
  'repeat',
  'report',
  'rewriting',
  'runtimes',
  'set_up',
  'shards',
  'signals',
  'slurm',
  'supervision',
  'tutorial',
  'usage',
  'wheel',
]
# These start first, so that no core waits at the end for one of them.
longest_suites = ['audit_builds', 'audit_cmake', 'wheel']

cli_environment = {
  'CALLCOST': callcost.full_path(),
  'NVCC': nvcc.full_path(),
  'CUOBJDUMP': cuobjdump.full_path(),
  'NVDISASM': nvdisasm.full_path(),
  'MESON': meson_program.full_path(),
  'NINJA': ninja.full_path(),
  'PYTHONDONTWRITEBYTECODE': '1',
}
foreach suite : cli_suites
  test(
    suite,
    python,
    args: files(f'test_@suite@.py'),
    depends: [callcost, harness, builder, rendered],
    env: cli_environment,
    suite: 'cli',
    priority: suite in longest_suites ? 2 : 1,
    timeout: 600,
  )
endforeach

# Debian's Selenium, which goes with its Chromium, is for Debian's Python.
system_python = find_program('/usr/bin/python3', required: false)
test(
  'page',
  system_python.found() ? system_python : python,
  args: files('test_page.py'),
  depends: [callcost, builder],
  env: cli_environment,
  suite: 'cli',
  timeout: 600,
)

# First, since they are the longest. The GPU's lock keeps other tests out of their timings.
foreach suite : ['audit_on_gpu', 'host_on_gpu', 'on_gpu', 'phases_on_gpu']
  test(
    suite,
    python,
    args: files(f'test_@suite@.py'),
    depends: [callcost, harness, builder, tracer],
    env: cli_environment,
    suite: 'gpu',
    priority: 3,
    timeout: 600,
  )
endforeach
