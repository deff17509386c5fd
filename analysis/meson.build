installation = configuration_data()
foreach name, path : known_paths
  installation.set_quoted('CALLCOST_' + name, path)
endforeach
configure_file(output: 'installation_paths.hpp', configuration: installation)
configure_file(output: 'version.hpp', configuration: {'CALLCOST_VERSION': '"@0@"'.format(meson.project_version())})

layer_deps = [libraries_dep, declare_dependency(include_directories: include_directories('.'))]

subdir('model')
subdir('system')
subdir('stats')
base_dep = declare_dependency(
  link_with: [
    static_library('model', model_sources, dependencies: layer_deps),
    static_library('system', system_sources, stats_sources, dependencies: layer_deps),
    # Apart, since it is all that differs between the build of a checkout and that of a wheel.
    static_library('installation', 'system/installation.cpp', dependencies: layer_deps),
  ],
  dependencies: layer_deps,
)

subdir('read')
subdir('explain')
subdir('report')
analysis_dep = declare_dependency(
  link_with: [
    static_library('page', page_sources, dependencies: base_dep, override_options: lightly_optimised),
    static_library('report', report_sources, dependencies: base_dep),
    static_library('explain', explain_sources, dependencies: [base_dep, cuda_headers_dep]),
    static_library('read', read_sources, dependencies: base_dep),
  ],
  link_args: demangler_link_args,
  dependencies: base_dep,
)
