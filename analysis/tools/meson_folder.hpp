#pragma once

#include "model/error.hpp"
#include "system/fingerprints.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

// One of the small Meson projects that are built when a command needs them.
struct MesonProject {
  Path source;
  std::vector<std::string> options; // for `meson setup`
  // Files to write into the build folder for the project to read. A change configures it again.
  std::map<std::string, std::string> files;
  // Without fingerprints for each target, the folder has one set, and any change builds it all
  // again.
  bool has_own_fingerprints = false;
};

// A configured build folder, locked for as long as this lives: another run would rebuild what this
// one is using.
class MesonFolder {
public:
  static constexpr const char* lock_name = "callcost.lock";

  MesonFolder(const MesonProject& project, const Path& folder);

  [[nodiscard]] const Path& path() const { return path_; }
  // Builds from what the files hold now, whatever their dates. Gives what Ninja said if any target
  // failed. The others are still built.
  [[nodiscard]] std::optional<std::string> build(const std::vector<std::string>& targets) const;
  // Builds by dates alone, and answers as `build` does.
  [[nodiscard]] std::optional<std::string> run_ninja(const std::vector<std::string>& targets) const;
  // Builds one target. If that fails, gives the first error and how to see the rest.
  [[nodiscard]] std::optional<std::string> why_unbuilt(const std::string& target) const;

private:
  void configure() const;
  void start_afresh() const;
  [[nodiscard]] BuildInputs inputs_known_to_ninja() const;

  MesonProject project_;
  Path path_;
  Descriptor lock_;
};

// The error for a build that was begun most_build_attempts times.
Error files_keep_changing(const Path& folder);

// A command's own folder within the one that --build-dir names, which other commands may share.
Path own_part_of(const Path& shared, const char* name);

} // namespace callcost
