program = executable('runtime-process', 'callees.cpp', 'runtime_process.cpp', dependencies: timing_loop_dep)
foreach row : ['inline', 'function-pointer', 'virtual', 'std-function', 'shared-library']
  alias_target(row, program, callee)
endforeach
