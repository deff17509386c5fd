#pragma once

#include "model/job.hpp"
#include "model/timing.hpp"

namespace callcost {

// A time in four digits, with its unit.
std::string format_time(double time_ns);
// A time without its unit, so that a column can share the unit and the decimals of `scale_ns`.
std::string format_bare_time(double time_ns, double scale_ns);
std::string time_unit(double scale_ns);

// 67,108,864
std::string format_count(std::uint64_t count);

std::string format_ratio(const Ratio& ratio);
// The farther end of the interval, as in "±0.12%".
std::string format_interval(const Ratio& ratio);
std::string format_verdict(Verdict verdict);

// The sentence that opens a report. `recorded_on` is empty for what was measured just now.
std::string format_setting(const Device& device, const std::string& toolkit, bool cold_l2,
                           const std::string& recorded_on);

} // namespace callcost
