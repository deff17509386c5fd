if 'opencl.header' in found
  alias_target(
    'opencl',
    executable(
      'runtime-process',
      'runtime_process.cpp',
      # Last, since it is often the system's own folder, whose place the C++ headers rely on.
      cpp_args: ['-idirafter', found['opencl.home'] / 'include'],
      link_args: found['opencl.library'],
      # The system may put another loader first, as the CUDA toolkit does, and tell only that one
      # of NVIDIA's driver.
      build_rpath: found['opencl.home'] == '/usr' ? '' : fs.parent(found['opencl.library']),
      dependencies: timing_loop_dep,
    ),
  )
endif
