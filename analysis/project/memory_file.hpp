#pragma once

#include "system/files.hpp"

namespace callcost {

// A file that lies in memory, and that child processes can open by its path. A preloaded library
// is kept in one, since LD_PRELOAD cannot hold a space, and /tmp may forbid programs.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view content);

  [[nodiscard]] std::string path() const;

private:
  Descriptor file_;
};

} // namespace callcost
