cubin = custom_target(
  input: 'kernels.cu',
  output: 'kernels.cubin',
  command: [get_option('nvcc'), '-cubin', '-arch=' + get_option('arch'), '-o', '@OUTPUT@', '@INPUT@'],
)
guest = executable('guest', 'guest.cpp', cpp_args: ['-idirafter', get_option('toolkit_include')], dependencies: referee_dep)
foreach row : ['cuda-launch', 'cuda-queued', 'cuda-graph']
  alias_target(row, guest, cubin)
endforeach
