#include "project/discovery.hpp"
#include "project/edits/build_system.hpp"
#include "project/edits/wording.hpp"

#include <map>
#include <set>

namespace callcost {
namespace {

std::string cmake_text(const std::string& text) { return escaped(text, "\\\"$;"); }

std::string cmake_path(const Target& target, const Path& file) {
  return fmt::format("\"${{CMAKE_SOURCE_DIR}}/{}\"", cmake_text(from_root(target, file)));
}

std::string owners_of(const Target& target, const Units& units) {
  std::set<std::string> owners{target.name};
  for (const auto* unit : units) {
    owners.insert(owner_of(*unit, target.name));
  }
  return joined(owners, " ", std::identity());
}

std::string separable_off(const Target& target) {
  return fmt::format("set_property(TARGET {} PROPERTY CUDA_SEPARABLE_COMPILATION OFF)",
                     owners_of(target, target.relocatable_units()));
}

Edit in_cmake_lists(const Target& target, const Words& lines) {
  return appended(target.root / "CMakeLists.txt", lines);
}

class CmakeEdits : public BuildSystemEdits {
public:
  [[nodiscard]] Edits lto(const Target& target, const Words& compile,
                          const Words& link) const override {
    // INTERPROCEDURAL_OPTIMIZATION would turn on the host's LTO too, which was not measured.
    Words lines;
    std::set<std::string> owners;
    for (const auto* unit : target.relocatable_units()) {
      if (const auto owner = owner_of(*unit, target.name); owners.insert(owner).second) {
        for (const auto& word : compile) {
          lines.push_back(
              fmt::format("target_compile_options({} PRIVATE \"$<$<COMPILE_LANGUAGE:CUDA>:{}>\")",
                          owner, word));
        }
      }
    }
    for (const auto& step : target.steps) {
      if (step.kind == StepKind::device_link) {
        lines.push_back(fmt::format("target_link_options({} PRIVATE {})",
                                    owner_of(step, target.name),
                                    joined(link, " ", [](const auto& word) {
                                      return fmt::format("\"$<DEVICE_LINK:{}>\"", cmake_text(word));
                                    })));
      }
    }
    return {in_cmake_lists(target, lines)};
  }

  [[nodiscard]] Edits unity(const Target& target, const BuildStep& home, const BuildStep& unity,
                            const std::vector<Flag>& added) const override {
    const auto units = target.relocatable_units();
    const auto owner = owner_of(home, target.name);
    const auto owners = owners_of(target, units);
    Words lines{
        fmt::format("target_sources({} PRIVATE {})", owner, cmake_path(target, unity.source)),
        "set_property(SOURCE"};
    for (const auto* unit : units) {
      lines.push_back("  " + cmake_path(target, unit->source));
    }
    lines.push_back(fmt::format("  TARGET_DIRECTORY {} PROPERTY HEADER_FILE_ONLY ON)", owners));
    lines.push_back(separable_off(target));
    for (const auto& flag : added) {
      lines.push_back(flag.name == "D"
                          ? fmt::format("target_compile_definitions({} PRIVATE \"{}\")", owner,
                                        cmake_text(flag.value))
                          : fmt::format("target_include_directories({} PRIVATE {})", owner,
                                        cmake_path(target, flag.value)));
    }
    return {in_cmake_lists(target, lines), remove_rdc()};
  }

  [[nodiscard]] Edits no_rdc(const Target& target, const Units& whole_program) const override {
    if (whole_program.size() == target.relocatable_units().size()) {
      return {in_cmake_lists(target, {separable_off(target)}), remove_rdc()};
    }
    // CMake does not take the flag off one source, so these get a library of their own.
    std::map<std::string, Units> by_owner;
    for (const auto* unit : whole_program) {
      by_owner[owner_of(*unit, target.name)].push_back(unit);
    }
    Words lines;
    for (const auto& [owner, units] : by_owner) {
      const auto library = owner + "_whole_program";
      lines.push_back(fmt::format(
          "add_library({} OBJECT {})", library,
          joined(units, " ", [&](const auto* unit) { return cmake_path(target, unit->source); })));
      lines.push_back(
          fmt::format("set_property(TARGET {} PROPERTY CUDA_SEPARABLE_COMPILATION OFF)", library));
      for (const char* property :
           {"INCLUDE_DIRECTORIES", "COMPILE_DEFINITIONS", "COMPILE_OPTIONS"}) {
        lines.push_back(
            fmt::format("set_property(TARGET {0} PROPERTY {1} $<TARGET_PROPERTY:{2},{1}>)", library,
                        property, owner));
      }
      lines.push_back(
          fmt::format("target_sources({} PRIVATE $<TARGET_OBJECTS:{}>)", owner, library));
    }
    return {take_out(target, whole_program), in_cmake_lists(target, lines)};
  }
};

} // namespace

const BuildSystemEdits& cmake_edits() {
  static const CmakeEdits build_system;
  return build_system;
}

} // namespace callcost
