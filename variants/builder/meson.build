builder_sources = files('host_steps.cpp', 'jit_link.cpp', 'main.cpp', 'recipe.cpp')
