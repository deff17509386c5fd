#pragma once

#include "system/console.hpp"
#include "system/files.hpp"

#include <fstream>

namespace callcost {

// Makes a build folder. Its lock file marks it as callcost's, so that a mistyped --build-dir never
// fills a folder of the user's.
inline void mark_build_folder(const Path& folder, const char* lock_name) {
  std::error_code failure;
  create_directories(folder, failure);
  if (failure || (!is_empty(folder) && !exists(folder / lock_name))) {
    throw bad_input("cannot build in " + folder.string() + ": " +
                        (failure ? failure.message() : "it holds other files"),
                    "Give --build-dir a new or empty folder.");
  }
  const std::ofstream mark(folder / lock_name, std::ios::app);
}

[[nodiscard]] inline Descriptor claim_build_folder(const Path& folder, const char* lock_name) {
  mark_build_folder(folder, lock_name);
  return lock_file(folder / lock_name,
                   [&] { note("waiting for another run in " + shown_path(folder)); });
}

} // namespace callcost
