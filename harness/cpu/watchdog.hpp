#pragma once

#include <string>

namespace callcost {

// While armed, a crash or a hang is reported as this candidate's, and ends the process.
class Watchdog {
public:
  Watchdog(const std::string& candidate, double timeout_seconds, const char* what);

  void arm() const;
  static void disarm();

private:
  static void on_signal(int signal);

  double timeout_seconds_;
  // Ready-made, since a signal handler may not allocate.
  std::string crashed_;
  std::string hung_;
};

} // namespace callcost
