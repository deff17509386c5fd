#pragma once

#include "model/error.hpp"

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

// One table for dispatch, help and completion.
std::vector<CommandEntry> all_commands();

} // namespace callcost
