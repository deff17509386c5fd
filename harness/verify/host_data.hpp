#pragma once

#include "system/shared_library.hpp"
#include "verify/numbers.hpp"

#include <cstdlib>
#include <memory>
#include <span>

namespace callcost {

// A group's inputs and values on the host, and its references computed from them as stored.
class HostData {
public:
  HostData(Group group, const std::string& host_library);

  [[nodiscard]] const Group& group() const { return group_; }
  // What an argument holds before a launch. Empty for an output or scratch.
  [[nodiscard]] std::span<const std::byte> bytes(std::size_t position) const;
  // Each field of each of those elements of an output. Empty where its reference is the baseline.
  [[nodiscard]] std::vector<Number> expected(std::size_t position,
                                             const std::vector<std::uint64_t>& indices) const;

private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  struct Bytes {
    std::unique_ptr<std::byte, Free> memory;
    std::size_t size = 0;
  };

  static Bytes allocate(std::size_t size);
  static Bytes read_rows(const ArrayFile& file, std::uint64_t rows);
  [[nodiscard]] Bytes make(std::size_t position) const;

  Group group_;
  std::optional<SharedLibrary> host_code_;
  std::vector<Bytes> arguments_;
};

} // namespace callcost
