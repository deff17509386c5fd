#include "jit_link.hpp"

#include "system/files.hpp"
#include "system/shared_library.hpp"

#include <fmt/core.h>

namespace callcost {

namespace {

// The library is that of whichever toolkit built the variant, and nvJitLink.h binds to one release
// only. So the few functions used here are declared by hand. The first releases of CUDA 12 have
// them only under versioned names.
template <typename Signature>
Signature* link_function(const SharedLibrary& library, const std::string& name) {
  auto* plain = library.optional_function<Signature>("nvJitLink" + name);
  return plain != nullptr ? plain : library.function<Signature>("__nvJitLink" + name + "_12_0");
}

} // namespace

bool jit_link(const std::vector<std::string>& arguments) {
  constexpr int unknown_option = 1;
  constexpr int ltoir_input = 3;
  constexpr int fatbin_input = 4;
  const SharedLibrary library(arguments.at(0));
  std::vector<const char*> options;
  std::vector<const char*> inputs;
  for (std::size_t index = 1; index + 2 < arguments.size(); ++index) {
    (arguments[index].starts_with('-') ? options : inputs).push_back(arguments[index].c_str());
  }

  void* linker = nullptr;
  const auto fetch = [&](const std::string& what) {
    std::size_t size = 0;
    link_function<int(void*, std::size_t*)>(library, "Get" + what + "Size")(linker, &size);
    std::string bytes(size, '\0');
    if (size > 0) {
      link_function<int(void*, char*)>(library, "Get" + what)(linker, bytes.data());
    }
    return bytes;
  };
  const auto create = [&] {
    return link_function<int(void**, unsigned, const char**)>(library, "Create")(
        &linker, static_cast<unsigned>(options.size()), options.data());
  };
  // A link from the cache would have no report and take no time. Early releases lack the option.
  options.push_back("-no-cache");
  int status = create();
  if (status == unknown_option) {
    options.pop_back();
    status = create();
  }
  for (const char* input : inputs) {
    if (status == 0) {
      status = link_function<int(void*, int, const char*)>(library, "AddFile")(
          linker, Path(input).extension() == ".fatbin" ? fatbin_input : ltoir_input, input);
    }
  }
  if (status == 0) {
    status = link_function<int(void*)>(library, "Complete")(linker);
  }
  if (linker != nullptr) {
    // The logs end in a null byte, which the C strings leave behind.
    fmt::print("{}{}\n", fetch("InfoLog").c_str(), fetch("ErrorLog").c_str());
  }
  if (status != 0) {
    fmt::print("error: nvJitLink failed with code {}\n", status);
    return false;
  }
  write_file(arguments.back(), fetch("LinkedCubin"));
  return true;
}

} // namespace callcost
