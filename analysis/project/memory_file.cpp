#include "project/memory_file.hpp"

#include "model/error.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace callcost {

MemoryFile::MemoryFile(std::string_view content) : file_(memfd_create("callcost", MFD_CLOEXEC)) {
  if (write(file_.number(), content.data(), content.size()) != std::ssize(content)) {
    throw tool_failed("cannot make a file in memory: " + system_cause(),
                      "Free some memory, or raise the limit: ulimit -n.");
  }
}

std::string MemoryFile::path() const {
  return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(file_.number());
}

} // namespace callcost
