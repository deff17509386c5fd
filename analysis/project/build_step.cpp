#include "project/build_step.hpp"

#include "model/error.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/lto.hpp"

#include <fmt/core.h>

#include <array>

namespace callcost {
namespace {

struct NvccOption {
  std::string_view short_name;
  std::string_view long_name;
  bool takes_value = true;
};

// The options that callcost looks at, or whose value could pass for a file. Others are passed on.
constexpr auto nvcc_options = std::to_array<NvccOption>({
    // clang-format off
    {"o", "output-file"}, {"odir", "output-directory"}, {"optf", "options-file"}, {"x", "x"},
    {"I", "include-path"}, {"isystem", "system-include"}, {"include", "pre-include"},
    {"D", "define-macro"}, {"U", "undefine-macro"}, {"L", "library-path"}, {"l", "library"},
    {"MF", "dependency-output"}, {"MT", "dependency-target-name"}, {"MQ", "MQ"},
    {"keep-dir", "keep-dir"}, {"time", "time"}, {"fdevice-time-trace", "fdevice-time-trace"},
    {"arch", "gpu-architecture"}, {"code", "gpu-code"}, {"gencode", "generate-code"},
    {"rdc", "relocatable-device-code"}, {"ccbin", "compiler-bindir"}, {"cudart", "cudart"},
    {"Xcompiler", "compiler-options"}, {"Xlinker", "linker-options"}, {"std", "std"},
    {"Xptxas", "ptxas-options"}, {"Xnvlink", "nvlink-options"}, {"maxrregcount", "maxrregcount"},
    {"fmad", "fmad"}, {"ftz", "ftz"}, {"prec-div", "prec-div"}, {"prec-sqrt", "prec-sqrt"},
    {"default-stream", "default-stream"},
    {"c", "compile", false}, {"dc", "device-c", false}, {"dw", "device-w", false},
    {"dlink", "device-link", false}, {"lib", "lib", false}, {"link", "link", false},
    {"lineinfo", "generate-line-info", false}, {"G", "device-debug", false},
    {"dlto", "dlink-time-opt", false}, {"lto", "lto", false}, {"E", "preprocess", false},
    {"nodlink", "no-device-link", false}, {"objtemp", "objdir-as-tempdir", false},
    {"MD", "generate-dependencies-with-compile", false}, {"M", "generate-dependencies", false},
    {"MMD", "generate-nonsystem-dependencies-with-compile", false},
    {"MM", "generate-nonsystem-dependencies", false}, {"MP", "generate-dependency-targets", false},
    // clang-format on
});

bool is_among(std::string_view word, std::initializer_list<std::string_view> known) {
  return std::ranges::find(known, word) != known.end();
}

Flag classified(Flag flag) {
  flag.kind = is_among(flag.name, {"arch", "code", "gencode"}) ? Flag::Kind::architecture
              : is_among(flag.name, {"I", "isystem"})          ? Flag::Kind::include_folder
              : flag.name == "D"                               ? Flag::Kind::macro
                                                               : Flag::Kind::other;
  return flag;
}

// Takes the flag at `index`, with its value.
Flag take_flag(const Words& words, std::size_t& index) {
  const auto& word = words[index++];
  const auto start = word.find_first_not_of('-');
  if (start == 0 || start == std::string::npos) {
    return {"", word, {word}};
  }
  const auto equals = word.find('=');
  Flag flag{word.substr(start, equals - start),
            equals == std::string::npos ? "" : word.substr(equals + 1),
            {word}};
  for (const auto& option : nvcc_options) {
    if (flag.name == option.short_name || flag.name == option.long_name) {
      // nvcc takes -lto for -dlto.
      flag.name = option.short_name == "lto" ? "dlto" : option.short_name;
      if (option.takes_value && equals == std::string::npos && index < words.size()) {
        flag.value = words[index++];
        flag.words.push_back(flag.value);
      }
      return classified(flag);
    }
  }
  // One-letter options may have their value attached, as in -Iinclude.
  if (start == 1 && scan::contains("IDULl", word.substr(1, 1))) {
    return classified({word.substr(1, 1), word.substr(2), {word}});
  }
  return flag;
}

void add_flags(const Words& words, const Path& folder, const ReadText& read_text, int depth,
               std::vector<Flag>& flags) {
  for (std::size_t index = 0; index < words.size();) {
    auto flag = take_flag(words, index);
    const bool is_response = flag.name.empty() && flag.value.starts_with('@');
    if (flag.name != "optf" && !is_response) {
      flags.push_back(std::move(flag));
      continue;
    }
    const auto file = folder / flag.value.substr(is_response ? 1 : 0);
    if (depth == max_options_file_depth) {
      throw bad_input(file.string() + " nests options files more than " +
                          std::to_string(max_options_file_depth) + " deep",
                      "Check whether it names itself.");
    }
    add_flags(split_words(read_text(file)), folder, read_text, depth + 1, flags);
  }
}

// The audit names each step's output itself, and has no use for the files that such flags ask for.
bool names_an_output(const Flag& flag) {
  return is_among(flag.name, {"o", "odir", "MD", "MMD", "MP", "MF", "MT", "MQ", "keep", "keep-dir",
                              "save-temps", "time", "fdevice-time-trace", "objtemp"});
}

bool is_source(const Path& file) {
  return is_among(file.extension().string(), {".cu", ".cpp", ".cc", ".cxx", ".c++", ".C", ".c"});
}

bool is_compiler(const std::string& name) {
  const auto stem = name.substr(0, name.find_last_not_of("0123456789.-") + 1);
  return stem.ends_with("++") || stem.ends_with("cc") || stem.ends_with("cxx") ||
         stem.ends_with("CC") || stem.ends_with("clang") || stem.ends_with("fortran");
}

Path resolved(const Path& folder, const Path& file) { return (folder / file).lexically_normal(); }

// Adds the flag in the form that a BuildStep holds, unless it only names an output or a phase.
void keep_flag(const Flag& flag, const Path& folder, bool compiles, std::vector<Flag>& kept) {
  const auto file = flag.name.empty() ? resolved(folder, flag.value) : Path();
  if (is_among(file.extension().string(), {".o", ".obj", ".a"})) {
    if (!compiles) {
      kept.push_back(input_flag(file));
    }
  } else if (flag.name == "dc" || flag.name == "dw") {
    kept.push_back(flag_of(flag.name == "dc" ? "-rdc=true" : "-rdc=false"));
  } else if (!names_an_output(flag) && !is_among(flag.name, {"c", "dlink", "link", "lib"})) {
    kept.push_back(flag);
  }
}

std::optional<BuildStep> archive_step(const Path& folder, const Words& words) {
  if (words.size() < 2 || words[0].find_first_of("qr") == std::string::npos) {
    return std::nullopt;
  }
  BuildStep step{.kind = StepKind::archive, .folder = folder, .output = resolved(folder, words[1])};
  for (const auto& member : Words(words.begin() + 2, words.end())) {
    step.flags.push_back(input_flag(resolved(folder, member)));
  }
  return step;
}

std::optional<StepKind> kind_of(const BuildStep& step, const Path& source) {
  const auto has = [&](auto... names) { return (step.has(names) || ...); };
  if (has("E", "S", "M", "MM", "ptx", "cubin", "fatbin", "optix-ir", "ltoir", "cuda")) {
    return std::nullopt;
  }
  if (!source.empty()) {
    const bool is_cuda = has("x") ? step.find("x")->value == "cu" : source.extension() == ".cu";
    return is_cuda && step.runs_nvcc() ? StepKind::cuda_compile : StepKind::host_compile;
  }
  if (has("c", "dc", "dw") || !has("o")) {
    return std::nullopt;
  }
  if (has("dlink")) {
    return StepKind::device_link;
  }
  return has("lib") ? StepKind::archive : StepKind::link;
}

} // namespace

Flag flag_of(const std::string& word) {
  std::size_t index = 0;
  return take_flag({word}, index);
}

std::vector<Flag> flags_for(const BuildStep& step, std::string_view text,
                            const ReadText& read_text) {
  std::vector<Flag> given;
  add_flags(split_words(text), step.folder, read_text, 0, given);
  std::vector<Flag> kept;
  for (const auto& flag : given) {
    keep_flag(flag, step.folder, !step.source.empty(), kept);
  }
  return kept;
}

Flag input_flag(const Path& file) { return {"", file, {file}, Flag::Kind::input}; }

Words words_of(const std::vector<Flag>& flags) {
  Words words;
  for (const auto& flag : flags) {
    words.insert(words.end(), flag.words.begin(), flag.words.end());
  }
  return words;
}

std::optional<BuildStep> step_of(const BuildCommand& command, const ReadText& read_text,
                                 const Path& known_source) {
  const auto program = std::ranges::find_if(command.words, [](const std::string& word) {
    return !is_among(Path(word).filename().string(), {"ccache", "sccache", "distcc", "icecc"});
  });
  if (program == command.words.end()) {
    return std::nullopt;
  }
  const std::string name = Path(*program).filename();
  const bool archives = name == "ar" || name.ends_with("-ar") || scan::contains(name, "-ar-");
  if (!archives && !is_compiler(name)) {
    return std::nullopt;
  }
  const auto folder = command.folder.lexically_normal();
  BuildStep given{.program = name == *program ? Path(name) : resolved(folder, *program)};
  add_flags({program + 1, command.words.end()}, folder, read_text, 0, given.flags);
  if (archives) {
    return archive_step(folder, words_of(given.flags));
  }

  BuildStep step{.folder = folder, .program = given.program};
  step.source = known_source.lexically_normal();
  const bool compiles =
      given.has("c") || given.has("dc") || given.has("dw") || !known_source.empty();
  for (const auto& flag : given.flags) {
    const auto file = flag.name.empty() ? resolved(folder, flag.value) : Path();
    if (compiles && !file.empty() && (is_source(file) || file == step.source)) {
      if (known_source.empty()) {
        step.source = file;
      }
    } else {
      keep_flag(flag, folder, compiles, step.flags);
    }
  }
  const auto kind = kind_of(given, step.source);
  if (!kind) {
    return std::nullopt;
  }
  step.kind = *kind;
  const auto* output = given.find("o");
  const auto* output_folder = given.find("odir");
  step.output = resolved(output_folder != nullptr ? folder / output_folder->value : folder,
                         output != nullptr ? Path(output->value) : step.source.stem() += ".o");
  return step;
}

BuildStep link_like(const BuildStep& unit) {
  BuildStep link{.kind = StepKind::link, .folder = unit.folder, .program = unit.program};
  std::ranges::copy_if(unit.flags, std::back_inserter(link.flags), [](const Flag& flag) {
    return flag.is_architecture() || flag.name.starts_with("forward-unknown") ||
           is_among(flag.name, {"ccbin", "Xcompiler", "G", "L", "l", "allow-unsupported-compiler"});
  });
  if (unit.uses_lto()) {
    remove_lto(link.flags);
    link.flags.push_back(flag_of("-dlto"));
  }
  return link;
}

void add_device_link(Target& target) {
  const auto units = target.relocatable_units();
  if (units.empty() || target.first_step(StepKind::device_link) != nullptr) {
    return;
  }
  auto& last = target.steps.back();
  const bool nvcc_links = last.kind == StepKind::link && last.runs_nvcc();
  auto link = nvcc_links ? last : link_like(*units[0]);
  if (!nvcc_links) {
    std::ranges::copy_if(last.flags, std::back_inserter(link.flags), &Flag::is_input);
  }
  link.kind = StepKind::device_link;
  link.output = last.output.parent_path() / "callcost_device_link.o";
  link.flags.push_back(flag_of("-Xcompiler=-fPIC"));
  last.flags.insert(std::ranges::find_if(last.flags, &Flag::is_input), input_flag(link.output));
  if (nvcc_links) {
    last.flags.push_back(flag_of("-nodlink"));
  }
  target.steps.insert(target.steps.end() - 1, link);
}

void remove_lto(std::vector<Flag>& flags) {
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "dlto"; });
  for (auto& flag : flags) {
    auto value = flag.value;
    while (flag.is_architecture() && scan::contains(value, "lto_")) {
      flag = flag_of(fmt::format("-{}={}", flag.name, value.replace(value.find("lto_"), 3, "sm")));
    }
  }
}

