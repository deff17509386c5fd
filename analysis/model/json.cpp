#include "model/json.hpp"

#include "version.hpp"

#include <fmt/core.h>

namespace callcost {

CALLCOST_JSON_FIELDS(Invocation, arguments, system)

Json parse_json(std::string_view text, const std::string& origin) {
  const auto refuse_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > max_json_depth) {
      throw bad_input(fmt::format("{} nests deeper than {} levels", origin, max_json_depth),
                      "Give a file that callcost saved with --json.");
    }
    return true;
  };
  try {
    return Json::parse(text, refuse_depth);
  } catch (const Json::exception& error) {
    throw bad_input(fmt::format("{} is not whole UTF-8 JSON: {}", origin, error.what()),
                    "Give a file that callcost saved with --json.");
  }
}

Json parse_result(std::string_view text, const std::string& origin) {
  auto json = parse_json(text, origin);
  if (!json.is_object() || !json.contains("format") || !json["format"].is_number_integer()) {
    throw bad_input(origin + " is not a callcost result: it has no \"format\" number",
                    "Give a file that callcost saved with --json.");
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

std::string to_text(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace callcost
