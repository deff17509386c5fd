cubin = custom_target(
  input: 'kernels.cu',
  output: 'kernels.cubin',
  command: [get_option('nvcc'), '-cubin', '-arch=' + get_option('arch'), '-o', '@OUTPUT@', '@INPUT@'],
)
# As a system folder named again, /usr/include would hide the C library from the C++ one.
headers = get_option('toolkit_include') == '/usr/include' ? [] : ['-isystem', get_option('toolkit_include')]
program = executable('runtime-process', 'runtime_process.cpp', cpp_args: headers, dependencies: timing_loop_dep)
foreach row : ['cuda-launch', 'cuda-queued', 'cuda-graph']
  alias_target(row, program, cubin)
endforeach
