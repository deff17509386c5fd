#pragma once

// Tells by content whether something that was built is still what its inputs would give. Dates
// cannot: mv, cp -p, tar, rsync and package managers all bring old ones.

#include "system/compiler_setup.hpp"

#include <chrono>
#include <unordered_map>

namespace callcost {

// All paths are absolute.
struct BuildInputs {
  struct Compiler {
    std::vector<std::string> command; // for ask_compiler
    std::vector<std::string> flags;
  };
  std::vector<Compiler> compilers;
  // The files that the compilers read. A header that would now be found in place of one is a
  // change.
  std::set<Path> sources;
  std::set<Path> written_sources; // by the build itself, so they are among the products
  std::set<Path> include_folders; // besides the compilers' own
  std::set<Path> files;           // that were used in any other way
  std::set<Path> sought;          // that were looked for, and need not exist
  // Files that the build wrote. They are noted relative to the record, so that a copy of a build
  // folder is not judged by the original's.
  std::set<Path> products;
};

// The file that holds a product's fingerprints.
inline Path fingerprints_beside(Path product) { return product.replace_extension(".fingerprints"); }

// How often a build whose inputs change under it is begun, before that is an error.
inline constexpr int most_build_attempts = 3;

// When a file last changed in any way. No program can set this, as it can the file's date.
using ChangeTime = std::chrono::nanoseconds;

// The time by the clock that dates files, which lags behind the precise clock.
ChangeTime file_time_now();
ChangeTime change_time_of(const Path& file);

// A snapshot of the files. Each is read only once, so a later look needs a new snapshot.
class Fingerprints {
public:
  explicit Fingerprints(const Path& build_folder) : remembered_(build_folder / "digests") {}

  // Call after the build that began at `started`. If an input has changed since then, nobody knows
  // which version was built, so the record never holds, and this gives false.
  bool record(const Path& record, const BuildInputs& inputs, ChangeTime started);
  [[nodiscard]] bool holds(const Path& record);

private:
  using Words = std::vector<std::string>;

  std::string content_of(const Path& file);
  const std::string& state_of(const Path& file);
  const CompilerSetup& setup_of(const Words& command);
  const std::set<std::string>& entries_of(const std::string& folder);
  std::vector<Path> findable(const Words& folders_and_names);
  std::string answer(const std::string& question, const Path& record_folder);

  Path remembered_; // the digests of large files
  std::unordered_map<std::string, std::string> states_;
  std::unordered_map<std::string, std::string> answers_;
  std::unordered_map<std::string, std::set<std::string>> entries_;
  std::map<Words, CompilerSetup> setups_;
};

} // namespace callcost
