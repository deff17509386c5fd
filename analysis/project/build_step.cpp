#include "project/build_step.hpp"

#include "model/error.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"

#include <array>

namespace callcost {
namespace {

using Path = std::filesystem::path;

struct NvccOption {
  std::string_view short_name;
  std::string_view long_name;
  bool takes_value = true;
};

// Those that the audit looks at, or whose value could pass for a file. Others go through untouched.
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
      return flag;
    }
  }
  // These may have their value attached, as in -Iinclude.
  if (start == 1 && scan::contains("IDULl", word.substr(1, 1))) {
    return {word.substr(1, 1), word.substr(2), {word}};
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

// The audit names each step's output itself, and has no use for the other files that these ask for.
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

// Adds the flag as a BuildStep holds it, if it does.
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
  const auto has = [&](auto... names) { return ((step.find(names) != nullptr) || ...); };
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

Flag input_flag(const Path& file) { return {Flag::input, file, {file}}; }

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
  const bool compiles = given.find("c") != nullptr || given.find("dc") != nullptr ||
                        given.find("dw") != nullptr || !known_source.empty();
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

} // namespace callcost
