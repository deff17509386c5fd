#include "model/json.hpp"
#include "project/recording.hpp"

namespace callcost {

std::string to_text(const Recording& recording) {
  auto json = start_result("record");
  json.erase("invocation"); // The build's own command line may hold a password.
  json["directory"] = recording.folder.string();
  json["makefile"] = recording.makefile.empty() ? Json() : Json(recording.makefile.string());
  auto commands = Json::array();
  std::vector<Variables> environments;
  for (const auto& command : recording.commands) {
    const auto index = std::ranges::find(environments, command.environment) - environments.begin();
    if (index == std::ssize(environments)) {
      environments.push_back(command.environment);
    }
    commands.push_back({{"directory", command.folder.string()},
                        {"arguments", command.words},
                        {"environment", index},
                        {"options_files", command.options_files}});
  }
  json["environments"] = environments;
  json["commands"] = std::move(commands);
  return to_text(json);
}

Recording parse_recording(std::string_view text, const std::string& origin) {
  const std::string remedy = "Record the build with: callcost record --output FILE -- COMMAND";
  try {
    const SavedResult saved(text, origin);
    if (saved.command != "record") {
      throw bad_input(origin + " is a result of `callcost " + saved.command + "`, and not a build",
                      remedy);
    }
    const auto& json = saved.json();
    Recording recording{json.at("directory").get<std::string>(),
                        json.at("makefile").get<std::optional<std::string>>().value_or("")};
    for (const auto& command : json.at("commands")) {
      recording.commands.push_back({command.at("directory").get<std::string>(),
                                    command.at("arguments").get<Words>(),
                                    json.at("environments")
                                        .at(command.at("environment").get<std::size_t>())
                                        .get<Variables>(),
                                    command.at("options_files").get<Variables>()});
    }
    return recording;
  } catch (const Error& error) {
    throw error.with_remedy(remedy);
  } catch (const Json::exception& error) {
    throw bad_input(origin + " is not as callcost wrote it: " + error.what(), remedy);
  }
}

} // namespace callcost
