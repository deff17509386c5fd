#pragma once

// The launch at which a program is stopped, in a form that any build's kernel can be given.

#include "cuda/gpu.hpp"
#include "inject/observer.hpp"

#include <string_view>

namespace callcost {

class ProgramLaunch {
public:
  // The intercepted launch must outlive this, and its handle must be a CUfunction.
  ProgramLaunch(Gpu& gpu, const InterceptedLaunch& launch, CUfunc_cache cache_preference);

  [[nodiscard]] CUfunction function() const { return launch_.handle; }
  [[nodiscard]] CUmodule module() const { return module_; }
  // The bytes of each parameter.
  [[nodiscard]] std::vector<std::string_view> parameters() const;

  // Gives another build's kernel what the program has set on its own. Throws if that kernel takes
  // other parameters.
  void prepare(CUfunction other) const;
  void queue(CUfunction function) const;

private:
  Gpu& gpu_;
  const InterceptedLaunch& launch_;
  CUmodule module_ = nullptr;
  std::vector<ParameterPlace> layout_;
  std::vector<CUlaunchAttribute> attributes_;
  CUfunc_cache cache_preference_;
};

} // namespace callcost
