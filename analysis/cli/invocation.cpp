#include "cli/invocation.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

namespace callcost {

Invocation invocation_of(const std::vector<std::string>& arguments) {
  utsname system{};
  uname(&system);
  Invocation invocation{.system =
                            fmt::format("{} {} {}", std::data(system.sysname),
                                        std::data(system.release), std::data(system.machine))};
  bool is_users_command = false;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto& word = arguments[index];
    const auto option = word.substr(0, word.find('='));
    is_users_command |= word == "--";
    if (is_users_command || (option != "--json" && option != "--html")) {
      invocation.arguments.push_back(word);
    } else if (option == word) {
      ++index;
    }
  }
  return invocation;
}

} // namespace callcost
