# Lua and LuaJIT define the same symbols, so each has a program of its own.
foreach row : ['lua', 'luajit']
  if row + '.header' in found
    library = found[row + '.library']
    alias_target(
      row,
      executable(
        row + '-runtime-process',
        'runtime_process.cpp',
        cpp_args: ['-isystem', fs.parent(found[row + '.header'])],
        link_args: library,
        build_rpath: fs.parent(library),
        dependencies: timing_loop_dep,
      ),
    )
  endif
endforeach
