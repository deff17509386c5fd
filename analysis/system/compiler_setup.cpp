#include "system/compiler_setup.hpp"

#include "system/environment.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"

#include <sstream>

namespace callcost {
namespace {

// To a compiler, an empty entry is the current folder.
std::string absolute_folders(const std::string& list) {
  std::string folders;
  std::istringstream entries(list.empty() ? "" : list + ":");
  for (std::string entry; std::getline(entries, entry, ':');) {
    folders += folders.empty() ? "" : ":";
    folders += absolute(Path(entry.empty() ? "." : entry)).string();
  }
  return folders;
}

// The first word of a command that a compiler printed. Parts of a word may be in double quotes.
std::string first_word(std::string_view command) {
  std::string word;
  bool is_quoted = false;
  for (const char letter : command) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == ' ' && !is_quoted) {
      break;
    } else {
      word += letter;
    }
  }
  return word;
}

void add_program(CompilerSetup& setup, const Path& name) {
  std::error_code absent;
  const Path program = name.has_parent_path() ? name : find_on_path(name);
  if (is_regular_file(program, absent)) {
    setup.programs.insert(absolute(program));
  }
}

} // namespace

Variables inherited_flags() {
  Variables variables;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "PTXAS_FLAGS"}) {
    variables[name] = environment_variable(name);
  }
  return variables;
}

Variables compiler_environment() {
  auto variables = inherited_flags();
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"}) {
    variables[name] = absolute_folders(environment_variable(name));
  }
  for (const char* name : {"NVCC_CCBIN", "CUDAHOSTCXX", "GCC_EXEC_PREFIX"}) {
    const Path program = environment_variable(name);
    variables[name] = program.has_parent_path() ? absolute(program) : program;
  }
  // nvcc adds these to the settings of its nvcc.profile.
  for (const char* name : {"INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES", "CUDAFE_FLAGS", "NVVM_FLAGS",
                           "OCG_FLAGS", "NVLINK_FLAGS", "NV_NVVM_VERSION"}) {
    variables[name] = environment_variable(name);
  }
  return variables;
}

CompilerSetup ask_compiler(std::vector<std::string> command, const Path& scratch) {
  CompilerSetup setup;
  // A change of assembler or linker shows in no answer of the compiler's.
  for (const auto& name : {command.at(0), std::string("as"), std::string("ld")}) {
    add_program(setup, name);
  }
  auto environment = compiler_environment();
  std::erase_if(environment, [](const auto& variable) { return variable.second.empty(); });
  for (const auto& [name, flags] : inherited_flags()) {
    environment[name] = "";
  }
  environment["LC_ALL"] = "C";
  command.insert(command.end(), {"-v", "-E", "-x", "c++", "/dev/null"});
  const auto finished = run_process({command, scratch, environment});
  stop_if_interrupted();

  bool lists_folders = false;
  std::istringstream lines(finished.errors);
  for (std::string line; std::getline(lines, line);) {
    const auto take = [&](std::string_view start) {
      const bool has_it = line.starts_with(start);
      line.erase(0, has_it ? start.size() : 0);
      return has_it;
    };
    if (take("#$ _HERE_=")) {
      for (const char* name : {"nvcc", "nvcc.profile", "cudafe++", "ptxas", "nvlink"}) {
        add_program(setup, Path(line) / name);
      }
    } else if (take("#$ CICC_PATH=")) {
      add_program(setup, Path(line) / "cicc");
    } else if (take("#$ NVVMIR_LIBRARY_DIR=")) {
      add_program(setup, Path(line) / "libdevice.10.bc");
    } else if (take("COLLECT_GCC=")) {
      add_program(setup, line);
    } else if (take("ignoring nonexistent directory ")) {
      setup.include_folders.emplace_back(first_word(line));
    } else if (line.ends_with("search starts here:") || line == "End of search list.") {
      lists_folders = line.ends_with(':');
    } else if (lists_folders && take(" ")) {
      setup.include_folders.emplace_back(line);
    } else if (take("#$ ") || take(" ")) {
      add_program(setup, first_word(line));
    }
  }
  return setup;
}

} // namespace callcost
