#pragma once

// How a user's project is built: its commands, taken apart far enough to run them another way.

#include "model/kernel.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace callcost {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct BuildCommand {
  std::filesystem::path folder;
  Words words;
  // A recorded command has the variables that bear on a build. Any other has none, and inherits.
  Variables environment;
  std::map<std::string, std::string> options_files; // their texts, by the names in `words`
};

struct Flag {
  std::string name; // nvcc's short spelling, without the dash; empty for a file
  std::string value;
  Words words;           // as a command takes it
  bool is_input = false; // an object or an archive, whose absolute path is the value

  [[nodiscard]] bool is_architecture() const {
    return name == "arch" || name == "code" || name == "gencode";
  }
  [[nodiscard]] bool is_macro() const { return name == "D"; }
  [[nodiscard]] bool is_include_folder() const { return name == "I" || name == "isystem"; }
  bool operator==(const Flag& other) const { return name == other.name && value == other.value; }
};

// `device_code` is a command of nvcc that makes PTX or a cubin, and so is a part of no target.
enum class StepKind { cuda_compile, host_compile, device_code, archive, device_link, link };

struct BuildStep {
  StepKind kind = StepKind::cuda_compile;
  std::filesystem::path folder;
  std::filesystem::path program;
  std::vector<Flag> flags;      // without the source, the output and whatever else writes a file
  std::filesystem::path source; // of a compile
  std::filesystem::path output;
  // False for a compile or device link that the user's link command does on its way. The user has
  // no such output.
  bool has_own_command = true;
  bool has_fixed_rdc = false;  // by -dc or -dw, which no later -rdc can override
  bool is_overwritten = false; // by a later command, so `output` is a name of callcost's
  Variables environment;       // as in BuildCommand
  std::string appended_flags;  // the value of NVCC_APPEND_FLAGS, whose flags are among `flags`
  // The texts that the step reads in place of these files, whose paths are canonical.
  std::map<std::filesystem::path, std::string> patched_files;
  std::optional<double> limit_seconds; // after which it has failed
  // Compilers that run side by side slow each other, so such a step shares no earlier step's time.
  bool is_timed_afresh = false;

  // Of a flag that is given twice, the last counts, as it does for nvcc.
  [[nodiscard]] const Flag* find(std::string_view name) const {
    const auto found = std::ranges::find(flags.rbegin(), flags.rend(), name, &Flag::name);
    return found == flags.rend() ? nullptr : &*found;
  }
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string source_name() const { return source.filename(); }
  [[nodiscard]] bool runs_nvcc() const { return program.filename() == "nvcc"; }
  [[nodiscard]] bool is_clang_cuda() const {
    return kind == StepKind::host_compile && !runs_nvcc() &&
           (has("x") ? find("x")->value == "cuda" : source.extension() == ".cu");
  }
  [[nodiscard]] bool is_relocatable() const {
    return kind == StepKind::cuda_compile &&
           (has("rdc") ? find("rdc")->value == "true" : has("dlto"));
  }
  [[nodiscard]] bool uses_lto() const {
    return std::ranges::any_of(flags, [](const Flag& flag) {
      return flag.name == "dlto" ||
             (flag.is_architecture() && flag.value.find("lto_") != std::string::npos);
    });
  }
};

using Units = std::vector<const BuildStep*>;

// How the user's own files can be edited.
enum class BuildSystem {
  cmake,         // with CUDA as a language
  cmake_wrapper, // with a script for its C++ compiler that runs nvcc, as Kokkos has it
  meson,
  make,
  other, // callcost knows the commands, and not the files that they come from
};

struct Target {
  std::string name;
  BuildSystem system = BuildSystem::other;
  std::filesystem::path root;         // the top folder of its sources
  std::filesystem::path build_file;   // the top CMakeLists.txt, meson.build or Makefile, if any
  std::filesystem::path build_folder; // of CMake or Meson
  std::filesystem::path binary;       // the user's own; empty or absent where none was found
  std::string forced_arch;            // that its steps have in place of the build's own, if any
  bool has_guessed_link = false;      // a compile database does not hold the link
  bool may_hide_flags = false;        // nor the NVCC_APPEND_FLAGS that this one's Makefile sets
  std::vector<BuildStep> steps;       // each after those that make its inputs
  std::vector<BuildStep> other_steps; // those of the same build that this target does not need

  // Whether the target is a program or a shared library, and not a static library.
  [[nodiscard]] bool is_linked() const { return steps.back().kind == StepKind::link; }
  [[nodiscard]] const BuildStep* first_step(StepKind kind) const {
    const auto found = std::ranges::find(steps, kind, &BuildStep::kind);
    return found == steps.end() ? nullptr : &*found;
  }
  [[nodiscard]] Units relocatable_units() const {
    Units units;
    for (const auto& step : steps) {
      if (step.is_relocatable()) {
        units.push_back(&step);
      }
    }
    return units;
  }
};

// One step of a change to the user's files. Line numbers are those of the file as it is now.
struct Edit {
  enum class Action { by_hand, create, append, replace };
  Action action = Action::by_hand;
  std::string instruction;
  std::optional<std::string> file; // empty where only the user can tell which it is
  OptionalCount first_line;
  OptionalCount last_line;
  std::vector<std::string> lines;
  bool mends_toolkit = false; // and is no change to the project; not saved
};

} // namespace callcost
