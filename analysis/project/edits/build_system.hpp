#pragma once

// Each change in the words of one build system. `target` is as the user builds it now.

#include "model/project.hpp"

namespace callcost {

using Edits = std::vector<Edit>;

class BuildSystemEdits {
public:
  virtual ~BuildSystemEdits() = default;

  [[nodiscard]] virtual Edits lto(const Target& target, const Words& compile,
                                  const Words& link) const = 0;
  // Builds `unity`, whose source exists by then, in place of the relocatable units. `home` is the
  // unit whose place it takes, and `added` are the flags that it has from the others.
  [[nodiscard]] virtual Edits unity(const Target& target, const BuildStep& home,
                                    const BuildStep& unity,
                                    const std::vector<Flag>& added) const = 0;
  // `whole_program` are the steps as they are to be.
  [[nodiscard]] virtual Edits no_rdc(const Target& target, const Units& whole_program) const = 0;
};

const BuildSystemEdits& cmake_edits();
const BuildSystemEdits& meson_edits();
const BuildSystemEdits& make_edits();

const BuildSystemEdits& edits_for(const Target& target);

// With the edit that creates the new source.
Edits unity_edits(const Target& target, const BuildStep& home, const std::vector<Flag>& added);

} // namespace callcost
