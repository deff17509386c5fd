#pragma once

// nlohmann/json.hpp costs seconds in each unit, so only the *_json.cpp files include this.

#include "model/error.hpp"
#include "model/saved_result.hpp"

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

template <typename T> struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json(nullptr);
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

namespace callcost {

using Json = nlohmann::ordered_json;

inline constexpr int result_format = 1;
inline constexpr int max_json_depth = 64;

// Refuses text that is not JSON or nests too deeply. `origin` names it in the error.
Json parse_json(std::string_view text, const std::string& origin);

// A saved result of a format that this release can open.
Json parse_result(std::string_view text, const std::string& origin);

// A result's opening fields: its format, the command that made it, this release and the invocation.
Json start_result(const std::string& command);

// Writes indented JSON with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json);
std::string to_line(const Json& json);

// For fields that older writers did not have: an absent one keeps its default.
template <typename T> void read_optional(const Json& json, const char* key, T& value) {
  if (const auto found = json.find(key); found != json.end()) {
    found->get_to(value);
  }
}

// A function that lists a record's fields can be given a Writer or a Reader, so that writing and
// reading cannot drift apart.
struct Writer {
  Json& json;
  template <typename Value> void operator()(const char* key, const Value& value) const {
    json[key] = value;
  }
  template <typename Value> void optional(const char* key, const Value& value) const {
    json[key] = value;
  }
};

// Writes null for each field of an absent record whose fields stand flat in its row.
struct NullWriter {
  Json& json;
  void operator()(const char* key, const auto& /*value*/) const { json[key] = nullptr; }
  void optional(const char* key, const auto& /*value*/) const { json[key] = nullptr; }
};

struct Reader {
  const Json& json;
  template <typename Value> void operator()(const char* key, Value& value) const {
    json.at(key).get_to(value);
  }
  template <typename Value> void optional(const char* key, Value& value) const {
    read_optional(json, key, value);
  }
};

inline Error not_as_written(const std::string& origin, const std::string& fault) {
  return bad_input(origin + " is not as callcost wrote it: " + fault,
                   "Save it again with --json, and do not edit it.");
}

// Turns a missing field or a wrong type, met inside `read`, into an error that names the input.
template <typename Read> auto reading(const std::string& origin, Read read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    throw not_as_written(origin, error.what());
  }
}

} // namespace callcost

// Defines to_json and from_json for a struct whose members are its JSON fields. nlohmann's own
// macro does not take ordered_json before 3.12.
#define CALLCOST_JSON_FIELDS(Type, ...)                                                            \
  [[maybe_unused]] inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {       \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                       \
  }                                                                                                \
  [[maybe_unused]] inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))                     \
  }
