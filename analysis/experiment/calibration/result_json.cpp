#include "experiment/calibration/result.hpp"
#include "model/records_json.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(PlantedSlowdown, intended, measured, found)
CALLCOST_JSON_FIELDS(LengthCalibration, time_ns, trials, false_alarms, planted, resolution,
                     seconds_per_variant, most_timed_seconds)
CALLCOST_JSON_FIELDS(Calibration, toolkit, device, cold_l2, lengths)

std::string to_text(const Calibration& calibration) {
  return to_text(result_json("calibrate", calibration));
}

Calibration parse_calibration(const SavedResult& saved) { return read_result<Calibration>(saved); }

} // namespace callcost
