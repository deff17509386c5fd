if 'dotnet.program' not in found
  subdir_done()
endif

# The compiler alone. `dotnet build` would reach for NuGet, and report its use.
references = []
foreach name : ['System.Runtime', 'System.Runtime.InteropServices']
  references += '-reference:"@0@/@1@.dll"'.format(fs.parent(found['dotnet.library']), name)
endforeach
assembly = custom_target(
  input: 'RuntimeProcess.cs',
  output: 'RuntimeProcess.dll',
  command: [
    [found['dotnet.program'], 'exec', found['dotnet.compiler']],
    ['-nologo', '-noconfig', '-nostdlib', '-optimize', '-unsafe', references, '-out:@OUTPUT@', '@INPUT@'],
  ],
  env: {'DOTNET_SYSTEM_GLOBALIZATION_INVARIANT': '1'},
)
alias_target('pinvoke', assembly, callee, timing_loop)
