#include "experiment/calibration/result.hpp"
#include "model/records_json.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(PlantedSlowdown, intended, measured, found)
CALLCOST_JSON_FIELDS(LengthCalibration, time_ns, trials, false_alarms, planted, resolution,
                     seconds_per_variant, most_timed_seconds)
CALLCOST_JSON_FIELDS(Calibration, date, toolkit, device, cold_l2, interrupted, warnings, lengths)

std::string to_text(const Calibration& calibration) {
  auto json = start_result("calibrate");
  to_json(json, calibration);
  return to_text(json);
}

Calibration parse_calibration(const SavedResult& saved) {
  return reading(saved.origin, [&] { return saved.json().get<Calibration>(); });
}

} // namespace callcost
