# Two tests for each variant, both named after it: one in the suite `static`, one in `gpu`.
variant_test = executable('variant-test', 'variant_test.cpp', dependencies: [commands_dep, schedule_dep], override_options: ['optimization=0'])

# A workload has host code for each value of its parameters.
host_code = {}
foreach name, target : built
  if name.contains('_host')
    workload = name.split('/')[0]
    host_code += {workload: host_code.get(workload, []) + [target]}
  endif
endforeach

foreach name, target : built
  if name.contains('_host') or name.startswith('_instrument')
    continue
  endif
  needs = [target, host_code.get(name.split('/')[0], [])]
  arguments = [meson.project_build_root(), name]
  test(name, variant_test, args: ['static', arguments], depends: needs, suite: 'static')
  test(
    name,
    variant_test,
    args: ['gpu', arguments],
    depends: [needs, harness, built['_instrument/' + arch]],
    suite: 'gpu',
    # It may wait for the lock that the other GPU suites hold.
    timeout: 1800,
  )
endforeach
