#include "system/lto.hpp"

#include "model/error.hpp"
#include "system/nvcc_options.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <map>

namespace callcost {

LinkFlags link_flags(const std::vector<std::string>& flags) {
  const std::map<std::string, std::string> switches{
      {"fmad", "fma"}, {"ftz", "ftz"}, {"prec-div", "prec-div"}};
  // The LTO optimiser refuses an option that is given twice. -prec-sqrt is left to the link, which
  // passes it itself.
  std::map<std::string, bool> switched;
  std::vector<std::string> for_ptxas;
  std::string cap;
  LinkFlags repeated;
  for (const auto& flag : parse_nvcc_options(flags)) {
    if (switches.contains(flag.name)) {
      switched[switches.at(flag.name)] = flag.value == "true";
    } else if (flag.name == "use_fast_math") {
      switched.insert({{"ftz", true}, {"prec-div", false}});
    } else if (flag.name == "maxrregcount") {
      cap = flag.value;
    } else if (flag.name == "Xptxas") {
      // nvcc starts ptxas through a shell, which cuts an item at its spaces.
      std::ranges::copy(words_of_variable(flag.value), std::back_inserter(for_ptxas));
    }
  }
  for (std::size_t index = 0; index < for_ptxas.size(); ++index) {
    const auto& option = for_ptxas[index];
    if (!option.starts_with("-maxrregcount") && !option.starts_with("--maxrregcount")) {
      repeated.assembler.push_back(option);
    } else if (const auto equals = option.find('='); equals != std::string::npos) {
      cap = option.substr(equals + 1);
    } else if (++index < for_ptxas.size()) {
      cap = for_ptxas[index];
    }
  }
  if (!cap.empty()) {
    repeated.linker.push_back("-maxrregcount=" + cap);
  }
  for (const auto& [name, is_on] : switched) {
    repeated.optimiser.push_back(fmt::format("-{}={:d}", name, is_on));
  }
  return repeated;
}

void link_nvvm(const Toolkit& toolkit, const Path& root) {
  create_directories(root / "nvvm/lib64");
  create_symlink(find_library(toolkit, "libnvvm.so"), root / "nvvm/lib64/libnvvm.so");
}

std::optional<std::string> lto_repair(const Toolkit& toolkit) {
  const auto wanted = toolkit.nvvm / "lib64";
  if (!exists(toolkit.nvvm) || exists(wanted / "libnvvm.so")) {
    return std::nullopt;
  }
  return quoted_command({"mkdir", "-p", wanted}) + " && " +
         quoted_command({"ln", "-s", find_library(toolkit, "libnvvm.so"), wanted / "libnvvm.so"});
}

Path lto_driver(const Toolkit& toolkit, const Path& root) {
  if (!exists(root / "nvvm/lib64/libnvvm.so")) {
    remove_all(root);
    const Path profile = "bin/nvcc.profile";
    for (const auto& [part, original] : {std::pair{root / "bin", toolkit.root / "bin"},
                                         {root / "nvvm", toolkit.nvvm},
                                         {root, toolkit.root}}) {
      create_directories(part);
      for (const auto& entry : std::filesystem::directory_iterator(original)) {
        const auto link = part / entry.path().filename();
        if (!exists(link) && link != root / "nvvm/lib64" && link != root / profile) {
          create_symlink(entry.path(), link);
        }
      }
    }
    // Debian's profile names the folder by its whole path.
    write_file(root / profile, read_file(toolkit.root / profile) +
                                   "\nNVVMIR_LIBRARY_DIR = $(_HERE_)/../nvvm/libdevice\n");
    link_nvvm(toolkit, root);
  }
  return root / "bin/nvcc";
}

} // namespace callcost
