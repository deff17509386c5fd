alias_target('ctypes', callee, referee)
