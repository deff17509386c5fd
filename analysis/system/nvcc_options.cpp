#include "system/nvcc_options.hpp"

#include "model/error.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <utility>

namespace callcost {
namespace {

// In a list of paths, a backslash escapes nothing.
enum class Takes { nothing, value, list, paths };

struct NvccOption {
  std::string_view short_name;
  std::string_view long_name;
  Takes takes = Takes::nothing;
};

constexpr auto one = Takes::value;
constexpr auto many = Takes::list;
constexpr auto paths = Takes::paths;

// Every option of CUDA 12 and 13 that takes a value, and those without one that callcost looks at
// or that begin like -l. The options that nvcc knows and does not list, such as -Xcudafe, too.
constexpr auto nvcc_options = std::to_array<NvccOption>({
    // clang-format off
    // Phases.
    {"cuda", "cuda"}, {"cubin", "cubin"}, {"fatbin", "fatbin"}, {"ptx", "ptx"}, {"ltoir", "ltoir"},
    {"optix-ir", "optix-ir"}, {"E", "preprocess"}, {"M", "generate-dependencies"},
    {"MM", "generate-nonsystem-dependencies"}, {"c", "compile"}, {"dc", "device-c"},
    {"dw", "device-w"}, {"dlink", "device-link"}, {"link", "link"}, {"lib", "lib"}, {"run", "run"},
    {"dryrun", "dryrun"}, {"clean", "clean-targets"}, {"nodlink", "no-device-link"},
    // Files that it writes.
    {"o", "output-file", one}, {"odir", "output-directory", one}, {"objtemp", "objdir-as-tempdir"},
    {"MD", "generate-dependencies-with-compile"}, {"MF", "dependency-output", one},
    {"MMD", "generate-nonsystem-dependencies-with-compile"}, {"MP", "generate-dependency-targets"},
    {"MT", "dependency-target-name", one}, {"MQ", "MQ", one}, {"keep", "keep"},
    {"keep-dir", "keep-dir", one}, {"save-temps", "save-temps"}, {"time", "time", one},
    {"fdevice-time-trace", "fdevice-time-trace", one},
    // Files and programs that it reads.
    {"optf", "options-file", paths}, {"include", "pre-include", paths}, {"l", "library", many},
    {"D", "define-macro", many}, {"U", "undefine-macro", many}, {"I", "include-path", paths},
    {"isystem", "system-include", paths}, {"L", "library-path", paths},
    {"ccbin", "compiler-bindir", one}, {"arbin", "archiver-binary", one}, {"cudart", "cudart", one},
    {"cudadevrt", "cudadevrt", one}, {"ldir", "libdevice-directory", one},
    {"target-dir", "target-directory", one},
    // Options for its tools.
    {"Xcompiler", "compiler-options", many}, {"Xlinker", "linker-options", many},
    {"Xarchive", "archive-options", many}, {"Xptxas", "ptxas-options", many},
    {"Xnvlink", "nvlink-options", many}, {"Xcudafe", "cudafe-options", many},
    {"Xcicc", "cicc-options", many}, {"Xfatbin", "fatbin-options", many},
    {"run-args", "run-args", many},
    // The code.
    {"arch", "gpu-architecture", one}, {"code", "gpu-code", many}, {"gencode", "generate-code", one},
    {"rdc", "relocatable-device-code", one}, {"dlto", "dlink-time-opt"}, {"dlto", "lto"},
    {"e", "entries", many}, {"maxrregcount", "maxrregcount", one}, {"ftz", "ftz", one},
    {"prec-div", "prec-div", one}, {"prec-sqrt", "prec-sqrt", one}, {"fmad", "fmad", one},
    {"use_fast_math", "use_fast_math"}, {"default-stream", "default-stream", one},
    {"G", "device-debug"}, {"lineinfo", "generate-line-info"}, {"O", "optimize", one},
    {"Ofc", "Ofast-compile", one}, {"dopt", "dopt", one}, {"x", "x", one}, {"std", "std", one},
    {"m", "machine", one}, {"shared", "shared"}, {"jtd", "jump-table-density", one},
    {"static-global-template-stub", "static-global-template-stub", one},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", one},
    {"device-stack-protector", "device-stack-protector", one}, {"sanitize", "sanitize", one},
    {"fdevice-sanitize", "fdevice-sanitize", one}, {"frandom-seed", "frandom-seed", one},
    {"compress-mode", "compress-mode", one}, {"hls", "host-linker-script", one},
    // How it runs, and what it says.
    {"t", "threads", one}, {"split-compile", "split-compile", one},
    {"split-compile-extended", "split-compile-extended", one},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", one},
    {"ftemplate-depth", "ftemplate-depth", one}, {"opt-info", "optimization-info", many},
    {"Werror", "Werror", many}, {"diag-error", "diag-error", many}, {"diag-warn", "diag-warn", many},
    {"diag-suppress", "diag-suppress", many}, {"brief-diag", "brief-diagnostics", one},
    {"idp", "input-drive-prefix", one}, {"ddp", "dependency-drive-prefix", one},
    {"dp", "drive-prefix", one}, {"qpp-config", "qpp-config", one},
    // clang-format on
});

const NvccOption* option_named(std::string_view name) {
  const auto* found = std::ranges::find_if(nvcc_options, [&](const NvccOption& option) {
    return name == option.short_name || name == option.long_name;
  });
  return found == nvcc_options.end() ? nullptr : found;
}

bool takes_paths(std::string_view name) {
  const auto* option = option_named(name);
  return option != nullptr && option->takes == Takes::paths;
}

bool is_comma(char letter) { return letter == ','; }

bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

// Cuts the text where `separates` holds, except in double quotes or after a backslash. The parts
// keep their quotes and backslashes, and empty ones are left out.
Words split_outside_quotes(std::string_view text, bool (*separates)(char),
                           bool has_escapes = true) {
  Words parts(1);
  bool is_quoted = false;
  bool is_escaped = false;
  for (const char letter : text) {
    if (separates(letter) && !is_quoted && !is_escaped) {
      parts.emplace_back();
      continue;
    }
    parts.back() += letter;
    is_quoted ^= letter == '"' && !is_escaped;
    is_escaped = has_escapes && letter == '\\' && !is_escaped;
  }
  std::erase(parts, "");
  return parts;
}

std::string unescaped(std::string_view text, std::string_view dropped = "") {
  std::string plain;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\\' && index + 1 < text.size()) {
      plain += text[++index];
    } else if (dropped.find(text[index]) == std::string_view::npos) {
      plain += text[index];
    }
  }
  return plain;
}

