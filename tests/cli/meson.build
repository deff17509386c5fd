cli_suites = [
  'audit_builds',
  'audit_cmake',
  'audit_files',
  'audit_inputs',
  'audit_meaning',
  'audit_patches',
  'completion',
  'contributing',
  'diff',
  'drivers',
  'environment',
  'experiment_errors',
  'explain',
  'gate_evidence',
  'gates',
  'generator',
  'host',
  'includes',
  'inspect_binaries',
  'inspect_inlined',
  'inspect_logs',
  'kernel_data',
  'matrix',
  'names',
  'notices',
  'on_cpu',
  'outputs',
  'phases',
  'record',
  'repeat',
  'replay',
  'report',
  'rewriter',
  'rewriting',
  'runtimes',
  'set_up',
  'shards',
  'signals',
  'slurm',
  'summary',
  'supervision',
  'toolkits',
  'tune',
  'tune_patches',
  'tutorial',
  'usage',
  'wheel',
]
# These start first, so that no core waits at the end for one of them.
longest_suites = ['audit_builds', 'audit_meaning', 'audit_patches', 'explain', 'repeat', 'rewriting', 'tune', 'wheel']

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
gpu_suites = {}
foreach suite : ['audit_on_gpu', 'explain_on_gpu', 'host_on_gpu', 'on_gpu', 'tune_on_gpu']
  gpu_suites += {suite: files(f'test_@suite@.py')}
endforeach
# One for each API, so that the summary names an API that was skipped.
foreach api : ['cuda', 'thrust', 'opencl', 'vulkan']
  gpu_suites += {f'phases_on_gpu/@api@': [files('test_phases_on_gpu.py'), '-k', f'test_@api@_']}
endforeach
foreach part : ['Faithful', 'Unfaithful', 'FromPython']
  gpu_suites += {f'replay_on_gpu/@part@': [files('test_replay_on_gpu.py'), part]}
endforeach
foreach suite, arguments : gpu_suites
  test(
    suite,
    python,
    args: arguments,
    depends: [callcost, harness, builder, tracer, counters],
    env: cli_environment,
    suite: 'gpu',
    priority: 3,
    # Each may wait for all the others.
    timeout: 1800,
  )
endforeach
