// Preloaded into every process of a build that `callcost record` runs. A compiler, archiver or make
// adds its own command to a log as it starts. recording.cpp sets the variables, and reads the log:
// fields that each have a letter before them and a NUL after them.
//
// It lives in programs that bring their own C++ library, so it uses the C library alone.

#include "project/build_tools.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using callcost::BuildTool;
using Texts = char* const*;

constexpr std::string_view log_setting = "CALLCOST_RECORD_LOG=";
constexpr std::string_view preload_setting = "LD_PRELOAD=";

// Both are null in the children of a compiler, whose commands are the compiler's own affair.
char* own_log_setting = nullptr;
const char* own_library = nullptr;

// These are looked up at the start, since dlsym is not safe between vfork and exec.
decltype(&execve) next_execve = nullptr;
decltype(&execvpe) next_execvpe = nullptr;
decltype(&posix_spawn) next_posix_spawn = nullptr;
decltype(&posix_spawnp) next_posix_spawnp = nullptr;

template <typename Function> Function next(Function& known, const char* name) {
  return known != nullptr ? known : known = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

void add_field(FILE* entry, char letter, const char* text) {
  static_cast<void>(std::fprintf(entry, "%c%s%c", letter, text, '\0'));
}

// Ninja and libtool delete an options file once its command has run, so its text is kept now.
void add_options_files(FILE* entry, const char* names) {
  while (*names != '\0') {
    const auto length = std::strcspn(names, ",");
    char* name = strndup(names, length);
    names += length + (names[length] == ',' ? 1 : 0);
    struct stat status = {};
    // To read a pipe would take its text from the compiler.
    FILE* file = stat(name, &status) == 0 && S_ISREG(status.st_mode) ? fopen(name, "re") : nullptr;
    if (file != nullptr) {
      char* text = nullptr;
      std::size_t room = 0;
      add_field(entry, 'F', name);
      add_field(entry, 'T', getdelim(&text, &room, '\0', file) > 0 ? text : "");
      std::free(text);
      static_cast<void>(std::fclose(file));
    }
    std::free(name);
  }
}

void add_arguments(FILE* entry, Texts arguments) {
  const auto names_files = [](std::string_view option) {
    return option == "-optf" || option == "--options-file";
  };
  for (Texts each = arguments + 1; *each != nullptr; ++each) {
    add_field(entry, 'A', *each);
    const char* equals = std::strchr(*each, '=');
    if (**each == '@') {
      add_options_files(entry, *each + 1);
    } else if (names_files(each[-1])) {
      add_options_files(entry, *each);
    } else if (equals != nullptr && names_files({*each, equals})) {
      add_options_files(entry, equals + 1);
    }
  }
}

void log_command(const char* log, Texts arguments) {
  char* text = nullptr;
  std::size_t size = 0;
  FILE* entry = open_memstream(&text, &size);
  std::array<char, PATH_MAX> folder{};
  add_field(entry, 'D', getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "/");
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval gives every value as a number
  add_field(entry, 'A', reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  add_arguments(entry, arguments);
  for (Texts variable = environ; *variable != nullptr; ++variable) {
    add_field(entry, 'E', *variable);
  }
  static_cast<void>(std::fclose(entry));
  // One write, so that the entries of a parallel build do not mix.
  const int file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, text, size) != static_cast<ssize_t>(size)) {
    static_cast<void>(std::fprintf(stderr, "callcost: %s was not recorded\n", *arguments));
  }
  close(file);
  std::free(text);
}

// The C library gives a library's constructors the program's arguments.
__attribute__((constructor)) void start(int /*count*/, char** arguments) {
  const int cause = errno;
  next(next_execve, "execve");
  next(next_execvpe, "execvpe");
  next(next_posix_spawn, "posix_spawn");
  next(next_posix_spawnp, "posix_spawnp");
  const char* log = std::getenv("CALLCOST_RECORD_LOG");
  std::array<char, PATH_MAX> program{};
  Dl_info self{};
  if (log != nullptr && *arguments != nullptr && dladdr(&log_setting, &self) != 0 &&
      readlink("/proc/self/exe", program.data(), program.size() - 1) > 0) {
    auto tool = callcost::tool_named(program.data());
    // A hit of ccache's would hide the command that a wrapper script behind it runs.
    if (std::string_view(program.data()).ends_with("/ccache")) {
      setenv("CCACHE_DISABLE", "1", 1);
      tool = BuildTool::other;
    }
    if (tool != BuildTool::other) {
      log_command(log, arguments);
    }
    if (tool == BuildTool::other || tool == BuildTool::make) {
      own_log_setting = strdup(log - log_setting.size());
      own_library = self.dli_fname;
    } else {
      unsetenv("CALLCOST_RECORD_LOG");
    }
  }
  errno = cause;
}

// SCons and others give their commands an environment of their own, so the recorder's two variables
// are put back. This runs between vfork and exec, where only the stack may be used.
template <typename Start> int with_recorder(Texts given, Start start_program) {
  if (own_library == nullptr) {
    return start_program(given);
  }
  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) {
    ++count;
  }
  auto** variables = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  auto** end = variables;
  const char* others = "";
  for (std::size_t index = 0; index < count; ++index) {
    if (const std::string_view variable = given[index]; variable.starts_with(preload_setting)) {
      others = given[index] + preload_setting.size();
    } else if (!variable.starts_with(log_setting)) {
      *end++ = given[index];
    }
  }
  auto* preload = static_cast<char*>(
      alloca(preload_setting.size() + std::strlen(others) + std::strlen(own_library) + 2));
  char* rest = stpcpy(stpcpy(preload, "LD_PRELOAD="), others);
  if (std::strstr(others, own_library) == nullptr) {
    stpcpy(stpcpy(rest, " "), own_library);
  }
  *end++ = preload;
  *end++ = own_log_setting;
  *end = nullptr;
  return start_program(variables);
}

template <typename Function>
int execute(Function function, const char* path, Texts words, Texts given) {
  return with_recorder(given, [&](Texts variables) { return function(path, words, variables); });
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, Texts words, Texts variables) noexcept {
  return execute(next(next_execve, "execve"), path, words, variables);
}

int execv(const char* path, Texts words) noexcept { return execve(path, words, environ); }

int execvpe(const char* name, Texts words, Texts variables) noexcept {
  return execute(next(next_execvpe, "execvpe"), name, words, variables);
}

int execvp(const char* name, Texts words) noexcept { return execvpe(name, words, environ); }

int posix_spawn(pid_t* id, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Texts words, Texts given) {
  return with_recorder(given, [&](Texts variables) {
    return next(next_posix_spawn, "posix_spawn")(id, path, actions, attributes, words, variables);
  });
}

int posix_spawnp(pid_t* id, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Texts words, Texts given) {
  return with_recorder(given, [&](Texts variables) {
    return next(next_posix_spawnp, "posix_spawnp")(id, name, actions, attributes, words, variables);
  });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