// An options file takes one more level of backslashes than a command does. nvcc then drops each
// double quote that has none left.
Words words_of_file(std::string_view text) {
  auto words = split_outside_quotes(text, is_space);
  for (auto& word : words) {
    bool is_escaped = false;
    for (const char letter : unescaped(std::exchange(word, ""), "\"")) {
      if (letter != '"' || is_escaped) {
        word += letter;
      }
      is_escaped = letter == '\\' && !is_escaped;
    }
  }
  return words;
}

// Whether the value may follow the option's letter at once, as in -Iinclude and -O3.
bool attaches(std::string_view name, std::string_view value) {
  const auto is_among = [&](std::string_view letters) {
    return name.size() == 1 && letters.find(name[0]) != std::string_view::npos;
  };
  return !value.empty() && value[0] != '=' &&
         (is_among("IDULl") ||
          (is_among("Otm") && value.find_first_not_of("0123456789") == std::string_view::npos));
}

// `spelt` is the value as a command gives it.
Flag flag_with(std::string_view name, const std::string& spelt) {
  // The library in -lto or -lib must not read as that option.
  const bool is_attached =
      attaches(name, spelt) && option_named(std::string(name) + spelt) == nullptr;
  auto value = takes_paths(name) ? spelt : unescaped(spelt);
  std::erase_if(value, [&](char letter) { return letter == '"' && takes_paths(name); });
  return {std::string(name), value, {fmt::format("-{}{}{}", name, is_attached ? "" : "=", spelt)}};
}

// The codes of a -gencode may stand in brackets or quotes, and before or after its arch. One that
// nvcc will refuse is kept, so that nvcc says why.
void add_images(const std::string& spelt, std::vector<Flag>& flags) {
  Words arches;
  Words codes;
  auto* list = &arches;
  for (auto& item : split_outside_quotes(unescaped(spelt, "\"[] "), is_comma)) {
    if (item.starts_with("arch=") || item.starts_with("code=")) {
      list = item[0] == 'a' ? &arches : &codes;
      item.erase(0, item.find('=') + 1);
    }
    list->push_back(item);
  }
  if (arches.size() != 1 || codes.empty()) {
    flags.push_back(flag_with("gencode", spelt));
    return;
  }
  for (const auto& code : codes) {
    flags.push_back(gencode_flag({arches[0], code}));
  }
}

