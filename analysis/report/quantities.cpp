#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

std::pair<double, const char*> unit_of(double scale_ns) {
  return scale_ns >= 1e9   ? std::pair(1e9, "s")
         : scale_ns >= 1e6 ? std::pair(1e6, "ms")
         : scale_ns >= 1e3 ? std::pair(1e3, "µs")
                           : std::pair(1.0, "ns");
}

} // namespace

std::string time_unit(double scale_ns) { return unit_of(scale_ns).second; }

std::string format_bare_time(double time_ns, double scale_ns) {
  const double unit_ns = unit_of(scale_ns).first;
  const double scale = scale_ns / unit_ns;
  return fmt::format("{:.{}f}", time_ns / unit_ns, scale < 10 ? 3 : scale < 100 ? 2 : 1);
}

std::string format_time(double time_ns) {
  return format_bare_time(time_ns, time_ns) + " " + time_unit(time_ns);
}

std::string format_count(std::uint64_t count) {
  auto digits = std::to_string(count);
  for (auto place = digits.size(); place > 3;) {
    digits.insert(place -= 3, ",");
  }
  return digits;
}

std::string format_ratio(const Ratio& ratio) {
  return fmt::format("{:.{}f}", ratio.value, ratio.value < 10 ? 3 : 1);
}

std::string format_interval(const Ratio& ratio) {
  const double percent = 100 * std::max(ratio.high / ratio.value - 1, 1 - ratio.low / ratio.value);
  return fmt::format("±{:.{}f}%", percent, percent < 10 ? 2 : 0);
}

std::string format_verdict(Verdict verdict) {
  switch (verdict) {
  case Verdict::same:
    return "same";
  case Verdict::slower:
    return "slower";
  case Verdict::faster:
    return "faster";
  case Verdict::undecided:
    break;
  }
  return "undecided";
}

std::string format_setting(const Device& device, const std::string& toolkit, bool cold_l2,
                           const std::string& recorded_on) {
  return fmt::format("{} {} ({}), driver {}, CUDA {}{}.",
                     recorded_on.empty()
                         ? "Measured on"
                         : fmt::format("Recorded on {}, not measured now:", recorded_on),
                     device.name, device.arch, device.driver.value_or("unknown"), toolkit,
                     cold_l2 ? ", with a cold L2 cache" : "");
}

} // namespace callcost
