#pragma once

#include "model/error.hpp"
#include "verify/workload_buffers.hpp"

#include <sys/mman.h>

namespace callcost {

// Between pages that fault, so that a stray kernel cannot spoil the harness or another buffer.
class GuardedMemory {
public:
  explicit GuardedMemory(std::size_t size) : size_(size), pages_(nullptr, Unmap{size + 3 * fence}) {
    void* pages = mmap(nullptr, size + 3 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages_.reset(pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages));
    if (!pages_ || mprotect(bytes().data(), size, PROT_READ | PROT_WRITE) != 0) {
      throw tool_failed("its buffers do not fit in memory", "Give it fewer `cpu_elements`.");
    }
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return {pages_.get() + fence, size_}; }

private:
  static constexpr std::size_t fence = std::size_t{1} << 20;

  struct Unmap {
    std::size_t size;
    void operator()(std::byte* pages) const { munmap(pages, size); }
  };

  std::size_t size_;
  std::unique_ptr<std::byte, Unmap> pages_;
};

} // namespace callcost
