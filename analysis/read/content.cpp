#include "read/content.hpp"

#include "read/cubin.hpp"
#include "read/elf_bytes.hpp"
#include "read/scan.hpp"

#include <ar.h>
#include <elf.h>
#include <fmt/core.h>

namespace callcost {
namespace {

using namespace scan;
using namespace std::string_view_literals;

constexpr auto fatbin_magic = "\x50\xed\x55\xba"sv;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct FatbinEntry {
  std::uint32_t kind_and_version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint64_t compressed_size;
  std::uint64_t version_and_architecture;
  std::uint32_t name_offset;
  std::uint32_t name_size;
};

// The logs of some services are JSON too.
bool is_result(std::string_view first_bytes) {
  std::string text(first_bytes);
  std::erase(text, '\0');
  // Also behind a comment or a code fence, so that the error is about JSON and not about a log.
  if (contains(text, "\"format\":") && contains(text, "\"callcost\":")) {
    return true;
  }
  return trimmed(text, " \t\r\n\xef\xbb\xbf\xff\xfe").starts_with('{') &&
         (contains(text, "\"format\"") || contains(text, "\"kernels\"") ||
          contains(text, "\"variants\""));
}

bool archive_is_whole(std::uint64_t file_size, const ReadAt& read_at) {
  for (std::uint64_t at = SARMAG; at < file_size;) {
    const auto header = read_at(at, sizeof(ar_hdr));
    if (header.size() < sizeof(ar_hdr)) {
      return false;
    }
    auto digits =
        std::string_view(header).substr(offsetof(ar_hdr, ar_size), sizeof ar_hdr::ar_size);
    const auto size = take_number(digits);
    at += sizeof(ar_hdr) + static_cast<std::uint64_t>(size.value_or(0));
    if (!size || at > file_size) {
      return false;
    }
    at += at % 2;
  }
  return true;
}

bool fatbin_is_whole(std::uint64_t file_size, const ReadAt& read_at) {
  FatbinHeader header{};
  const auto bytes = read_at(0, sizeof header);
  std::memcpy(&header, bytes.data(), bytes.size());
  return bytes.size() == sizeof header && header.size <= file_size &&
         header.header_size <= file_size - header.size;
}

} // namespace

Content content_of(std::string_view first_bytes) {
  const auto starts = [&](auto... magic) { return (first_bytes.starts_with(magic) || ...); };
  if (starts(ELFMAG)) {
    return is_cubin(first_bytes) ? Content::cubin : Content::host_code;
  }
  if (starts(ARMAG)) {
    return Content::archive;
  }
  if (starts("!<thin>\n")) {
    return Content::thin_archive;
  }
  if (starts(fatbin_magic)) {
    return Content::fatbin;
  }
  // gzip, zip, xz, zstd and bzip2.
  if (starts("\x1f\x8b", "PK\x03\x04", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh9")) {
    return Content::packed;
  }
  // A program from Microsoft's linker or from LLVM's, and an x86-64 object.
  if (starts("MZ\x90", "MZx\0"sv, "\x64\x86")) {
    return Content::windows_code;
  }
  return is_result(first_bytes.substr(0, telling_bytes)) ? Content::result : Content::log;
}

bool is_linked_program(std::string_view first_bytes) {
  constexpr auto type = offsetof(Elf64_Ehdr, e_type);
  return content_of(first_bytes) == Content::host_code && first_bytes.size() > type &&
         (first_bytes[type] == ET_EXEC || first_bytes[type] == ET_DYN);
}

std::vector<std::size_t> fatbin_name_fields(std::string_view binary) {
  std::vector<std::size_t> fields;
  for (auto at = binary.find(fatbin_magic);
       at != nowhere && binary.size() - at >= sizeof(FatbinHeader);
       at = binary.find(fatbin_magic, at)) {
    FatbinHeader header{};
    std::memcpy(&header, &binary[at], sizeof header);
    at += sizeof header;
    if (header.version != 1 || header.header_size != sizeof header ||
        header.size > binary.size() - at) {
      continue; // these four bytes are something else
    }
    for (const auto end = at + header.size; end - at >= sizeof(FatbinEntry);) {
      FatbinEntry entry{};
      std::memcpy(&entry, &binary[at], sizeof entry);
      if (entry.header_size < sizeof entry || entry.header_size > end - at ||
          entry.size > end - at - entry.header_size) {
        break;
      }
      if (entry.name_size > 0) {
        fields.push_back(at + offsetof(FatbinEntry, name_offset));
      }
      at += entry.header_size + entry.size;
    }
  }
  return fields;
}

void check_is_whole(Content content, std::uint64_t file_size, const ReadAt& read_at) {
  if (content == Content::cubin || content == Content::host_code) {
    check_elf_is_whole(read_at(0, sizeof(Elf64_Ehdr)), file_size);
  } else if ((content == Content::archive && !archive_is_whole(file_size, read_at)) ||
             (content == Content::fatbin && !fatbin_is_whole(file_size, read_at))) {
    elf::refuse(fmt::format("it ends after {} bytes, before its headers say", file_size));
  }
}

} // namespace callcost
