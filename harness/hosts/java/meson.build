if 'jdk.home' not in found
  subdir_done()
endif

jni_dep = declare_dependency(
  compile_args: ['-isystem', found['jdk.home'] / 'include', '-isystem', found['jdk.home'] / 'include/linux'],
  include_directories: here,
)
java_timing_loop = shared_library('java-timing-loop', 'timing_loop.cpp', dependencies: [jni_dep, timing_loop_dep])
jni_callee = shared_library('jni-callee', 'jni_callee.cpp', dependencies: jni_dep)

# For each row its main class, its compiler with any arguments, and the library that it calls.
java_rows = {'jni': ['Jni', [found['jdk.javac']], jni_callee]}
if 'jna.jar' in found
  java_rows += {'jna': ['Jna', [found['jdk.javac'], '-cp', found['jna.jar']], callee]}
endif
if 'jdk22.javac' in found
  java_rows += {'ffm': ['Ffm', [found['jdk22.javac']], callee]}
endif
foreach row, parts : java_rows
  classes = custom_target(
    input: [parts[0] + '.java', 'TimingLoop.java'],
    output: row + '-classes',
    command: [parts[1], '-J-XX:TieredStopAtLevel=1', '-proc:none', '-d', '@OUTPUT@', '@INPUT@'],
  )
  alias_target(row, classes, java_timing_loop, parts[2])
endforeach
