#include "project/edits/build_system.hpp"

#include "project/edits/wording.hpp"

namespace callcost {

const BuildSystemEdits& edits_for(const Target& target) {
  switch (target.system) {
  case BuildSystem::cmake:
    return cmake_edits();
  case BuildSystem::meson:
    return meson_edits();
  default:
    return make_edits();
  }
}

Edits unity_edits(const Target& target, const BuildStep& home, const std::vector<Flag>& added) {
  auto unity = home;
  unity.source = target.root / "unity.cu";
  while (exists(unity.source)) {
    unity.source.replace_filename("device_" + unity.source.filename().string());
  }
  unity.output = Path(unity.source).replace_extension(".o");
  Words includes;
  for (const auto* unit : target.relocatable_units()) {
    includes.push_back(fmt::format("#include \"{}\"", from_root(target, unit->source)));
  }
  auto edits = edits_for(target).unity(target, home, unity, added);
  edits.insert(edits.begin(), created(unity.source, includes));
  return edits;
}

} // namespace callcost
