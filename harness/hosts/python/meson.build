alias_target('ctypes', callee, timing_loop)
