#include "model/json.hpp"

#include "model/records_json.hpp"
#include "version.hpp"

#include <fmt/core.h>

#include <chrono>

namespace callcost {

namespace {

constexpr const char* give_a_result = "Give a file that callcost saved with --json.";

// nlohmann's parser callback could tell the depth, but makes parsing a list quadratic.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t index = 0; index < text.size() && depth <= max_json_depth; ++index) {
    const char letter = text[index];
    is_quoted = is_quoted != (letter == '"');
    if (is_quoted) {
      index += letter == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return depth > max_json_depth;
}

} // namespace

Json parse_json(std::string_view text, const std::string& origin) {
  if (nests_too_deeply(text)) {
    throw bad_input(fmt::format("{} nests deeper than {} levels", origin, max_json_depth),
                    give_a_result);
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw bad_input(origin + " is in UTF-16, as PowerShell's > writes it",
                    "Save it as UTF-8, or give --json the file's name.");
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw bad_input(fmt::format("{} is not whole UTF-8 JSON: {}", origin,
                                text.empty()               ? "it is empty"
                                : error.byte > text.size() ? "it is cut short"
                                                           : error.what()),
                    give_a_result);
  } catch (const Json::exception& error) {
    throw bad_input(fmt::format("{} is not whole UTF-8 JSON: {}", origin, error.what()),
                    give_a_result);
  }
}

Json parse_result(std::string_view text, const std::string& origin) {
  auto json = parse_json(text, origin);
  if (!json.is_object() || !json.contains("format") || !json["format"].is_number_integer()) {
    throw bad_input(origin + " is not a callcost result: it has no \"format\" number",
                    give_a_result);
  }
  if (json["format"] != result_format) {
    throw bad_input(fmt::format("{} has format {}, and this callcost reads format {}", origin,
                                json["format"].dump(), result_format),
                    "Open it with the release that wrote it, or a later one.");
  }
  return json;
}

Invocation& own_invocation() {
  static Invocation invocation;
  return invocation;
}

std::string today() {
  using namespace std::chrono;
  const year_month_day date(floor<days>(system_clock::now()));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

SavedResult::SavedResult(std::string_view text, std::string name)
    : origin(std::move(name)), json_(std::make_shared<Json>(parse_result(text, origin))) {
  reading(origin, [&] {
    json().at("command").get_to(command);
    read_optional(json(), "callcost", release);
    read_optional(json(), "invocation", invocation);
  });
}

Json start_result(const std::string& command) {
  return {{"format", result_format},
          {"command", command},
          {"callcost", CALLCOST_VERSION},
          {"invocation", own_invocation()}};
}

// JSON is written as ASCII, so that no name in a result can drive the terminal that prints it.
std::string to_text(const Json& json) {
  return json.dump(1, ' ', true, Json::error_handler_t::replace) + "\n";
}

std::string to_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

} // namespace callcost
