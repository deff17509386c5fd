#include "inspect/inputs.hpp"

#include "inspect/saved_kernels.hpp"
#include "metrics/notices.hpp"
#include "read/log.hpp"
#include "system/console.hpp"
#include "tools/long_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace callcost {
namespace {

constexpr const char* how_to_get_a_report =
    "Build with -Xptxas=-v, and with -Xnvlink=-v too under -rdc or LTO (clang: -Xcuda-ptxas -v). "
    "The reports go to standard error, so save them with 2>&1, from a build that compiles the "
    "kernels again. Or give the binary itself.";

Input from_binary(Inventory inventory) {
  const auto origin = inventory.origin;
  if (std::ranges::any_of(inventory.entries, [](const Entry& e) { return e.kernel.awaits_link; })) {
    warn(origin + " holds -rdc code from before the device link, so its figures are not final: the "
                  "link adds what the callees need. Inspect the linked program.");
  }
  return {std::move(inventory),
          bad_input(origin + " holds no kernel's machine code",
                    "PTX and LTO objects have none yet. Give a binary that was built for a real "
                    "architecture, as with -arch=sm_90, or the log of a build with -Xptxas=-v.")};
}

Content readable_content(std::string_view first_bytes, const std::string& origin) {
  const auto content = content_of(first_bytes);
  if (content == Content::packed) {
    throw bad_input(origin + " is compressed",
                    "Unpack it first, as in `zcat build.log.gz | callcost inspect -`.");
  }
  if (content == Content::windows_code) {
    throw bad_input(origin + " is a Windows binary",
                    "Give the output of `cuobjdump -res-usage` on Windows, or the cubins of "
                    "`cuobjdump -xelf all`.");
  }
  return content;
}

// A pipe can be read only once, so its start is held back until it tells what follows.
Input read_stream(const std::string& path, const std::string& origin, const DepthOf& depth_of) {
  std::string held;
  std::optional<Content> content;
  LogReader log(origin);
  std::size_t total_bytes = 0;
  read_pieces(path, [&](std::string_view piece) {
    constexpr std::size_t mebibyte = 1 << 20;
    if (total_bytes / (64 * mebibyte) != (total_bytes + piece.size()) / (64 * mebibyte)) {
      progress(fmt::format("read {} MiB of {}", total_bytes / mebibyte, origin));
    }
    total_bytes += piece.size();
    if (content == Content::log) {
      log.feed(piece);
      return;
    }
    held += piece;
    if (held.size() > max_whole_file_bytes) {
      throw bad_input(
          fmt::format("{} is larger than the limit of {} MiB for a result or a piped binary",
                      origin, max_whole_file_bytes / mebibyte),
          "Name a binary by its path.");
    }
    if (!content && held.size() >= telling_bytes) {
      content = readable_content(held, origin);
    }
    if (content == Content::log) {
      log.feed(std::exchange(held, {}));
    }
  });
  if (total_bytes == 0) {
    return {{.origin = origin, .unread = {{origin, "is empty. Give the log of the build."}}},
            bad_input(origin + " is empty", how_to_get_a_report)};
  }
  if (!content) {
    content = readable_content(held, origin);
  }
  if (content == Content::result) {
    auto inventory = read_saved_result(held, origin);
    if (inventory.gap) {
      warn(*inventory.gap);
    }
    return {std::move(inventory)};
  }
  if (content == Content::log) {
    log.feed(held);
    auto reading = log.finish();
    std::ranges::for_each(reading.warnings, warn);
    return input_from_log(std::move(reading), origin);
  }
  const TemporaryFolder folder;
  write_file(folder.path() / "piped", held);
  return from_binary(read_binary(folder.path() / "piped", origin, depth_of));
}

} // namespace

Input input_from_log(LogReading reading, const std::string& origin) {
  Inventory inventory{origin, entries_of(std::move(reading.kernels), origin),
                      std::move(reading.functions), std::move(reading.notices)};
  std::string cause = origin + " holds no kernel's resource report";
  for (const auto& gap : reading.gaps) {
    cause += "\n" + inventory.unread.emplace_back(origin, gap).message();
  }
  for (const auto& notice : inventory.notices | std::views::take(3)) {
    const auto& kind = kind_of(notice);
    cause +=
        fmt::format("\nThe compiler says: {:.400}\n{} {}", notice.text, kind.meaning, kind.remedy);
  }
  if (!reading.has_report) {
    inventory.unread.push_back({origin, "holds no resource report, so kernels may be missing. "
                                        "Build with -Xptxas=-v, or give the binary."});
  }
  return {std::move(inventory), bad_input(cause, how_to_get_a_report)};
}

Input read_input(const std::string& path, const DepthOf& depth_of) {
  if (path == "-") {
    return read_stream(path, "standard input", depth_of);
  }
  std::error_code absent;
  const auto status = std::filesystem::status(path, absent);
  if (is_directory(status)) {
    return from_binary(read_folder(path, depth_of));
  }
  if (is_regular_file(status) && holds_code(content_of_file(path))) {
    return from_binary(read_binary(path, path, depth_of));
  }
  return read_stream(path, path, depth_of);
}

} // namespace callcost
