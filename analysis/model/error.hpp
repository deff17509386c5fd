#pragma once

#include <stdexcept>
#include <string>

namespace callcost {

enum class ExitCode {
  done = 0,
  check_failed = 1,
  bad_input = 2,
  tool_failed = 3,
  interrupted = 130
};

// The one error type, caught in main. The message names the input and the cause.
class Error : public std::runtime_error {
public:
  Error(ExitCode code, const std::string& cause, const std::string& remedy)
      : std::runtime_error(remedy.empty() ? cause : cause + "\n" + remedy), code_(code) {}

  [[nodiscard]] ExitCode code() const { return code_; }
  [[nodiscard]] Error with_remedy(const std::string& remedy) const {
    const std::string message = what();
    return {code_, message.substr(0, message.find('\n')), remedy};
  }

private:
  ExitCode code_;
};

inline Error bad_input(const std::string& cause, const std::string& remedy) {
  return {ExitCode::bad_input, cause, remedy};
}

inline Error tool_failed(const std::string& cause, const std::string& remedy) {
  return {ExitCode::tool_failed, cause, remedy};
}

} // namespace callcost
