cubin = custom_target(
  input: 'kernels.cu',
  output: 'kernels.cubin',
  command: [get_option('nvcc'), '-cubin', '-arch=' + get_option('arch'), '-o', '@OUTPUT@', '@INPUT@'],
)
program = executable('runtime-process', 'runtime_process.cpp', cpp_args: ['-idirafter', get_option('toolkit_include')], dependencies: timing_loop_dep)
foreach row : ['cuda-launch', 'cuda-queued', 'cuda-graph']
  alias_target(row, program, cubin)
endforeach
