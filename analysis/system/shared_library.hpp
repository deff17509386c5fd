#pragma once

#include "model/error.hpp"

#include <dlfcn.h>

#include <string>

namespace callcost {

// A library stays loaded until the process ends, since drivers and compilers crash when unloaded.
class SharedLibrary {
public:
  explicit SharedLibrary(const std::string& name)
      : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) {
      throw tool_failed(dlerror(), "");
    }
  }

  // Null if the library has no such function.
  template <typename Signature> Signature* optional_function(const std::string& name) const {
    return reinterpret_cast<Signature*>(dlsym(handle_, name.c_str()));
  }

  template <typename Signature> Signature* function(const std::string& name) const {
    auto* found = optional_function<Signature>(name);
    if (found == nullptr) {
      throw tool_failed(name_ + " has no function " + name, "It is too old; update it.");
    }
    return found;
  }

private:
  std::string name_;
  void* handle_;
};

} // namespace callcost
