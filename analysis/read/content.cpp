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
  static constexpr std::uint16_t ptx = 1;
  static constexpr std::uint16_t cubin = 2;
  static constexpr std::uint16_t lto_code = 8;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint64_t compressed_size;
  std::uint64_t version_and_architecture;
  std::uint32_t name_offset;
  std::uint32_t name_size;
};

struct Fatbin {
  std::string_view bytes;
  std::vector<std::pair<std::size_t, FatbinEntry>> entries; // with their offsets in the binary

  [[nodiscard]] bool holds(std::uint16_t kind) const {
    return std::ranges::any_of(entries,
                               [&](const auto& entry) { return entry.second.kind == kind; });
  }
};

std::vector<Fatbin> fatbins_in(std::string_view binary) {
  std::vector<Fatbin> fatbins;
  for (auto at = binary.find(fatbin_magic);
       at != nowhere && binary.size() - at >= sizeof(FatbinHeader);
       at = binary.find(fatbin_magic, at)) {
    const auto header = elf::value_at<FatbinHeader>(binary, at);
    at += sizeof header;
    if (header.version != 1 || header.header_size != sizeof header ||
        header.size > binary.size() - at) {
      continue; // these four bytes are something else
    }
    auto& fatbin =
        fatbins.emplace_back(binary.substr(at - sizeof header, sizeof header + header.size));
    for (const auto end = at + header.size; end - at >= sizeof(FatbinEntry);) {
      const auto entry = elf::value_at<FatbinEntry>(binary, at);
      if (entry.header_size < sizeof entry || entry.header_size > end - at ||
          entry.size > end - at - entry.header_size) {
        break;
      }
      fatbin.entries.emplace_back(at, entry);
      at += entry.header_size + entry.size;
    }
  }
  return fatbins;
}

// The fat binaries that a program loads. It also holds the relocatable code from before its device
// link.
std::string_view loaded_fatbins(std::string_view program) {
  const auto file = elf::value_at<Elf64_Ehdr>(program, 0);
  const auto header = [&](std::size_t index) {
    return elf::value_at<Elf64_Shdr>(program, file.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (std::size_t index = 0; index < file.e_shnum && file.e_ident[EI_CLASS] == ELFCLASS64;
       ++index) {
    const auto section = header(index);
    const auto name = header(file.e_shstrndx).sh_offset + section.sh_name;
    if (section.sh_type != SHT_NOBITS &&
        program.substr(std::min<std::size_t>(name, program.size())).starts_with(".nv_fatbin\0"sv)) {
      return elf::slice(program, section.sh_offset, section.sh_size);
    }
  }
  return {};
}

// Being JSON does not make a result, since the logs of some services are JSON too.
bool is_result(std::string_view first_bytes) {
  std::string text(first_bytes);
  std::erase(text, '\0');
  // A result behind a comment or a code fence counts too, so that the error is about JSON.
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
  return content_of(first_bytes.substr(0, telling_bytes)) == Content::host_code &&
         first_bytes.size() > type && (first_bytes[type] == ET_EXEC || first_bytes[type] == ET_DYN);
}

std::vector<std::size_t> fatbin_name_fields(std::string_view binary) {
  std::vector<std::size_t> fields;
  for (const auto& fatbin : fatbins_in(binary)) {
    for (const auto& [at, entry] : fatbin.entries) {
      if (entry.name_size > 0) {
        fields.push_back(at + offsetof(FatbinEntry, name_offset));
      }
    }
  }
  return fields;
}

UncompiledCode uncompiled_code_in(std::string_view binary) {
  UncompiledCode code;
  for (const auto& fatbin :
       fatbins_in(is_linked_program(binary) ? loaded_fatbins(binary) : binary)) {
    if (fatbin.holds(FatbinEntry::cubin)) {
      continue;
    }
    if (fatbin.holds(FatbinEntry::ptx)) {
      code.ptx_fatbins.push_back(fatbin.bytes);
    } else {
      code.has_lto_code |= fatbin.holds(FatbinEntry::lto_code);
    }
  }
  return code;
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
