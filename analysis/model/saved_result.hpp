#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

// How a result came about. Older results have none.
struct Invocation {
  std::vector<std::string> arguments; // as typed, without the options that name outputs
  std::string system;                 // as in "Linux 6.8.0 x86_64"
};

// This process's invocation. main fills it in, and every result opens with it.
Invocation& own_invocation();

// As in 2031-04-09, in UTC.
std::string today();

// What the result of every command that measures opens with.
struct ResultHeader {
  std::string date = today();
  bool interrupted = false;
  std::vector<std::string> warnings;
};

// What --json saved, parsed once. Each kind of result has a function that reads it from this.
class SavedResult {
public:
  // Refuses text that is not a result of a format that this release can open.
  SavedResult(std::string_view text, std::string name);

  [[nodiscard]] const nlohmann::ordered_json& json() const { return *json_; }

  std::string origin;  // names it in errors
  std::string command; // that saved it
  std::string release; // of callcost
  std::optional<Invocation> invocation;

private:
  std::shared_ptr<const nlohmann::ordered_json> json_;
};

} // namespace callcost
