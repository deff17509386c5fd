#include "cli/completion.hpp"

#include "read/build_text.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <algorithm>
#include <set>

namespace callcost {
namespace {

struct Offer {
  std::string kind = "words";
  Words words;
};

const Option* option_named(const std::vector<Option>& options, const std::string& name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

// What the words between the command's name and the cursor's word come to.
struct Typed {
  const Option* open = nullptr; // still waits for a value
  Words positional;
  Words axes; // the options that decide which variants there are
  bool is_past_dashes = false;
};

Typed read_typed(const std::vector<Option>& options, const Words& words) {
  static const std::set<std::string> axes{"--arch", "--nvcc", "--target"};
  Typed typed;
  int missing = 0;
  for (auto word : words) {
    if (word.starts_with("~/")) {
      word.replace(0, 1, environment_variable("HOME"));
    }
    if (missing == 0 && word.starts_with("--")) {
      const auto name = word.substr(0, word.find('='));
      typed.is_past_dashes |= word == "--";
      typed.open = option_named(options, name);
      if (typed.open == nullptr || std::holds_alternative<bool*>(typed.open->target)) {
        continue;
      }
      missing = typed.open->values;
      if (name == word) {
        continue;
      }
      word.erase(0, name.size() + 1);
    }
    if (missing == 0) {
      typed.positional.push_back(word);
      continue;
    }
    --missing;
    if (axes.contains(typed.open->name)) {
      typed.axes.push_back(typed.open->name + "=" + word);
    }
  }
  typed.open = missing > 0 ? typed.open : nullptr;
  return typed;
}

// What the command's own --list prints.
Words listed_names(const std::string& command, const std::vector<Option>& options,
                   const Typed& typed) {
  Words names;
  Process listing{.arguments = {installation().programs / "callcost", command, "--list"},
                  .on_output = by_lines([&](std::string_view name) { names.emplace_back(name); })};
  if (option_named(options, "--no-gpu") != nullptr) {
    listing.arguments.emplace_back("--no-gpu"); // starting the driver takes a second
  }
  for (const auto* words : {&typed.axes, &typed.positional}) {
    listing.arguments.insert(listing.arguments.end(), words->begin(), words->end());
  }
  run_process(listing);
  return names;
}

Offer offer_value(const std::string& command, const std::vector<Option>& options,
                  const Option& option, const Typed& typed) {
  static const std::set<std::string> files{"BUILD", "COMMAND", "EXPERIMENT", "FILE",
                                           "NEW",   "OLD",     "PATH",       "RESULT"};
  const auto& kind = option.placeholder.empty() ? option.name : option.placeholder;
  if (kind == "DIR" || files.contains(kind)) {
    return {kind == "DIR" ? "folders" : "files"};
  }
  if (kind == "ARCH") {
    return {.words = supported_architectures(find_toolkit())};
  }
  if ((option.name == "--only" || kind == "VARIANT") &&
      option_named(options, "--list") != nullptr) {
    return {.words = listed_names(command, options, typed)};
  }
  return {.words = option.choices};
}

const Option* next_positional(const std::vector<Option>& options, std::size_t given) {
  for (const auto& option : options) {
    if (!option.name.starts_with('-') &&
        (std::holds_alternative<Words*>(option.target) || given-- == 0)) {
      return &option;
    }
  }
  return nullptr;
}

Offer offer_argument(const CommandEntry& entry, const Words& before, const std::string& current) {
  const auto options = entry.command->options();
  const auto typed = read_typed(options, before);
  if (typed.is_past_dashes) {
    return {"files"};
  }
  const auto* option = typed.open;
  if (option == nullptr && !current.starts_with('-')) {
    option = next_positional(options, typed.positional.size());
  }
  if (option != nullptr) {
    return offer_value(entry.name, options, *option, typed);
  }
  Offer names{.words = {"--help"}};
  for (const auto& known : options) {
    if (known.name.starts_with('-')) {
      names.words.push_back(known.name);
    }
  }
  return names;
}

Offer offer_after(const Words& before, const std::string& current) {
  Offer names;
  for (const auto& entry : all_commands()) {
    if (!before.empty() && entry.name == before[0]) {
      return offer_argument(entry, {before.begin() + 1, before.end()}, current);
    }
    names.words.push_back(entry.name);
  }
  if (!before.empty()) {
    return {};
  }
  return current.starts_with('-') ? Offer{.words = {"--help", "--version"}} : names;
}

class Completion : public Command {
public:
  std::vector<Option> options() override { return {}; }

  ExitCode run() override {
    print(read_file(installation().source_root / "setup/callcost.bash"));
    return ExitCode::done;
  }
};

} // namespace

std::string complete(const std::string& line, const std::string& replaced) {
  // The letter keeps the cursor's word from vanishing while it is empty.
  auto words = split_words(line + "x");
  auto current = words.back();
  current.pop_back();
  words.pop_back();
  if (const auto equals = current.find('=');
      current.starts_with("--") && equals != std::string::npos) {
    words.push_back(current.substr(0, equals));
    current.erase(0, equals + 1);
  }
  const auto offer = offer_after({words.begin() + (words.empty() ? 0 : 1), words.end()}, current);
  // Bash starts a new word at each = and :, which variants' names hold.
  const auto kept = current.size() - std::min(current.size(), replaced.size());
  auto answer = offer.kind + "\n";
  for (const auto& word : offer.words) {
    // The shell inserts a word as it is, so one that needs quotes is left to the user.
    if (word.starts_with(current) && quoted_command({word}) == word) {
      answer += word.substr(kept) + "\n";
    }
  }
  return answer;
}

CommandEntry completion_command() {
  return {"completion",
          "Print the script that makes Tab complete commands, options and variants in Bash",
          {"completion > ~/.local/share/bash-completion/completions/callcost"},
          std::make_unique<Completion>()};
}

} // namespace callcost
