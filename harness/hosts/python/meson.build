alias_target('ctypes', callee, session)
