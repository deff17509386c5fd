guest = executable('guest', 'callees.cpp', 'guest.cpp', dependencies: referee_dep)
foreach row : ['inline', 'function-pointer', 'virtual', 'std-function', 'shared-library']
  alias_target(row, guest, callee)
endforeach
