#pragma once

// How a user's project is built: its commands, taken apart far enough to run them another way.

#include "model/kernel.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace callcost {

using Words = std::vector<std::string>;

struct BuildCommand {
  std::filesystem::path folder;
  Words words;
};

struct Flag {
  // An `input` is an object or an archive, and its value is its absolute path.
  enum class Kind { other, input, architecture, macro, include_folder };

  std::string name; // nvcc's short spelling, without the dash
  std::string value;
  Words words; // as the user's build spells it
  Kind kind = Kind::other;

  [[nodiscard]] bool is_input() const { return kind == Kind::input; }
  [[nodiscard]] bool is_architecture() const { return kind == Kind::architecture; }
  bool operator==(const Flag& other) const {
    return kind == other.kind && name == other.name && value == other.value;
  }
};

enum class StepKind { cuda_compile, host_compile, archive, device_link, link };

struct BuildStep {
  StepKind kind = StepKind::cuda_compile;
  std::filesystem::path folder;
  std::filesystem::path program;
  std::vector<Flag> flags;      // without the source, the output and whatever else writes a file
  std::filesystem::path source; // of a compile
  std::filesystem::path output;
  bool keeps_output = true; // false where one command compiles and links

  // Of a flag that is given twice, the last counts, as it does for nvcc.
  [[nodiscard]] const Flag* find(std::string_view name) const {
    const auto found = std::ranges::find(flags.rbegin(), flags.rend(), name, &Flag::name);
    return found == flags.rend() ? nullptr : &*found;
  }
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string source_name() const { return source.filename(); }
  [[nodiscard]] bool runs_nvcc() const { return program.filename() == "nvcc"; }
  [[nodiscard]] bool is_relocatable() const {
    return kind == StepKind::cuda_compile && has("rdc") && find("rdc")->value == "true";
  }
  [[nodiscard]] bool uses_lto() const {
    return std::ranges::any_of(flags, [](const Flag& flag) {
      return flag.name == "dlto" ||
             (flag.is_architecture() && flag.value.find("lto_") != std::string::npos);
    });
  }
};

using Units = std::vector<const BuildStep*>;

enum class BuildSystem { cmake, meson, make };

struct Target {
  std::string name;
  BuildSystem system = BuildSystem::make;
  std::filesystem::path root;   // the folder of its top-level build file
  std::filesystem::path binary; // the user's own; empty or absent where none was found
  std::vector<BuildStep> steps; // each after those that make its inputs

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
};

} // namespace callcost
