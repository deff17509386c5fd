#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

enum class Content {
  log,
  result,
  cubin,
  fatbin,
  host_code,
  archive,
  thin_archive,
  packed,
  windows_code
};

// How much of a file's start content_of wants, where the file has that much.
inline constexpr std::size_t telling_bytes = 4096;

Content content_of(std::string_view first_bytes);

// An executable or a shared library, whose device code has been through any link that it needs.
bool is_linked_program(std::string_view first_bytes);

// Gives up to `size` bytes from `offset` on.
using ReadAt = std::function<std::string(std::uint64_t offset, std::size_t size)>;

// Throws if a binary ends before its own headers say. cuobjdump would read what is there, and
// kernels would go missing without a word.
void check_is_whole(Content content, std::uint64_t file_size, const ReadAt& read_at);

// Code built with -lineinfo or -G carries the names of its sources. Gives the offset of each field
// that points to such a name, of fatbin_name_field_bytes.
inline constexpr std::size_t fatbin_name_field_bytes = 8;
std::vector<std::size_t> fatbin_name_fields(std::string_view binary);

// Device code that has yet to be compiled to machine code, and so has no figures.
struct UncompiledCode {
  std::vector<std::string_view> ptx_fatbins;
  bool has_lto_code = false; // with no PTX beside it to name its kernels
};

UncompiledCode uncompiled_code_in(std::string_view binary);

} // namespace callcost
