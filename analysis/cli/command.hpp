#pragma once

#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace callcost {

// A command describes its options as data, so that only one file needs CLI11, which compiles
// slowly.
struct Option {
  std::string name;        // "--json", or "FILE" for a positional argument
  std::string placeholder; // stands for the value in --help
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::int64_t>*,
               std::optional<double>*>
      target;
  std::string help;
  bool required = false;
  int values = 1;                   // that follow each use of the option
  std::vector<std::string> choices; // for completion; the command checks the value itself
};

class Command {
public:
  virtual ~Command() = default;
  virtual std::vector<Option> options() = 0;
  virtual ExitCode run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::unique_ptr<Command> command;
};

// Each command is defined in the file of its name.
CommandEntry run_command();
CommandEntry new_command();
CommandEntry calibrate_command();
CommandEntry report_command();
CommandEntry merge_command();
CommandEntry inspect_command();
CommandEntry diff_command();
CommandEntry record_command();
CommandEntry audit_command();
CommandEntry tune_command();
CommandEntry host_command();
CommandEntry phases_command();
CommandEntry runtimes_command();

// One table for dispatch, help and completion.
std::vector<CommandEntry> all_commands();

// The value, or an error that names the option.
template <typename Value> Value within(const char* option, Value value, Value low, Value high) {
  if (!(value >= low && value <= high)) {
    throw bad_input(fmt::format("{} {} is out of range", option, value),
                    fmt::format("It takes {} to {}.", low, high));
  }
  return value;
}

inline void check_choice(const std::string& option, const std::string& value,
                         const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, value) == choices.end()) {
    throw bad_input(fmt::format("there is no {} {}", option, value),
                    fmt::format("Choose {}.", listed(choices, "or")));
  }
}

} // namespace callcost
