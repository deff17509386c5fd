#include "tools/cuobjdump.hpp"

#include "model/error.hpp"
#include "read/content.hpp"
#include "read/log_lines.hpp"
#include "read/scan.hpp"
#include "system/interrupt.hpp"
#include "system/mapped_file.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace callcost {
namespace {

// The binary is linked under a fixed name, from which cuobjdump makes the cubins' names.
constexpr const char* link_name = "binary";

void run_cuobjdump(const BinaryReaders& readers, const Path& binary, Process process) {
  create_symlink(absolute(binary), process.folder / link_name);
  process.arguments.insert(process.arguments.begin(), readers.cuobjdump);
  process.arguments.emplace_back(link_name);
  const auto finished = run_process(process);
  stop_if_interrupted();
  if (!finished.succeeded() && !scan::contains(finished.errors, "does not contain device code")) {
    throw bad_input(fmt::format("cuobjdump {}: {}", finished.how_it_ended(),
                                scan::trimmed(finished.errors, " \n")),
                    "The binary may be truncated or damaged, or from a toolkit that this cuobjdump "
                    "cannot read.");
  }
}

// cuobjdump names a cubin after its sources where it knows them. Then two of one name overwrite
// each other, and a link of many has a name too long for a file. So it gets a copy without the
// names.
Path without_source_names(const Path& binary, const Path& copy) {
  const auto fields = fatbin_name_fields(MappedFile(binary).bytes());
  if (fields.empty()) {
    return binary;
  }
  write_file(copy, MappedFile(binary).bytes());
  std::fstream file(copy, std::ios::binary | std::ios::in | std::ios::out);
  for (const auto field : fields) {
    file.seekp(static_cast<std::streamoff>(field)) << std::string(fatbin_name_field_bytes, '\0');
  }
  if (!file.flush()) {
    throw tool_failed("cannot change a temporary copy: " + system_cause(), "Make room in TMPDIR.");
  }
  return copy;
}

} // namespace

std::vector<std::string> ptx_kernels_in(std::string_view fatbin, const BinaryReaders& readers) {
  const TemporaryFolder folder;
  write_file(folder.path() / "fatbin", fatbin);
  std::vector<std::string> symbols;
  LineSplitter lines([&](std::string_view line) {
    constexpr std::string_view directive = ".entry ";
    const auto at = line.starts_with('.') ? line.find(directive) : scan::nowhere;
    if (at != scan::nowhere && !line.starts_with(".extern") && !line.starts_with(".file")) {
      line.remove_prefix(at + directive.size());
      symbols.emplace_back(scan::trimmed(scan::take_until(line, '(')));
    }
  });
  run_cuobjdump(readers, folder.path() / "fatbin",
                {.arguments = {"-ptx"},
                 .folder = folder.path(),
                 .on_output = [&](std::string_view piece) { lines.feed(piece); }});
  return symbols;
}

std::vector<Path> extract_cubins(const Path& binary, const Path& folder,
                                 const BinaryReaders& readers) {
  const TemporaryFolder scratch;
  Process process{{"-xelf", "all"}, folder};
  // cuobjdump passes over relocatable code where there is linked code too, as after `ld -r`.
  if (!is_linked_program(MappedFile(binary).bytes())) {
    process.arguments.emplace_back("-all");
  }
  run_cuobjdump(readers, without_source_names(binary, scratch.path() / link_name), process);
  scratch.require_room(); // cuobjdump leaves a cut cubin, and succeeds.
  // cuobjdump names the cubins binary.NUMBER.ARCH.cubin.
  std::vector<std::pair<OptionalCount, Path>> numbered;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    if (name != link_name) {
      auto rest = std::string_view(name).substr(name.find('.') + 1);
      numbered.emplace_back(scan::take_number(rest), file.path());
    }
  }
  std::ranges::sort(numbered);
  std::vector<Path> cubins;
  std::ranges::transform(numbered, std::back_inserter(cubins),
                         &std::pair<OptionalCount, Path>::second);
  return cubins;
}

} // namespace callcost
