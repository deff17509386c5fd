#include "cli/binaries.hpp"

#include "cli/console.hpp"
#include "cli/cuobjdump.hpp"
#include "cli/long_names.hpp"
#include "explain/selection.hpp"
#include "read/code.hpp"
#include "read/scan.hpp"
#include "system/interrupt.hpp"
#include "system/mapped_file.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <future>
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

void add_code(const Path& path, const Cubin& cubin, const std::vector<Entry*>& entries) {
  Process nvdisasm{{installation().nvdisasm}};
  nvdisasm.arguments.insert(nvdisasm.arguments.end(), listing_flags.begin(), listing_flags.end());
  nvdisasm.arguments.push_back(absolute(path));
  const auto finished = run_process(nvdisasm);
  stop_if_interrupted();
  if (!finished.succeeded()) {
    warn(fmt::format("{}: the calls and spills of its {} code are unknown, since nvdisasm {}: {}",
                     entries[0]->source, cubin.arch, finished.how_it_ended(),
                     scan::trimmed(finished.errors, " \n")));
    return;
  }
  const auto listing = parse_listing(finished.output);
  for (auto* entry : entries) {
    auto& kernel = entry->kernel;
    kernel.code = read_code(cubin, listing, kernel.symbol);
    count_own_spills(cubin, *listing.find(kernel.symbol), kernel.resources);
  }
}

std::vector<Entry> read_cubin(const Path& path, const std::string& origin,
                              const WantsCode& wants_code) {
  const MappedFile file(path);
  const auto cubin = parse_cubin(file.bytes());
  auto entries = entries_of(kernels_of(cubin), origin);
  std::vector<Entry*> wanted;
  for (auto& entry : entries) {
    if (wants_code(entry)) {
      wanted.push_back(&entry);
    }
  }
  if (!wanted.empty()) {
    add_code(path, cubin, wanted);
    demangle_long_names(entries);
  }
  return entries;
}

std::vector<Entry> read_cubins(const std::vector<Path>& cubins, const std::string& origin,
                               const WantsCode& wants_code) {
  // A listing can take a gigabyte, so more cores than this are left idle.
  const std::size_t at_once = std::min<std::size_t>(usable_cores(), 8);
  std::vector<Entry> entries;
  std::deque<std::future<std::vector<Entry>>> running;
  for (std::size_t started = 0; started < cubins.size() || !running.empty();) {
    if (started < cubins.size() && running.size() < at_once) {
      running.push_back(
          std::async(std::launch::async, read_cubin, cubins[started++], origin, wants_code));
      continue;
    }
    stop_if_interrupted();
    progress(fmt::format("reading cubin {} of {} in {}", started - running.size() + 1,
                         cubins.size(), origin));
    std::ranges::move(running.front().get(), std::back_inserter(entries));
    running.pop_front();
  }
  return entries;
}

// A thin archive only names its objects, and cuobjdump does not follow the names.
std::vector<Entry> read_thin_archive(const Path& path, const std::string& origin,
                                     const WantsCode& wants_code) {
  const auto finished = run_process({{"ar", "t", absolute(path)}});
  if (!finished.succeeded()) {
    throw bad_input("ar cannot list this thin archive: " + finished.errors,
                    "Keep it beside its objects.");
  }
  std::vector<Entry> entries;
  for (std::string_view members = finished.output; !members.empty();) {
    const Path member = scan::take_until(members, '\n');
    if (content_of_file(member) != Content::thin_archive) {
      std::ranges::move(read_binary(member, origin, wants_code), std::back_inserter(entries));
    }
  }
  return entries;
}

} // namespace

Content content_of_file(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  return content_of(reader_of(file, path)(0, telling_bytes));
}

bool holds_code(Content content) {
  return content == Content::cubin || content == Content::fatbin || content == Content::host_code ||
         content == Content::archive || content == Content::thin_archive;
}

std::vector<Entry> read_binary(const Path& path, const std::string& origin,
                               const WantsCode& wants_code) {
  const auto content = content_of_file(path);
  if (content == Content::thin_archive) {
    return read_thin_archive(path, origin, wants_code);
  }
  try {
    std::ifstream file(path, std::ios::binary);
    const auto read_at = reader_of(file, path);
    check_is_whole(content, file_size(path), read_at);
    if (content == Content::cubin) {
      return read_cubin(path, origin, wants_code);
    }
    if (is_linked_program(read_at(0, telling_bytes))) {
      auto entries = dump_resources(path, origin);
      if (std::ranges::none_of(entries, [&](const Entry& entry) {
            return entry.kernel.awaits_link || wants_code(entry);
          })) {
        return entries;
      }
    }
    // Ctrl-C would otherwise leave gigabytes of cubins behind.
    const InterruptGuard guard;
    const TemporaryFolder folder;
    return read_cubins(extract_cubins(path, folder.path()), origin, wants_code);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", origin, error.what()), "");
  }
}

std::vector<Entry> read_folder(const Path& folder, const WantsCode& wants_code) {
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
  std::vector<Entry> entries;
  for (const auto& path : files) {
    if (seen.insert(canonical(path)).second && holds_code(content_of_file(path))) {
      progress("reading " + path.string());
      std::ranges::move(read_binary(path, path, wants_code), std::back_inserter(entries));
    }
  }
  drop_superseded(entries);
  return entries;
}

} // namespace callcost
