#include "cli/command_line.hpp"

#include "model/names.hpp"
#include "system/toolkit.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

namespace callcost {
namespace {

std::string version_text() {
  if (installation().nvcc.empty()) {
    return fmt::format("callcost {}\nno CUDA toolkit", installation().version);
  }
  const auto toolkit = describe_toolkit();
  return fmt::format("callcost {}\nCUDA toolkit {} ({})", installation().version, toolkit.version,
                     toolkit.nvcc.string());
}

void declare(CLI::App& parser, const Option& option) {
  std::visit(
      [&]<typename Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
          parser.add_flag(option.name, *target, option.help);
        } else {
          auto* added = parser.add_option(option.name, *target, option.help);
          added->type_name(option.placeholder)->required(option.required);
          if (option.name.starts_with('-')) {
            // A repeatable option must not swallow the positional arguments after it.
            added->allow_extra_args(false)->type_size(option.values);
          }
        }
      },
      option.target);
}

void refuse_unknown(const std::string& word, const std::string& what,
                    const std::vector<std::string>& known, const std::string& help) {
  if (std::ranges::find(known, word) == known.end()) {
    throw bad_input(fmt::format("there is no {} {}", what, word),
                    fmt::format("Did you mean {}? `{}` lists them.",
                                listed(nearest_names(word, known, 1)), help));
  }
}

// CLI11 says only that an argument was not expected.
void refuse_misspelt(std::vector<CommandEntry>& commands, const std::vector<std::string>& words) {
  if (words.empty() || words[0].starts_with('-')) {
    return;
  }
  std::vector<std::string> names;
  std::vector<std::string> options{"--help"};
  for (auto& entry : commands) {
    names.push_back(entry.name);
    if (entry.name == words[0]) {
      std::ranges::transform(entry.command->options(), std::back_inserter(options), &Option::name);
    }
  }
  refuse_unknown(words[0], "command", names, "callcost --help");
  for (const auto& word : words) {
    if (word == "--") {
      break;
    }
    if (word.starts_with("--")) {
      refuse_unknown(word.substr(0, word.find('=')), "option", options,
                     fmt::format("callcost {} --help", words[0]));
    }
  }
}

// CLI11 would split a word such as "[1,2]", and a user's COMMAND must stay as it was typed. So
// it is taken out of the words here.
void take_user_command(std::vector<CommandEntry>& commands, std::vector<std::string>& words) {
  for (auto& entry : commands) {
    for (const auto& option : entry.command->options()) {
      const auto dashes = std::ranges::find(words, "--");
      if (option.name == "COMMAND" && dashes != words.end() && entry.name == words[0]) {
        std::get<std::vector<std::string>*>(option.target)->assign(dashes + 1, words.end());
        words.erase(dashes, words.end());
      }
    }
  }
}

} // namespace

std::unique_ptr<Command> parse_command_line(std::vector<std::string> words) {
  CLI::App parser("What does this call cost, why, and which change gets it back?", "callcost");
  parser.set_version_flag("--version", version_text, "Show the version and the CUDA toolkit");
  parser.require_subcommand(0, 1);
  auto commands = all_commands();
  for (auto& entry : commands) {
    auto* subcommand = parser.add_subcommand(entry.name, entry.summary);
    std::string examples = "Examples:";
    for (const auto& example : entry.examples) {
      examples += "\n  callcost " + example;
    }
    subcommand->footer(examples);
    for (const auto& option : entry.command->options()) {
      declare(*subcommand, option);
    }
  }
  take_user_command(commands, words);
  try {
    parser.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    refuse_misspelt(commands, words);
    throw bad_input(error.what(), "Add --help to see the usage.");
  }
  for (auto& entry : commands) {
    if (parser.got_subcommand(entry.name)) {
      return std::move(entry.command);
    }
  }
  throw bad_input("name a command", parser.help());
}

} // namespace callcost
