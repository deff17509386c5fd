installation = configuration_data()
foreach name, path : known_paths
  installation.set_quoted('CALLCOST_' + name, path)
endforeach
configure_file(output: 'installation_paths.hpp', configuration: installation)
configure_file(output: 'version.hpp', configuration: {'CALLCOST_VERSION': '"@0@"'.format(meson.project_version())})

layer_deps = [libraries_dep, declare_dependency(include_directories: include_directories('.'))]

# Each folder lists its sources. Those that include nlohmann/json.hpp go into json_sources and are
# compiled together, since that header costs seconds in each unit.
json_sources = []
foreach folder : [
  'model',
  'system',
  'stats',
  'read',
  'metrics',
  'report',
  'tools',
  'project',
  'experiment',
  'inspect',
  'audit',
  'tune',
  'host',
  'phases',
  'cli',
]
  subdir(folder)
endforeach

# What the harness shares with the program.
base_dep = declare_dependency(
  link_with: [
    static_library('model', model_sources, dependencies: layer_deps),
    static_library('system', system_sources, stats_sources, dependencies: layer_deps),
    # Apart, since it is all that differs between the build of a checkout and that of a wheel.
    static_library('installation', 'system/installation.cpp', dependencies: layer_deps),
  ],
  dependencies: layer_deps,
)

read_dep = declare_dependency(
  link_with: static_library('read', read_sources, dependencies: base_dep),
  link_args: demangler_link_args,
  dependencies: base_dep,
)

# All of the program but its main. It is linked with the harness's sampling loop and judge as well.
upper_deps = [read_dep, cuda_headers_dep, declare_dependency(include_directories: include_directories('../harness'))]
commands_dep = declare_dependency(
  link_with: [
    static_library('command-line', 'cli/command_line.cpp', dependencies: upper_deps, override_options: lightly_optimised),
    static_library('json', json_sources, dependencies: upper_deps),
    static_library('cli', cli_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('experiment', experiment_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('audit', audit_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('tune', tune_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('project', project_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('hosts', host_sources, phases_sources, dependencies: upper_deps, override_options: lightly_optimised),
    static_library('workload-check', workload_check_sources, dependencies: upper_deps),
    static_library('inspect', inspect_sources, dependencies: upper_deps),
    static_library('report', report_sources, dependencies: upper_deps),
    static_library('tools', metrics_sources, tools_sources, dependencies: upper_deps),
    static_library('preloaded-bytes', preloaded_bytes),
  ],
  dependencies: upper_deps,
)
