# The project that `callcost run` configures for one experiment. It compiles no host code of its
# own. The top-level project includes the same rules to build the default matrix for the tests.
project('callcost-matrix', meson_version: '>=1.0')

python = find_program(get_option('python'))
builder = find_program(get_option('builder'))
# Relative in a target's command, where Meson would fill in an @OUTPUT@ in the folder's name.
generator_arguments = ['--arguments', 'arguments.json']
listing_arguments = ['--arguments', meson.project_build_root() / 'arguments.json']
subdir('rules')
