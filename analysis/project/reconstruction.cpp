#include "project/targets.hpp"

#include "model/error.hpp"
#include "read/build_text.hpp"
#include "read/content.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <fstream>

namespace callcost {
namespace {

namespace fs = std::filesystem;

bool is_program(const Path& file) {
  std::string start(telling_bytes, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return content_of(start) == Content::host_code && is_linked_program(start);
}

// The programs up to a few folders deep, hidden folders aside.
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

using SymbolSizes = std::map<std::string, std::string>;

// The defined symbols whose letter, as nm prints it, is among `types`. Linking may make a symbol
// local but keeps its size, so the sizes identify an object.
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

std::vector<BuildStep> members_of(const Path& program, const std::vector<BuildStep>& compiles,
                                  const std::vector<SymbolSizes>& defined) {
  const auto present = symbols_of(program, "TDBRtdbr");
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < compiles.size(); ++index) {
    std::size_t matched = 0;
    bool differs = false;
    for (const auto& [symbol, size] : defined[index]) {
      if (const auto found = present.find(symbol); found != present.end()) {
        ++matched;
        differs |= found->second != size;
      }
    }
    if (compiles[index].output == program || (matched > 0 && !differs)) {
      order.push_back(index);
    }
  }
  // One source, compiled for two programs, can give two objects that both fit. Then the object
  // whose path has the program's name wins.
  auto by_claim = order;
  std::ranges::stable_partition(by_claim, [&](std::size_t index) {
    const auto object = compiles[index].output.lexically_relative(compiles[index].folder);
    return scan::contains(object.string(), program.stem().string());
  });
  SymbolSizes taken;
  for (const auto index : by_claim) {
    const auto is_taken = [&](const auto& symbol) { return taken.contains(symbol.first); };
    if (std::ranges::any_of(defined[index], is_taken)) {
      std::erase(order, index);
    } else {
      taken.insert(defined[index].begin(), defined[index].end());
    }
  }
  std::vector<BuildStep> members;
  for (const auto index : order) {
    auto& member = members.emplace_back(compiles[index]);
    member.has_own_command = member.output != program;
    member.output += member.has_own_command ? "" : fmt::format(".{}.o", index);
  }
  return members;
}

// The ids of the relocatable objects in the file, in the order in which they were linked.
std::string module_ids(const Path& file) {
  return run_process({{"readelf", "--string-dump=__nv_module_id", file}}).output;
}

// The order of a device link sets the addresses of variables, which are part of the machine code.
void sort_as_linked(const Path& binary, std::vector<BuildStep>& members) {
  const auto linked = module_ids(binary);
  std::map<Path, std::size_t> places;
  for (const auto& member : members) {
    const auto own = member.is_relocatable() ? module_ids(member.output) : "";
    std::string id(scan::trimmed(std::string_view(own).substr(own.rfind(' ') + 1), "\n"));
    if (id.empty()) {
      // With no object to read, the source's name has to do. Every id holds it.
      id = fmt::format("_{}_{}_", member.source_name().size(), member.source_name());
      std::ranges::replace_if(id, std::not_fn(scan::is_word), '_');
    }
    places[member.output] = linked.find(id);
  }
  std::ranges::stable_sort(members, {}, [&](const auto& member) { return places[member.output]; });
}

void add_libraries(const Path& binary, std::vector<Flag>& flags) {
  flags.push_back(flag_of("-Xlinker=--no-as-needed"));
  for (const auto& library : dynamic_entries(binary, "NEEDED")) {
    if (library.starts_with("libcudart.")) {
      flags.push_back(flag_of("-cudart=shared"));
    } else if (library.starts_with("libcuda.")) {
      flags.push_back(flag_of("-lcuda"));
    } else if (!library.starts_with("ld-") && !library.starts_with("libc.")) {
      flags.push_back(flag_of("-Xlinker=-l:" + library));
    }
  }
  for (const char* tag : {"RUNPATH", "RPATH"}) {
    for (const auto& folders : dynamic_entries(binary, tag)) {
      for (std::string_view rest = folders; !rest.empty();) {
        auto given = scan::take_until(rest, ':');
        auto folder = scan::take(given, "$ORIGIN") ? binary.parent_path().string() : "";
        flags.push_back(nvcc_flag("L", folder += given));
        flags.push_back(flag_of("-Xlinker=\"-rpath=" + folder + "\""));
      }
    }
  }
  for (const auto& name : dynamic_entries(binary, "SONAME")) {
    flags.push_back(flag_of("-Xlinker=-soname=" + name));
  }
  if (is_shared_library(binary)) {
    flags.push_back(flag_of("-shared"));
  }
}

void add_target(const Path& binary, std::vector<BuildStep> members, std::vector<Target>& targets) {
  const auto unit = std::ranges::find(members, StepKind::cuda_compile, &BuildStep::kind);
  if (unit == members.end()) {
    return;
  }
  auto link = link_like(*unit);
  link.output = binary.empty() ? unit->folder / "program" : binary;
  if (!binary.empty()) {
    sort_as_linked(binary, members);
  }
  for (const auto& member : members) {
    link.flags.push_back(input_flag(member.output));
  }
  if (!binary.empty()) {
    add_libraries(binary, link.flags);
  }
  members.push_back(link);
  targets.push_back({.name = link.output.filename(),
                     .binary = binary,
                     .has_guessed_link = true,
                     .steps = std::move(members)});
}

} // namespace

bool is_shared_library(const Path& binary) {
  // A program names its loader, or is linked statically.
  const auto listing = run_process({{"objdump", "--private-headers", binary}}).output;
  return !scan::contains(listing, " INTERP ") && scan::contains(listing, " NEEDED ");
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

std::vector<Target> reconstruct_targets(const Steps& compiles, const Path& folder,
                                        const Path& binary) {
  std::vector<SymbolSizes> defined;
  auto programs = binary.empty() ? programs_under(folder) : std::set{canonical(binary)};
  for (const auto& step : compiles) {
    const bool is_linked = is_program(step.output);
    defined.push_back(is_linked ? SymbolSizes() : symbols_of(step.output, "TDBR"));
    if (is_linked && binary.empty()) {
      programs.insert(step.output);
    }
  }
  std::vector<Target> targets;
  for (const auto& program : programs) {
    add_target(program, members_of(program, compiles, defined), targets);
  }
  if (!targets.empty()) {
    return targets;
  }
  // The program is stripped, or not there. Then the database must be of one program alone.
  auto members = compiles;
  std::set<Path> sources;
  for (auto& member : members) {
    if (!sources.insert(member.source).second) {
      throw bad_input(
          fmt::format("{} is compiled twice, and no program in {} shows which object is its own",
                      member.source.string(), folder.string()),
          "Build the project, unstripped, or name the program with --binary.");
    }
    // A command that also links names the program, which nvcc would not take as an input.
    member.has_own_command = scan::is_among(member.output.extension().string(), {".o", ".obj"}) &&
                             std::ranges::count(compiles, member.output, &BuildStep::output) == 1;
    member.output += member.has_own_command ? "" : fmt::format(".{}.o", sources.size());
  }
  add_target(binary.empty() ? Path() : canonical(binary), members, targets);
  return targets;
}

} // namespace callcost
