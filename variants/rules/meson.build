# Builds a matrix. Needs `python`, `builder` and `generator_arguments`; leaves the targets
# `rendered` and, by name, `built`.
#
# Meson keeps a target's outputs in one flat folder. So the targets here are a recipe and a record
# for each variant, and the builder puts sources, reports and cubin in matrix/WORKLOAD/BOUNDARY/.
generate = [python, '-B', files('../generator/generate.py')]
listing = [get_variable('listing_arguments', generator_arguments), '--list']

stems = {}
recipes = []
foreach line : run_command(generate, listing, check: true).stdout().strip().split('\n')
  fields = line.split('\t')
  if fields[0] == 'watch'
    # Reading a file makes Ninja configure again when it changes.
    import('fs').read(fields[1], encoding: 'latin-1')
  else
    stems += {fields[1]: fields[2]}
    recipes += fields[2] + '.recipe.json'
  endif
endforeach

# Rewrites only the recipes that changed, and Ninja then skips the other variants.
rendered = custom_target(
  'recipes',
  output: ['manifest.json', recipes],
  depfile: 'recipes.d',
  command: [generate, generator_arguments, '--render', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  build_by_default: true,
)

built = {}
index = 1
foreach name, stem : stems
  built += {
    name: custom_target(
      stem,
      input: rendered[index],
      output: stem + '.built.json',
      depfile: stem + '.d',
      command: [builder, '@INPUT@', 'matrix', '@OUTPUT@', '@DEPFILE@'],
      build_by_default: true,
    ),
  }
  index += 1
endforeach
