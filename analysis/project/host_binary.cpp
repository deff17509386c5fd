#include "project/host_binary.hpp"

#include "read/build_text.hpp"
#include "read/content.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"

#include <fstream>

namespace callcost {

namespace fs = std::filesystem;

bool is_program(const Path& file) {
  std::string start(telling_bytes, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return content_of(start) == Content::host_code && is_linked_program(start);
}

std::set<Path> programs_under(const Path& folder) {
  constexpr int deepest = 3;
  std::set<Path> programs;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder,
                                              fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); entry.increment(unreadable)) {
    if (entry.depth() == deepest || entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    }
    const auto status = entry->symlink_status(unreadable);
    if (is_regular_file(status) &&
        (status.permissions() & fs::perms::owner_exec) != fs::perms::none && is_program(*entry)) {
      programs.insert(*entry);
    }
  }
  return programs;
}

// Linking keeps a symbol's size but may make it local, so sizes are what identify an object.
SymbolSizes symbols_of(const Path& file, std::string_view types) {
  SymbolSizes sizes;
  const auto listing = run_process({{"nm", "--portability", "--defined-only", file}}).output;
  for (std::string_view rest = listing; !rest.empty();) {
    const auto fields = split_words(scan::take_until(rest, '\n'));
    if (fields.size() == 4 && scan::contains(types, fields[1]) &&
        (std::isupper(fields[1][0]) != 0 || !sizes.contains(fields[0]))) {
      sizes[fields[0]] = fields[3];
    }
  }
  return sizes;
}

Words dynamic_entries(const Path& binary, std::string_view tag) {
  Words values;
  const auto listing = run_process({{"objdump", "--private-headers", binary}}).output;
  for (std::string_view rest = listing; !rest.empty();) {
    if (auto line = scan::trimmed(scan::take_until(rest, '\n'));
        scan::take_until(line, ' ') == tag) {
      values.emplace_back(scan::trimmed(line));
    }
  }
  return values;
}

} // namespace callcost
