#include "project/machine_code.hpp"

#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "read/build_text.hpp"
#include "read/cubin.hpp"
#include "read/scan.hpp"
#include "tools/binaries.hpp"
#include "tools/cuobjdump.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

BinaryReaders readers_of(const BuildRunner& build_runner) {
  return {build_runner.toolkit().cuobjdump, build_runner.toolkit().nvdisasm};
}

// Part of the key of the cache, so that code which could not be read is tried again once it can be.
std::string reader_name(const BuildRunner& build_runner, const std::string& arch) {
  const auto& toolkit = build_runner.toolkit();
  try {
    return toolkit.version + nvdisasm_for(arch, toolkit.nvdisasm).string();
  } catch (const Error&) {
    return toolkit.version;
  }
}

// The nvlink of early CUDA 12 marks its sm_90a code as sm_90.
std::string key_in(const BuildRunner& build_runner, const Path& binary, const std::string& arch) {
  const bool may_lack_mark = arch == "sm_90a" &&
                             build_runner.toolkit().release() < CudaRelease{12, 8} &&
                             std::ranges::count(architectures_in(build_runner, binary), arch) == 0;
  return may_lack_mark ? "sm_90" : architecture_key(arch);
}

// One line for each symbol: a letter (Undefined, Kernel, Variable or Defined), then its name. A
// function has another if its Address is taken, or it makes an Indirect call.
std::string list_symbols(const Path& object, const BinaryReaders& readers) {
  const TemporaryFolder folder;
  std::string lines;
  for (const auto& file : extract_cubins(object, folder.path(), readers)) {
    const auto bytes = read_file(file);
    lines += "-\n";
    for (const auto& symbol : parse_cubin(bytes).symbols) {
      const bool is_variable = !symbol.is_function && symbol.size > 1 &&
                               symbol.name.starts_with("_Z") && !symbol.name.starts_with("_ZTV");
      const char role = symbol.section == 0 ? 'U'
                        : symbol.is_kernel  ? 'K'
                        : is_variable       ? 'V'
                                            : 'D';
      lines += fmt::format("{}{}\n", role, symbol.name);
      lines += symbol.address_taken_as ? fmt::format("A{}\n", symbol.name) : "";
      lines += symbol.calls_signatures.empty() ? "" : fmt::format("I{}\n", symbol.name);
    }
  }
  return lines;
}

} // namespace

std::vector<Kernel> kernels_in(const BuildRunner& build_runner, const Path& binary,
                               const std::string& arch, Depth depth) {
  const auto key = key_in(build_runner, binary, arch);
  const auto is_wanted = [&](const Entry& entry) {
    return architecture_key(entry.kernel.arch) == key;
  };
  const auto topic =
      arch + reader_name(build_runner, arch) + (depth == Depth::inlining ? " inlined" : "");
  const auto text = build_runner.cached(binary, topic, [&] {
    std::vector<Kernel> kernels;
    const auto depth_of = [&](const Entry& entry) {
      return is_wanted(entry) ? depth : Depth::name;
    };
    for (auto& entry :
         read_binary(binary, proximate(binary), depth_of, readers_of(build_runner)).entries) {
      if (is_wanted(entry)) {
        kernels.push_back(std::move(entry.kernel));
      }
    }
    return kernels_to_text(kernels);
  });
  return parse_kernels(text, "what the cache knows of " + binary.string());
}

std::int64_t code_bytes_in(const BuildRunner& build_runner, const Path& binary,
                           const std::string& arch) {
  const auto key = key_in(build_runner, binary, arch);
  return std::stoll(build_runner.cached(binary, "code bytes " + arch, [&] {
    const TemporaryFolder folder;
    std::uint64_t total = 0;
    for (const auto& file : cubins_of(binary, folder.path(), readers_of(build_runner))) {
      const auto bytes = read_file(file);
      const auto cubin = parse_cubin(bytes);
      for (const auto& section : cubin.sections) {
        const bool is_code = section.name.starts_with(".text.");
        total += is_code && architecture_key(cubin.arch) == key ? section.size : 0;
      }
    }
    return std::to_string(total);
  }));
}

Words architectures_in(const BuildRunner& build_runner, const Path& binary) {
  return split_words(build_runner.cached(binary, "architectures", [&] {
    std::set<std::string> found;
    std::string text;
    const auto names_only = [](const Entry&) { return Depth::name; };
    for (const auto& entry :
         read_binary(binary, proximate(binary), names_only, readers_of(build_runner)).entries) {
      const auto arch = entry.kernel.arch.value_or("");
      text += found.insert(arch).second ? arch + " " : "";
    }
    return text;
  }));
}

DeviceSymbols device_symbols_of(const BuildRunner& build_runner, const Path& object) {
  const auto lines = build_runner.cached(
      object, "linkage", [&] { return list_symbols(object, readers_of(build_runner)); });
  DeviceSymbols symbols{.is_known = !lines.empty()};
  for (std::string_view rest = lines; !rest.empty();) {
    const auto line = scan::take_until(rest, '\n');
    if (line.size() < 2 || line[1] == '.') {
      continue;
    }
    (line[0] == 'U'   ? symbols.needed
     : line[0] == 'A' ? symbols.address_taken
     : line[0] == 'I' ? symbols.indirect_callers
                      : symbols.defined)
        .emplace(line.substr(1));
    symbols.has_kernels |= line[0] == 'K';
    if (line[0] == 'V') {
      symbols.variables.emplace(line.substr(1));
    }
  }
  return symbols;
}

} // namespace callcost