void add_flags(const Words& words, const ReadOptions& read_options, int depth,
               std::vector<Flag>& flags) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const auto& word = words[index];
    const auto start = word.find_first_not_of('-');
    if (start == 0 || start == std::string::npos) {
      flags.push_back({"", word, {word}});
      continue;
    }
    const auto equals = word.find('=');
    const auto name = word.substr(start, equals - start);
    auto value = equals == std::string::npos ? "" : word.substr(equals + 1);
    const auto* option = option_named(name);
    if (option == nullptr && start == 1 && attaches(word.substr(1, 1), word.substr(2))) {
      option = option_named(word.substr(1, 1));
      value = word.substr(2);
    } else if (option != nullptr && option->takes != Takes::nothing &&
               equals == std::string::npos && index + 1 < words.size()) {
      value = words[++index];
    }
    if (option == nullptr) {
      flags.push_back({name, value, {word}});
    } else if (option->takes == Takes::nothing) {
      flags.push_back(
          {std::string(option->short_name), "", {fmt::format("-{}", option->short_name)}});
    } else if (option->short_name == "gencode") {
      add_images(value, flags);
    } else if (option->takes == Takes::value) {
      flags.push_back(flag_with(option->short_name, value));
    } else {
      for (const auto& item : split_outside_quotes(value, is_comma, option->takes == Takes::list)) {
        if (option->short_name == "optf" && read_options) {
          check_options_depth(depth, item);
          add_flags(words_of_file(read_options(flag_with("optf", item).value)), read_options,
                    depth + 1, flags);
        } else {
          flags.push_back(flag_with(option->short_name, item));
        }
      }
    }
  }
}

// `-arch=A -code=X,Y` means what a -gencode for each of X and Y means, before any other -gencode.
void join_arch_and_code(std::vector<Flag>& flags) {
  const auto last = std::ranges::find(flags.rbegin(), flags.rend(), "arch", &Flag::name);
  if (last == flags.rend() || std::ranges::count(flags, "code", &Flag::name) == 0) {
    return;
  }
  const auto arch = last->value;
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "arch"; });
  std::ranges::stable_partition(flags, [](const Flag& flag) { return flag.name == "code"; });
  for (auto& flag : flags) {
    flag = flag.name == "code" ? gencode_flag({arch, flag.value}) : flag;
  }
}

} // namespace

std::vector<Flag> parse_nvcc_options(const Words& words, const ReadOptions& read_options) {
  std::vector<Flag> flags;
  add_flags(words, read_options, 0, flags);
  join_arch_and_code(flags);
  return flags;
}

Words words_of_variable(std::string_view value) { return split_outside_quotes(value, is_space); }

Flag nvcc_flag(std::string_view name, std::string_view value) {
  if (takes_paths(name)) {
    const auto* quote = std::ranges::any_of(value, is_comma) ? "\"" : "";
    return flag_with(name, fmt::format("{0}{1}{0}", quote, value));
  }
  std::string spelt;
  for (const char letter : value) {
    spelt += letter == ',' || letter == '\\' || letter == '"' ? "\\" : "";
    spelt += letter;
  }
  return flag_with(name, spelt);
}

Flag flag_of(const std::string& word) { return parse_nvcc_options({word}).at(0); }

Words words_of(const std::vector<Flag>& flags) {
  Words words;
  for (const auto& flag : flags) {
    words.insert(words.end(), flag.words.begin(), flag.words.end());
  }
  return words;
}

Image image_of(const Flag& gencode) {
  const auto& value = gencode.value;
  const auto arch = value.substr(0, value.find(','));
  return {arch.substr(arch.find('=') + 1), value.substr(value.rfind('=') + 1)};
}

Flag gencode_flag(const Image& image) {
  return flag_with("gencode", fmt::format("arch={},code={}", image.arch, image.code));
}

void check_options_depth(int depth, const std::string& name) {
  if (depth == max_options_file_depth) {
    throw bad_input(
        fmt::format("{} nests options files more than {} deep", name, max_options_file_depth),
        "Check whether it names itself.");
  }
}

} // namespace callcost
