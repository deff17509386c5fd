// The parser is held to nvcc itself: `nvcc --dryrun` shows what a command means.

#include "project/edits.hpp"
#include "system/nvcc_options.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>
#include <regex>
#include <sstream>

using namespace callcost;

namespace {

// The commands that nvcc would run, in no order, and without the names of temporary files.
std::multiset<std::string> dry_run(Words words, const Path& folder,
                                   const std::string& appended = "") {
  words.insert(words.begin(), {find_toolkit().nvcc, "--dryrun", "-c", "k.cu"});
  const auto finished =
      run_process({words, folder, {{"NVCC_APPEND_FLAGS", appended}, {"NVCC_PREPEND_FLAGS", ""}}});
  REQUIRE_MESSAGE(finished.succeeded(), (quoted_command(words) + "\n" + finished.errors));
  static const std::regex temporary(R"([^ "=,]*tmpxft_[0-9a-f_]+-[0-9]+)");
  std::multiset<std::string> commands;
  std::istringstream lines(finished.errors);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#$ ") && !line.starts_with("#$ NVCC_")) {
      line = std::regex_replace(line, temporary, "");
      if (line.starts_with("#$ fatbinary")) {
        std::ranges::sort(line); // The order of a fatbin's images means nothing.
      }
      commands.insert(line);
    }
  }
  return commands;
}

std::set<std::string> matches_in(const std::multiset<std::string>& commands, const char* pattern) {
  const std::regex expression(pattern);
  std::set<std::string> found;
  for (const auto& command : commands) {
    for (std::sregex_iterator match(command.begin(), command.end(), expression), end; match != end;
         ++match) {
      found.insert((*match)[1]);
    }
  }
  return found;
}

class RandomCommand {
public:
  RandomCommand(unsigned seed, Path folder) : random_(seed), folder_(std::move(folder)) {
    add_architectures();
    for (int count = 0; count < 6; ++count) {
      add_option();
    }
  }

  Words words;
  std::string appended; // for NVCC_APPEND_FLAGS

private:
  std::string pick(const Words& choices) { return choices[random_() % choices.size()]; }

  void add(const std::string& short_name, const std::string& long_name, const std::string& value) {
    const auto name = pick({"-" + short_name, "--" + long_name});
    const auto way = random_() % 3;
    const bool attaches = way == 0 && name.size() == 2;
    const auto spelt = attaches   ? Words{name + value}
                       : way == 1 ? Words{name, value}
                                  : Words{name + "=" + value};
    const auto place = random_() % 4;
    if (place == 0 && value.find_first_of("\" ") == std::string::npos) {
      // A list of two files, of which one names a third.
      const auto file = fmt::format("{}.rsp", words.size());
      write_file(folder_ / ("inner" + file),
                 callcost::joined(spelt, "\r\n", [](const std::string& word) {
                   return "\"" + std::regex_replace(word, std::regex(R"(\\)"), R"(\\)") + "\"";
                 }));
      write_file(folder_ / file, "-optf inner" + file + "\n");
      write_file(folder_ / "empty.rsp", "");
      words.insert(words.end(), {"--options-file", file + ",empty.rsp"});
    } else if (place == 1 && value.find(' ') == std::string::npos) {
      appended += " " + callcost::joined(spelt, " ", std::identity());
    } else {
      words.insert(words.end(), spelt.begin(), spelt.end());
    }
  }

  void add_architectures() {
    const auto way = random_() % 3;
    if (way == 0) {
      add("code", "gpu-code", pick({"sm_80", "sm_86,compute_80", "sm_80,sm_86"}));
      add("arch", "gpu-architecture", "compute_80");
    }
    if (way != 0 || random_() % 2 == 0) {
      add("gencode", "generate-code",
          pick({"arch=compute_90,code=sm_90", "code=sm_90,arch=compute_90",
                "arch=compute_86,code=[sm_86,sm_89]", "code=[compute_86,sm_89],arch=compute_86",
                "arch=compute_86,code=\"sm_86,sm_89\"",
                "arch=compute_86,\"code=sm_89,compute_86\""}));
    }
  }

