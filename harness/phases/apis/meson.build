# The programs that `callcost phases` builds when it needs them, one for each API.
project(
  'callcost-phases',
  'cpp',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

fs = import('fs')
nvcc = find_program(get_option('nvcc'))

found = {}
foreach entry : get_option('found')
  key = entry.split('=')[0]
  found += {key: entry.replace(key + '=', '')}
endforeach
foreach api : ['opencl', 'vulkan']
  if api + '.home' in found
    # The system may put another loader before /usr's, as the CUDA toolkit does, and set it up.
    library = found[api + '.library']
    rpath = found[api + '.home'] == '/usr' ? [] : ['-Wl,-rpath,' + fs.parent(library)]
    set_variable(
      api + '_dep',
      declare_dependency(
        # Searched last, since it is often the system's own folder, whose place the C++ headers rely on.
        compile_args: ['-idirafter', found[api + '.home'] / 'include'],
        link_args: [library, rpath],
      ),
    )
  endif
endforeach

runner = static_library('runner', 'program.cpp')

# PoCL and lavapipe compile for the processor that they find, so the other CPU rows do too. Its name is
# in the command only so that a build folder that two machines share is built again.
native = ['-march=native', '-fno-math-errno', '-fno-trapping-math']
native += ['-DPROCESSOR=' + get_option('processor').underscorify()]

executable('plain', 'plain.cpp', cpp_args: native, link_with: runner)

# Thrust on OpenMP goes through nvcc as well, which knows where its toolkit keeps the headers.
# With __NVCC__ defined, they would take the host compiler for nvcc.
for_gpu = ['-arch=' + get_option('arch')]
# The nvcc of some wheels looks for the runtime library in a folder that they lack.
libraries = get_option('toolkit_libraries') == '' ? [] : ['-L' + get_option('toolkit_libraries')]
for_openmp = ['-x', 'c++', '-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP']
through_nvcc = {
  'cuda': ['cuda.cu', for_gpu, []],
  'thrust-cuda': ['thrust.cu', for_gpu, []],
  'thrust-openmp': [
    'thrust.cu',
    [for_openmp, '-Xcompiler', ','.join(native + ['-fopenmp', '-U__NVCC__'])],
    ['-cudart=none', '-Xcompiler', '-fopenmp'],
  ],
}
foreach name, recipe : through_nvcc
  object = custom_target(
    input: recipe[0],
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, '-std=c++17', '-O3', recipe[1], '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  custom_target(
    input: [object, runner],
    output: name,
    command: [nvcc, '--no-device-link', libraries, recipe[2], '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

if 'opencl.home' in found
  kernels = declare_dependency(sources: [fs.copyfile('arithmetic.hpp'), fs.copyfile('opencl/kernels.cl')])
  executable('opencl', 'opencl/opencl.cpp', dependencies: [opencl_dep, kernels], link_with: runner)
endif

if 'vulkan.home' in found and 'glslang.program' in found
  glslang = find_program(found['glslang.program'])
  shaders = []
  foreach kernel : ['geodetic', 'black_scholes']
    shaders += custom_target(
      input: 'vulkan/shaders.hlsl',
      output: kernel + '.spv',
      depend_files: 'arithmetic.hpp',
      command: [glslang, '-V', '-D', '-S', 'comp', '-e', kernel, '--quiet', '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  executable('vulkan', 'vulkan/device.cpp', 'vulkan/vulkan.cpp', shaders, dependencies: vulkan_dep, link_with: runner)
endif
