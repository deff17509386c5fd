if 'opencl.header' in found
  alias_target(
    'opencl',
    executable(
      'guest',
      'guest.cpp',
      # Last, since it is often the system's own folder, whose place the C++ headers rely on.
      cpp_args: ['-idirafter', found['opencl.home'] / 'include'],
      link_args: found['opencl.library'],
      build_rpath: fs.parent(found['opencl.library']),
      dependencies: session_dep,
    ),
  )
endif
