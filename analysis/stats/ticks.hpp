#pragma once

// Readings of a timer that moves in ticks.

#include "model/timing.hpp"

#include <span>

namespace callcost {

// The smallest step between two of the readings, or between one and zero. The tick is no longer
// than this, and equals it once two readings are a tick apart. 0 if no step is more than rounding.
double smallest_step_ns(std::vector<double> readings_ns);

// Describes a timer from repeated readings of many waits, whose lengths rise evenly from none to
// several ticks.
Timer timer_from(const SamplesNs& readings_by_length);

// The mean without the lowest and the highest fifth, where interruptions land. Readings within a
// tick of the rest are kept: how often the rarer tick comes up is what places the time between two.
double trimmed_mean(std::span<const double> readings_ns, double tick_ns);

} // namespace callcost