Words lto_link_flags(const BuildStep& unit) {
  const auto repeated = link_flags(words_of(unit.flags));
  auto words = repeated.linker;
  for (const auto& flag : repeated.optimiser) {
    words.push_back("-Xnvlink=-Xnvvm=" + flag);
  }
  for (const auto& flag : repeated.assembler) {
    if (flag != "-v" && flag != "--verbose") {
      words.push_back("-Xptxas=" + flag);
    }
  }
  return words;
}

void drop_steps(Target& target, const std::function<bool(const BuildStep&)>& is_dropped) {
  std::set<std::string> outputs;
  for (const auto& step : target.steps) {
    if (is_dropped(step)) {
      outputs.insert(step.output);
    }
  }
  std::erase_if(target.steps, is_dropped);
  for (auto& step : target.steps) {
    std::erase_if(step.flags, [&](const Flag& flag) {
      return flag.is_input() && outputs.contains(flag.value);
    });
  }
}

void make_whole_program(Target& target, const std::set<Path>& objects) {
  for (auto& step : target.steps) {
    if (objects.contains(step.output)) {
      std::erase_if(step.flags, [](const Flag& flag) { return flag.name == "rdc"; });
      remove_lto(step.flags);
    }
  }
  if (target.relocatable_units().empty()) {
    drop_steps(target, [](const BuildStep& step) { return step.kind == StepKind::device_link; });
  }
}

} // namespace callcost
