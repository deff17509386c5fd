#include "tools/binaries.hpp"

#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "read/code.hpp"
#include "read/inlining.hpp"
#include "read/scan.hpp"
#include "read/stack_screen.hpp"
#include "read/symbol.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/mapped_file.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"
#include "tools/cuobjdump.hpp"
#include "tools/long_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <mutex>
#include <set>

namespace callcost {
namespace {

namespace fs = std::filesystem;

ReadAt reader_of(std::ifstream& file, const Path& path) {
  if (!file) {
    throw bad_input(fmt::format("cannot read {}: {}", path.string(), system_cause()),
                    "Check that you may read it.");
  }
  return [&file](std::uint64_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset));
    bytes.resize(static_cast<std::size_t>(file.read(bytes.data(), std::ssize(bytes)).gcount()));
    return bytes;
  };
}

// An nvdisasm lists the code of an earlier toolkit, but may not count its live registers.
std::optional<std::string> live_register_listing(Path path, const Cubin& cubin,
                                                 const BinaryReaders& readers) {
  // nvdisasm refuses to count where a function has 255 registers. The top two are never named, so
  // it gets a copy that claims one fewer.
  constexpr std::int64_t refused_count = 255;
  std::optional<TemporaryFolder> folder;
  if (std::ranges::count(cubin.symbols, refused_count, &Symbol::registers) > 0) {
    auto bytes = read_file(path);
    for (const auto& symbol : cubin.symbols) {
      if (symbol.registers == refused_count) {
        set_register_count(symbol, refused_count - 1, bytes);
      }
    }
    path = folder.emplace().path() / "fewer.cubin";
    write_file(path, bytes);
  }
  for (const auto& nvdisasm : nvdisasm_candidates(readers.nvdisasm)) {
    try {
      return disassemble(path, cubin.arch, {readers.cuobjdump, nvdisasm}, live_register_flags);
    } catch (const Error&) {
      stop_if_interrupted();
    }
  }
  return std::nullopt;
}

void add_inlining(const Cubin& cubin, Listing& listing, const LineTable& lines,
                  const std::optional<std::string>& live_registers,
                  const std::vector<Entry*>& entries) {
  if (live_registers) {
    add_live_registers(*live_registers, listing);
  } else {
    warn(fmt::format("{}: nvdisasm cannot count the live registers of its {} code. Add the "
                     "nvdisasm of the toolkit that built it to PATH.",
                     entries[0]->source, cubin.arch));
  }
  for (auto* entry : entries) {
    entry->kernel.inlining = read_inlining(cubin, listing, lines, entry->kernel);
  }
}

// Returns false if nvdisasm cannot read the cubin.
bool add_code(const Path& path, const Cubin& cubin, const std::vector<Entry*>& entries,
              bool with_inlining, const BinaryReaders& readers) {
  auto live_registers = std::async(with_inlining ? std::launch::async : std::launch::deferred,
                                   [&] { return live_register_listing(path, cubin, readers); });
  std::string text;
  try {
    text = disassemble(path, cubin.arch, readers);
  } catch (const Error& error) {
    stop_if_interrupted();
    warn(fmt::format("{}: the calls and spills of its {} code are unknown, and so is any stack "
                     "that calls may add to, since {}",
                     entries[0]->source, cubin.arch, error.what()));
    return false;
  }
  const LineTable lines(cubin);
  auto listing = parse_listing(text, lines);
  for (auto* entry : entries) {
    add_machine_code(cubin, listing, entry->kernel);
  }
  if (with_inlining) {
    add_inlining(cubin, listing, lines, live_registers.get(), entries);
  }
  return true;
}

std::vector<Entry> read_cubin(const Path& path, const std::string& origin, const DepthOf& depth_of,
                              const BinaryReaders& readers) {
  const MappedFile file(path);
  const auto cubin = parse_cubin(file.bytes());
  auto entries = entries_of(kernels_of(cubin), origin);
  const auto doubtful = kernels_with_doubtful_stack(cubin);
  std::vector<Entry*> wanted;
  bool with_inlining = false;
  for (auto& entry : entries) {
    const auto depth = depth_of(entry);
    with_inlining |= depth == Depth::inlining;
    if (depth >= Depth::code ||
        (depth == Depth::figures && doubtful.contains(entry.kernel.symbol))) {
      wanted.push_back(&entry);
    }
  }
  if (wanted.empty()) {
    return entries;
  }
  if (add_code(path, cubin, wanted, with_inlining && cubin.find_section(".debug_line") != nullptr,
               readers)) {
    demangle_long_names(entries);
    return entries;
  }
  for (auto* entry : wanted) {
    if (doubtful.contains(entry->kernel.symbol)) {
      entry->kernel.resources.stack_bytes.reset();
    }
  }
  return entries;
}

