#pragma once

// Which of a project's compiles read which files, and which of those files are the user's to edit.

#include "audit/rebuild.hpp"

namespace callcost {

class ProjectSources {
public:
  // Preprocesses the host sources, which as-built does not compile.
  ProjectSources(BuildRunner& build_runner, const Target& target, const Rebuild& own);

  // Paths are canonical. A CUDA source of which nothing is known is taken to read every file.
  [[nodiscard]] bool reads(const BuildStep& step, const Path& file) const;
  // The CUDA compile through which the rewriter is to see a file: the file's own, or else one that
  // also reads `beside`. Null if none reads it.
  [[nodiscard]] const BuildStep* unit_for(const Path& file, const Path& beside) const;
  // The user's files that both kinds of compile read.
  [[nodiscard]] std::set<Path> shared_with_host() const;
  // False for a file of the system's, of the toolkit's, of an installed package or of the build's.
  [[nodiscard]] bool is_users(const Path& file) const;

private:
  const Target& target_;
  Path toolkit_;
  std::map<std::pair<Path, Path>, std::set<Path>> reads_; // by a step's source and output
};

} // namespace callcost
