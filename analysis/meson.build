installation = configuration_data()
foreach name, value : {
  'VERSION': meson.project_version(),
  'SOURCE_ROOT': meson.project_source_root(),
  'NVCC': nvcc.full_path(),
  'CUOBJDUMP': cuobjdump.full_path(),
  'NVDISASM': nvdisasm.full_path(),
  'PYTHON': python.full_path(),
  'MESON': meson_program.full_path(),
  'NINJA': ninja.full_path(),
}
  installation.set_quoted('CALLCOST_' + name, value)
endforeach
configure_file(output: 'installation_paths.hpp', configuration: installation)

layer_deps = [libraries_dep, declare_dependency(include_directories: include_directories('.'))]

# The JSON forms depend on their order of declaration, and readers and renderers reuse local names.
apart = ['unity=off']

subdir('model')
subdir('system')
subdir('stats')
base_dep = declare_dependency(
  link_with: static_library('base', model_sources, system_sources, stats_sources, dependencies: layer_deps, override_options: apart),
  dependencies: layer_deps,
)

subdir('read')
subdir('explain')
subdir('report')
analysis_dep = declare_dependency(
  link_with: [
    static_library('page', page_sources, dependencies: base_dep, override_options: ['optimization=1']),
    static_library('report', report_sources, dependencies: base_dep, override_options: apart),
    static_library('explain', explain_sources, dependencies: [base_dep, cuda_headers_dep]),
    static_library('read', read_sources, dependencies: base_dep, override_options: apart),
  ],
  link_args: demangler_link_args,
  dependencies: base_dep,
)

subdir('cli')
