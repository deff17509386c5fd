#pragma once

// The JSON forms of the small records that several results share.

#include "model/excerpt.hpp"
#include "model/job.hpp"
#include "model/json.hpp"
#include "model/saved_result.hpp"
#include "model/status.hpp"
#include "model/timing.hpp"

namespace callcost {

void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);

CALLCOST_JSON_FIELDS(QuotedLine, file, line, text)
CALLCOST_JSON_FIELDS(CodeRun, source, mark, sass)
CALLCOST_JSON_FIELDS(Excerpt, variant, source, runs)

CALLCOST_JSON_FIELDS(Invocation, arguments, system)
CALLCOST_JSON_FIELDS(ResultHeader, date, interrupted, warnings)

NLOHMANN_JSON_SERIALIZE_ENUM(VariantTarget,
                             {{VariantTarget::cuda, "cuda"}, {VariantTarget::cpu, "cpu"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Link, {{Link::none, "none"},
                                    {Link::rdc, "rdc"},
                                    {Link::lto, "lto"},
                                    {Link::jit_lto, "jit-lto"},
                                    {Link::host, "host"}})

// A whole result: its header, and then the fields of its own kind.
template <typename Result> Json result_json(const char* command, const Result& result) {
  auto json = start_result(command);
  to_json(json, static_cast<const ResultHeader&>(result));
  to_json(json, result);
  return json;
}

template <typename Result> Result read_result(const SavedResult& saved) {
  return reading(saved.origin, [&] {
    auto result = saved.json().get<Result>();
    from_json(saved.json(), static_cast<ResultHeader&>(result));
    return result;
  });
}

// A row's timing stands flat in it: time_ns and the rest, all null where it was not timed.
void write_timing(Json& row, const std::optional<Timing>& timing);
std::optional<Timing> read_timing(const Json& row);

// A row has `counters`, with each one's name, and `counters_reason`, if they were asked for.
void write_counters(Json& row, const std::optional<Counters>& counters);
std::optional<Counters> read_counters(const Json& row);

void to_json(Json& json, const Ratio& ratio);
void from_json(const Json& json, Ratio& ratio);

inline void to_json(Json& json, Status status) { json = format_status(status); }

// An unknown word reads as `failed`, which claims nothing.
inline void from_json(const Json& json, Status& status) {
  const auto* word = std::ranges::find(status_words, json.get<std::string>());
  status = word == status_words.end() ? Status::failed
                                      : static_cast<Status>(word - status_words.begin());
}

} // namespace callcost