  void add_option() {
    const auto number = std::to_string(random_() % 100);
    switch (random_() % 8) {
    case 0:
      return add("D", "define-macro",
                 "M" + number + pick({"", "=1", "=1,M2=2", "=1\\,2", "=\"a,b\"", "=a b"}));
    case 1:
      return add("I", "include-path", pick({"in", "in,out", "\"a,b\"", "a b"}));
    case 2:
      return add("Xptxas", "ptxas-options", pick({"-v", "-O2,-v", "-O2 -v", "--warn-on-spills,"}));
    case 3:
      return add("Xcompiler", "compiler-options",
                 pick({"-fPIC", "-fPIC,-Wall", ",\"-g\",\"-Wall\""}));
    case 4:
      return add("maxrregcount", "maxrregcount", pick({"32", "64"}));
    case 5:
      return add("rdc", "relocatable-device-code", pick({"true", "false"}));
    case 6:
      return add("O", "optimize", pick({"1", "3"}));
    default:
      return add("fmad", "fmad", pick({"true", "false"}));
    }
  }

  std::mt19937 random_;
  Path folder_;
};

} // namespace

TEST_CASE("the parsed flags mean to nvcc what the command meant, and say what nvcc does") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const TemporaryFolder folder;
    const RandomCommand command(seed, folder.path());
    INFO(quoted_command(command.words), " and", command.appended);
    auto words = command.words;
    std::ranges::copy(words_of_variable(command.appended), std::back_inserter(words));
    const BuildStep step{.flags = parse_nvcc_options(words, [&](const auto& name) {
                           return read_file(folder.path() / name);
                         })};
    const auto meant = dry_run(command.words, folder.path(), command.appended);
    CHECK(dry_run(words_of(step.flags), folder.path()) == meant);

    std::set<std::string> architectures;
    std::set<std::string> macros;
    std::set<std::string> folders;
    for (const auto& flag : step.flags) {
      CHECK(flag.name != "optf");
      if (flag.is_architecture() && image_of(flag).code.starts_with("sm_")) {
        architectures.insert(image_of(flag).code);
      } else if (flag.is_macro()) {
        macros.insert(flag.value.substr(0, flag.value.find('=')));
      } else if (flag.is_include_folder()) {
        folders.insert(flag.value);
      }
    }
    CHECK(architectures == matches_in(meant, R"(ptxas .*-arch=(sm_\d+))"));
    CHECK(macros == matches_in(meant, R"(-D "(M\d+))"));
    CHECK(folders == matches_in(meant, R"re( -I"([^"]*)")re"));
    CHECK(step.is_relocatable() == !matches_in(meant, "(--compile-only)").empty());
    const auto caps = matches_in(meant, R"(ptxas .*-maxrregcount=(\d+))");
    CHECK(caps == (step.has("maxrregcount") ? std::set{step.find("maxrregcount")->value}
                                            : std::set<std::string>()));
  }
}

TEST_CASE("every option to which nvcc's help gives a value takes the next word") {
  const auto help = output_of({{find_toolkit().nvcc, "--help"}});
  const std::regex heading(R"(\n(--\S+) +([<{[]|entry)?[^\n(]*\((-[^)]+)\))");
  int options = 0;
  for (std::sregex_iterator match(help.begin(), help.end(), heading), end; match != end; ++match) {
    // The help shows no value for these two, though its text describes one.
    const bool takes_value =
        (*match)[2].matched || (*match)[3] == "-MF" || (*match)[3] == "-qpp-config";
    INFO(match->str());
    for (const auto& name : {(*match)[1].str(), (*match)[3].str()}) {
      CHECK(parse_nvcc_options({name, "k.cu"}).size() == (takes_value ? 1 : 2));
    }
    ++options;
  }
  CHECK(options > 100);
}

TEST_CASE("a value keeps its commas, and a library does not turn into an option") {
  for (const char* name : {"I", "D"}) {
    CHECK(parse_nvcc_options(nvcc_flag(name, "a,b\\c").words).at(0).value == "a,b\\c");
  }
  CHECK(words_of(parse_nvcc_options({"-l", "to"})) == Words{"-l=to"});
}
