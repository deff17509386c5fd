#include "verify/host_data.hpp"

#include "verify/sizes.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <fstream>

namespace callcost {
namespace {

void fill_uniform(const Argument& argument, std::uint64_t seed, std::size_t begin, std::size_t end,
                  std::byte* data) {
  const auto [low, high] = *argument.uniform;
  const auto& [fields, size] = argument.element;
  std::memset(data + begin * size, 0, (end - begin) * size);
  for (std::size_t index = begin; index < end; ++index) {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const double unit =
          static_cast<double>(scrambled(seed + index * fields.size() + field) >> 11) * 0x1p-53;
      const double value =
          fields[field].is_float()
              ? std::lerp(low, high, unit)
              : std::trunc(low) + std::floor(unit * (std::trunc(high) - std::trunc(low) + 1));
      write_number(data + index * size, fields[field], value);
    }
  }
}

void read_fields(const std::byte* stored, const Element& element, Number* numbers) {
  for (const auto& field : element.fields) {
    *numbers++ = read_number(stored, field);
  }
}

} // namespace

HostData::HostData(Group group, const std::string& host_library) : group_(std::move(group)) {
  if (!host_library.empty()) {
    host_code_.emplace(host_library);
  }
  for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
    const auto role = group_.arguments[position].role;
    arguments_.push_back(role == Role::output || role == Role::scratch ? Bytes() : make(position));
  }
}

// Buffers lie in huge pages: faulting gigabytes in small ones takes longer than all the timing.
HostData::Bytes HostData::allocate(std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  const std::size_t alignment = size < huge_page ? 64 : huge_page;
  const std::size_t rounded = (size / alignment + 1) * alignment;
  Bytes bytes{{static_cast<std::byte*>(std::aligned_alloc(alignment, rounded)), {}}, size};
  if (!bytes.memory) {
    throw tool_failed(fmt::format("the host has no {} MiB for an input", size >> 20),
                      "Shrink the sizes with --memory-limit.");
  }
  if (alignment == huge_page) {
    madvise(bytes.memory.get(), rounded, MADV_HUGEPAGE);
  }
  return bytes;
}

HostData::Bytes HostData::read_rows(const ArrayFile& file, std::uint64_t rows) {
  auto bytes = allocate(rows * file.element.size);
  std::ifstream stream(file.path, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(file.offset));
  if (!stream.read(reinterpret_cast<char*>(bytes.memory.get()),
                   static_cast<std::streamsize>(bytes.size))) {
    throw bad_input(file.path + " changed after the run began", "Run it again.");
  }
  return bytes;
}

HostData::Bytes HostData::make(std::size_t position) const {
  const auto& argument = group_.arguments[position];
  const auto length = length_of(argument, group_);
  if (argument.array) {
    return read_rows(*argument.array, length);
  }
  auto bytes = allocate(length * argument.element.size);
  if (argument.size) {
    const auto& [width, height, depth] = group_.elements;
    const std::map<std::string, std::uint64_t> sizes{{"elements", volume(group_.elements)},
                                                     {"width", width},
                                                     {"height", height},
                                                     {"depth", depth}};
    write_number(bytes.memory.get(), argument.element.fields.at(0), sizes.at(*argument.size));
    return bytes;
  }
  if (const auto& packed = argument.packed; !packed.empty()) {
    for (std::size_t start = 0; start < bytes.size; start += packed.size()) {
      std::memcpy(bytes.memory.get() + start, packed.data(), packed.size());
    }
    return bytes;
  }
  using Fill = void(std::size_t, std::size_t, std::byte*);
  Fill* fill = argument.function
                   ? host_code_->function<Fill>(fmt::format("callcost_fill_{}", position))
                   : nullptr;
  in_parallel(length, [&](std::size_t begin, std::size_t end) {
    if (fill != nullptr) {
      fill(begin, end, bytes.memory.get());
    } else {
      fill_uniform(argument, scrambled(position), begin, end, bytes.memory.get());
    }
  });
  return bytes;
}

std::span<const std::byte> HostData::bytes(std::size_t position) const {
  return {arguments_[position].memory.get(), arguments_[position].size};
}

std::vector<Number> HostData::expected(std::size_t position,
                                       const std::vector<std::uint64_t>& indices) const {
  const auto& argument = group_.arguments[position];
  if (!argument.reference_array && !argument.reference_function) {
    return {};
  }
  const std::size_t width = argument.element.fields.size();
  std::vector<Number> numbers(indices.size() * width);
  if (const auto& file = argument.reference_array) {
    const auto rows = read_rows(*file, length_of(argument, group_));
    for (std::size_t sample = 0; sample < indices.size(); ++sample) {
      read_fields(rows.memory.get() + indices[sample] * file->element.size, file->element,
                  &numbers[sample * width]);
    }
    return numbers;
  }

  std::vector<const void*> given;
  given.reserve(arguments_.size());
  for (const auto& bytes : arguments_) {
    given.push_back(bytes.memory.get());
  }
  auto* expect = host_code_->function<bool(std::size_t, const void* const*, Number*, void*)>(
      fmt::format("callcost_expect_{}", position));
  in_parallel(indices.size(), [&](std::size_t begin, std::size_t end) {
    std::vector<std::byte> stored(argument.element.size);
    for (std::size_t sample = begin; sample < end; ++sample) {
      if (!expect(indices[sample], given.data(), &numbers[sample * width], stored.data())) {
        read_fields(stored.data(), argument.element, &numbers[sample * width]);
      }
    }
  });
  return numbers;
}

} // namespace callcost
