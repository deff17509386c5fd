# Finds the toolkit and the libraries, on the system or where the launchers put them.
tools = meson.project_source_root() / '.tools'

if is_wheel
  # pip gives no other chance to set up, so this does what a launcher would.
  python = import('python').find_installation(pure: true)
  prepared = run_command(python, '-B', files('prepare_wheel.py'), check: false)
  assert(prepared.returncode() == 0, prepared.stderr())
  nvcc = find_program(get_option('nvcc') == 'nvcc' ? prepared.stdout().strip() : get_option('nvcc'))
else
  nvcc = find_program(get_option('nvcc'), required: false)
  if not nvcc.found()
    nvcc = find_program('nvcc', dirs: ['/usr/local/cuda/bin', tools / 'cuda/bin'])
  endif
endif

# The nvcc on PATH is often a wrapper script, so ask it where its toolkit is.
cuda_includes = []
foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr().split('\n')
  if line.startswith('#$ _HERE_=')
    cuda_bin = line.substring(10)
  elif line.startswith('#$ INCLUDES="-I')
    cuda_includes += ['-isystem', line.split('"')[1].substring(2)]
  endif
endforeach
cuda_headers_dep = declare_dependency(compile_args: cuda_includes)

# A checkout's programs know these paths. A wheel's know none, and ask locate.py.
known_paths = {'SOURCE_ROOT': '', 'NVCC': '', 'CUOBJDUMP': '', 'NVDISASM': '', 'PYTHON': '', 'MESON': '', 'NINJA': ''}
if not is_wheel
  cuobjdump = find_program(get_option('cuobjdump'), dirs: [cuda_bin, tools / 'cuda/bin'])
  nvdisasm = find_program(get_option('nvdisasm'), dirs: [cuda_bin, tools / 'cuda/bin'])
  meson_program = find_program(get_option('meson'), dirs: tools / 'python/bin')
  ninja = find_program(get_option('ninja'), dirs: tools / 'python/bin')
  python = find_program(get_option('python'))
  if run_command(python, '-c', 'import jinja2, tomllib', check: false).returncode() != 0
    python = find_program(tools / 'python/bin/python', required: false)
    assert(python.found(), 'Python 3.11 or newer with Jinja2 is needed. Install it with: pip install jinja2')
  endif
  known_paths += {
    'SOURCE_ROOT': meson.project_source_root(),
    'NVCC': nvcc.full_path(),
    'CUOBJDUMP': cuobjdump.full_path(),
    'NVDISASM': nvdisasm.full_path(),
    'PYTHON': python.full_path(),
    'MESON': meson_program.full_path(),
    'NINJA': ninja.full_path(),
  }
endif

unpacked_includes = []
unpacked_libraries = []
if fs.is_dir(tools / 'root/usr/include')
  # Relative, since the headers' assertions put their own paths into the program.
  unpacked_includes = include_directories('../.tools/root/usr/include', is_system: true)
  multiarch = run_command(cpp.cmd_array(), '-print-multiarch', check: true).stdout().strip()
  unpacked_libraries = [tools / 'root/usr/lib' / multiarch]
endif
unpacked_dep = declare_dependency(include_directories: unpacked_includes)

foreach header, package : {
  'fmt/core.h': 'libfmt-dev',
  'CLI/CLI.hpp': 'libcli11-dev',
  'nlohmann/json.hpp': 'nlohmann-json3-dev',
}
  assert(
    cpp.has_header(header, dependencies: unpacked_dep),
    f'@header@ is missing. Install it with: sudo apt-get install @package@',
  )
endforeach

libraries_dep = declare_dependency(
  # GCC 13 sees overruns that are not there in fmt 9.
  link_with: static_library('fmt', 'fmt_library.cpp', dependencies: unpacked_dep, cpp_args: '-w'),
  dependencies: [unpacked_dep, cpp.find_library('dl'), dependency('threads')],
)
