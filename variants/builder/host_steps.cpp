#include "host_steps.hpp"

#include "model/products.hpp"
#include "system/machine.hpp"

namespace callcost {
namespace {

std::vector<std::string> cpu_compiler(const Recipe& recipe) {
  std::vector<std::string> words{
      host_compiler(), "-O3", "-march=native", "-fPIC",
      // With DWARF 5, objdump 2.40 gives the lines of a #line directive's file to the unit itself.
      "-gdwarf-4", "-g1",
      // As in device code, no call goes through the dynamic linker and no function sets errno.
      "-fvisibility=hidden", "-fno-math-errno",
      // The host may set any variable, as it may on a GPU, so none is folded as never written.
      "-fno-ipa-reference-addressable",
      // Where a function happens to start would otherwise decide a few percent of its time.
      "-falign-functions=64",
      // These two optimisations would turn the measured call into a jump, or guess its target.
      "-fno-optimize-sibling-calls", "-fno-devirtualize"};
  if (recipe.link == Link::lto) {
    words.emplace_back("-flto");
  }
  return words;
}

} // namespace

Step host_code_step(const Recipe& recipe, const Toolkit& toolkit) {
  // No contraction, so that a reference gives the same digits on every processor.
  return {{host_compiler(), "-std=c++20", "-O2", "-ffp-contract=off", "-shared", "-fPIC",
           "-fno-semantic-interposition", "-I", toolkit.headers, "-MD", "-MF", "host.d", "host.cpp",
           "-o", product_name(recipe)},
          "host.txt"};
}

std::vector<Step> cpu_steps(const Recipe& recipe, const Toolkit& toolkit) {
  std::vector<Step> steps;
  // The link gets none of the recipe's flags: linked with -ffast-math, a library sets the rounding
  // of every other in the process. Under LTO each function keeps the flags that it was compiled
  // with.
  auto link = cpu_compiler(recipe);
  for (const auto& [unit, text] : recipe.units) {
    auto compile = cpu_compiler(recipe);
    // A unit is compiled as nvcc would: as C++17, and as a whole program unless it is relocatable.
    compile.emplace_back("-std=gnu++17");
    // As a system folder named again, /usr/include would hide the C library from the C++ one.
    if (toolkit.headers != "/usr/include") {
      compile.insert(compile.end(), {"-isystem", toolkit.headers});
    }
    if (recipe.link == Link::none) {
      compile.emplace_back("-fwhole-program");
    }
    compile.insert(compile.end(), recipe.flags.begin(), recipe.flags.end());
    compile.insert(compile.end(), {"-MD", "-MF", unit + ".d", "-x", "c++", "-c",
                                   source_name(recipe, unit), "-o", unit + ".o"});
    steps.push_back({compile, unit + ".txt"});
    link.push_back(unit + ".o");
  }
  link.insert(link.end(), {"-shared", "-Wl,--no-undefined,--as-needed", "-o", cpu_library_file});
  steps.push_back({link, "link.txt"});
  steps.push_back({{"objdump", "--disassemble", "--line-numbers", "--inlines", "--no-show-raw-insn",
                    "--full-contents", "--section=.text", "--section=.rodata", "--section=.data",
                    cpu_library_file},
                   cpu_listing_file,
                   false});
  return steps;
}

} // namespace callcost