std::vector<Entry> read_cubins(const std::vector<Path>& cubins, const std::string& origin,
                               const DepthOf& depth_of, const BinaryReaders& readers) {
  // A listing can take a gigabyte, so more cores than this are left idle.
  const std::size_t at_once = std::min<std::size_t>(usable_cores(), 8);
  std::vector<std::vector<Entry>> of_each(cubins.size());
  std::mutex console;
  std::size_t done = 0;
  for_each_in_parallel(cubins.size(), at_once, [&](std::size_t index) {
    stop_if_interrupted();
    of_each[index] = read_cubin(cubins[index], origin, depth_of, readers);
    const std::lock_guard lock(console);
    if (cubins.size() > 1) {
      progress(fmt::format("read cubin {} of {} in {}", ++done, cubins.size(), origin));
    }
  });
  std::vector<Entry> entries;
  for (auto& of_one : of_each) {
    std::ranges::move(of_one, std::back_inserter(entries));
  }
  return entries;
}

std::vector<Unread> uncompiled_kernels(const Path& path, const std::string& origin,
                                       const BinaryReaders& readers) {
  const MappedFile file(path);
  const auto code = uncompiled_code_in(file.bytes());
  std::set<std::string> symbols;
  for (const auto fatbin : code.ptx_fatbins) {
    std::ranges::copy(ptx_kernels_in(fatbin, readers), std::inserter(symbols, symbols.end()));
  }
  std::vector<Unread> unread;
  for (const auto& symbol : symbols) {
    const auto name = stable_name(symbol);
    unread.push_back(
        {origin,
         fmt::format("holds {:.200} only as PTX or LTO code, which has no figures yet. "
                     "Build it for a real architecture, or give the linked program.",
                     name),
         symbol, name});
  }
  if (code.has_lto_code) {
    unread.push_back({origin, "holds LTO code, whose kernels have no figures before the device "
                              "link. Give the linked program."});
  }
  return unread;
}

// A thin archive only names its objects, and cuobjdump does not follow the names.
Inventory read_thin_archive(const Path& path, const std::string& origin, const DepthOf& depth_of,
                            const BinaryReaders& readers) {
  const auto finished = run_process({{"ar", "t", absolute(path)}});
  if (!finished.succeeded()) {
    throw bad_input("ar cannot list this thin archive: " + finished.errors,
                    "Keep it beside its objects.");
  }
  Inventory inventory{origin};
  for (std::string_view members = finished.output; !members.empty();) {
    const Path member = scan::take_until(members, '\n');
    if (content_of_file(member) != Content::thin_archive) {
      inventory.append(read_binary(member, origin, depth_of, readers));
    }
  }
  return inventory;
}

} // namespace

std::string disassemble(const Path& cubin, const std::string& arch, const BinaryReaders& readers,
                        std::span<const char* const> flags) {
  Process nvdisasm{{nvdisasm_for(arch, readers.nvdisasm)}};
  nvdisasm.arguments.insert(nvdisasm.arguments.end(), flags.begin(), flags.end());
  nvdisasm.arguments.push_back(absolute(cubin));
  auto finished = run_process(nvdisasm);
  if (!finished.succeeded()) {
    throw tool_failed(fmt::format("nvdisasm {}: {}", finished.how_it_ended(),
                                  scan::trimmed(finished.errors, " \n")),
                      "If a later toolkit built the code, put that toolkit first on PATH.");
  }
  return std::move(finished.output);
}

Content content_of_file(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  return content_of(reader_of(file, path)(0, telling_bytes));
}

bool holds_code(Content content) {
  return content == Content::cubin || content == Content::fatbin || content == Content::host_code ||
         content == Content::archive || content == Content::thin_archive;
}

std::vector<Path> cubins_of(const Path& binary, const Path& folder, const BinaryReaders& readers) {
  return content_of_file(binary) == Content::cubin ? std::vector{binary}
                                                   : extract_cubins(binary, folder, readers);
}

Inventory read_binary(const Path& path, const std::string& origin, const DepthOf& depth_of,
                      const BinaryReaders& readers) {
  const auto content = content_of_file(path);
  if (content == Content::thin_archive) {
    return read_thin_archive(path, origin, depth_of, readers);
  }
  try {
    std::ifstream file(path, std::ios::binary);
    check_is_whole(content, file_size(path), reader_of(file, path));
    if (content == Content::cubin) {
      return {origin, read_cubin(path, origin, depth_of, readers)};
    }
    const TemporaryFolder folder;
    return {.origin = origin,
            .entries = read_cubins(extract_cubins(path, folder.path(), readers), origin, depth_of,
                                   readers),
            .unread = uncompiled_kernels(path, origin, readers)};
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", origin, error.what()), "");
  }
}

Inventory read_folder(const Path& folder, const DepthOf& depth_of) {
  std::set<Path> files;
  try {
    for (const auto& file : fs::recursive_directory_iterator(folder)) {
      std::error_code broken_link;
      if (file.is_regular_file(broken_link)) {
        files.insert(file.path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw bad_input(
        fmt::format("cannot read all of {}: {}", folder.string(), error.code().message()),
        "Name the binaries themselves, or a folder that you may read.");
  }
  std::set<Path> seen; // a library and the links to it
  Inventory inventory{folder};
  for (const auto& path : files) {
    if (seen.insert(canonical(path)).second && holds_code(content_of_file(path))) {
      progress("reading " + path.string());
      inventory.append(read_binary(path, path, depth_of));
    }
  }
  drop_superseded(inventory.entries);
  return inventory;
}

} // namespace callcost
