#include "inspect/gate.hpp"

#include <algorithm>

namespace callcost {

void GateResult::add_unread(const Unread& unread) {
  breaches.push_back({Breach::Kind::unknown, "input", nullptr, unread.message()});
}

std::int64_t GateResult::count(Breach::Kind kind) const {
  return std::ranges::count(breaches, kind, &Breach::kind);
}

ExitCode GateResult::exit_code() const {
  if (count(Breach::Kind::broken) > 0) {
    return ExitCode::check_failed;
  }
  return breaches.empty() ? ExitCode::done : ExitCode::bad_input;
}

} // namespace callcost
