#include "model/json.hpp"
#include "read/build_text.hpp"

namespace callcost {

std::vector<DatabaseEntry> parse_compile_database(std::string_view text, const std::string& origin,
                                                  const std::filesystem::path& home) {
  const std::string remedy = "Record the build with: callcost record --output FILE -- COMMAND";
  Json json;
  try {
    json = parse_json(text, origin);
  } catch (const Error& error) {
    throw error.with_remedy(remedy);
  }
  if (!json.is_array()) {
    throw bad_input(origin + " is not a compile database, which is a list of commands", remedy);
  }
  std::vector<DatabaseEntry> entries;
  try {
    for (const auto& entry : json) {
      const auto folder = home / entry.at("directory").get<std::string>();
      entries.push_back({entry.contains("arguments")
                             ? std::vector<BuildCommand>{{folder, entry["arguments"].get<Words>()}}
                             : commands_of_line(entry.at("command").get<std::string>(), folder),
                         folder / entry.at("file").get<std::string>()});
    }
  } catch (const Json::exception& error) {
    throw bad_input("entry " + std::to_string(entries.size() + 1) + " of " + origin +
                        " is not a compile command: " + error.what(),
                    remedy);
  }
  return entries;
}

} // namespace callcost
