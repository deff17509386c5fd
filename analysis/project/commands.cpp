#include "project/commands.hpp"

#include "project/build_tools.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"

#include <fmt/core.h>

#include <span>

namespace callcost {
namespace {

using Flags = std::vector<Flag>;

Path resolved(const Path& folder, const Path& file) { return (folder / file).lexically_normal(); }

// Puts the words of each @FILE in its place, as the host's tools do.
Words without_response_files(const Words& words, const ReadOptions& read_options, int depth = 0) {
  Words plain;
  for (const auto& word : words) {
    if (!word.starts_with('@')) {
      plain.push_back(word);
      continue;
    }
    check_options_depth(depth, word.substr(1));
    std::ranges::copy(
        without_response_files(split_words(read_options(word.substr(1))), read_options, depth + 1),
        std::back_inserter(plain));
  }
  return plain;
}

bool takes_next_word(std::string_view host_option) {
  // clang-format off
  return scan::is_among(host_option, {
      "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-u", "-T", "-z", "-MF", "-MT", "-MQ", "-include",
      "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-target", "-Xlinker",
      "-Xassembler", "-Xpreprocessor", "-Xclang"});
  // clang-format on
}

// The options of GCC and its kin. They keep the user's spelling.
Flags parse_host_options(const Words& words) {
  Flags flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      flags.push_back({"", *word, {*word}});
    } else if (takes_next_word(*word) && word + 1 != words.end()) {
      flags.push_back({word->substr(1), word[1], {word[0], word[1]}});
      ++word;
    } else if (word->size() > 2 && scan::contains("oxIDULl", word->substr(1, 1))) {
      flags.push_back({word->substr(1, 1), word->substr(2), {*word}});
    } else {
      flags.push_back({word->substr(1), "", {*word}});
    }
  }
  return flags;
}

std::string variable_of(const BuildCommand& command, const char* name) {
  if (command.environment.empty()) {
    return environment_variable(name);
  }
  const auto found = command.environment.find(name);
  return found == command.environment.end() ? "" : found->second;
}

// The audit names each step's output and phase itself, and has no use for other files.
bool names_an_output_or_phase(const Flag& flag) {
  // clang-format off
  return scan::is_among(flag.name, {
      "o", "odir", "MD", "MMD", "MP", "MF", "MT", "MQ", "keep", "keep-dir", "save-temps", "time",
      "fdevice-time-trace", "objtemp", "c", "dlink", "link", "lib", "run", "run-args"});
  // clang-format on
}

bool is_object(const Path& file) {
  return scan::is_among(file.extension().string(), {".o", ".obj", ".a"});
}

bool is_source(const Path& file, const BuildStep& given) {
  return scan::is_among(file.extension().string(),
                        {".cu", ".cpp", ".cc", ".cxx", ".c++", ".C", ".c"}) ||
         (given.runs_nvcc() && given.has("x") && !is_object(file));
}

Steps archive_steps(const Path& folder, Words words) {
  // gcc-ar passes its plugin, and options may stand before the operation.
  if (const auto plugin = std::ranges::find(words, "--plugin"); words.end() - plugin >= 2) {
    words.erase(plugin, plugin + 2);
  }
  std::string letters;
  for (; !words.empty() && (letters.empty() || words[0].starts_with('-'));
       words.erase(words.begin())) {
    letters += words[0].starts_with("--") ? "" : words[0];
  }
  if (words.empty() || letters.find_first_of("qr") == std::string::npos) {
    return {};
  }
  BuildStep step{.kind = StepKind::archive, .folder = folder, .output = resolved(folder, words[0])};
  for (const auto& member : Words(words.begin() + 1, words.end())) {
    step.flags.push_back(input_flag(resolved(folder, member)));
  }
  return {step};
}

// `given` has all the flags of a compiler's command.
class CompilerCommand {
public:
  CompilerCommand(BuildStep given, Path known_source)
      : given_(std::move(given)), known_source_(std::move(known_source)) {}

  [[nodiscard]] Steps steps() const {
    if (has("E", "S", "M", "MM", "dryrun", "clean", "version", "V", "help", "h", "fsyntax-only",
            "fdevice-syntax-only")) {
      return {};
    }
    if (has("ptx", "cubin", "fatbin", "optix-ir", "ltoir", "cuda") && given_.runs_nvcc()) {
      auto step = given_;
      step.kind = StepKind::device_code;
      return {step};
    }
    if (!known_source_.empty()) {
      return {compile(known_source_, output(object_name(known_source_)))};
    }
    // nvcc's -dc and -dw ask for an object, unless another phase is named too.
    const bool links = has("dlink", "lib", "link") || !has("c", "dc", "dw");
    auto last = last_step();
    Steps steps;
    for (const auto& flag : given_.flags) {
      const auto file = flag.name.empty() ? resolved(given_.folder, flag.value) : Path();
      if (!file.empty() && is_source(file, given_)) {
        auto object = links ? Path(last.output) += fmt::format(".{}.o", steps.size())
                            : output(object_name(file));
        last.flags.push_back(input_flag(object));
        steps.push_back(compile(file, std::move(object)));
        steps.back().has_own_command = !links;
      } else if (is_object(file)) {
        last.flags.push_back(input_flag(file));
      } else if (!names_an_output_or_phase(flag) && !scan::is_among(flag.name, {"x", "dc", "dw"})) {
        last.flags.push_back(flag);
      }
    }
    if (links && std::ranges::count(last.flags, "", &Flag::name) > 0) {
      steps.push_back(last);
    }
    return steps;
  }

private:
  [[nodiscard]] bool has(auto... names) const { return (given_.has(names) || ...); }

  // Any other word with no dash is the value of an option that callcost does not know.
  [[nodiscard]] bool is_file(const Path& word, const Path& source) const {
    return is_source(word, given_) || is_object(word) || scan::contains(word.string(), ".so") ||
           resolved(given_.folder, word) == source.lexically_normal();
  }

  static Path object_name(const Path& source) { return source.stem() += ".o"; }

  [[nodiscard]] Path output(const Path& usual_name) const {
    const auto* named = given_.find("o");
    const auto* folder = given_.find("odir");
    return resolved(folder != nullptr ? given_.folder / folder->value : given_.folder,
                    named != nullptr ? Path(named->value) : usual_name);
  }

  [[nodiscard]] BuildStep compile(const Path& source, Path object) const {
    auto step = given_;
    step.flags.clear();
    for (const auto& flag : given_.flags) {
      if (flag.name == "dc" || flag.name == "dw") {
        step.flags.push_back(flag_of(flag.name == "dc" ? "-rdc=true" : "-rdc=false"));
        step.has_fixed_rdc = true;
      } else if (flag.name.empty() ? !is_file(flag.value, source)
                                   : !names_an_output_or_phase(flag)) {
        step.flags.push_back(flag);
      }
    }
    const bool is_cuda = has("x") ? given_.find("x")->value == "cu" : source.extension() == ".cu";
    step.kind = is_cuda && step.runs_nvcc() ? StepKind::cuda_compile : StepKind::host_compile;
    step.source = source.lexically_normal();
    step.output = std::move(object);
    return step;
  }

  // The link or archive, with no flags yet.
  [[nodiscard]] BuildStep last_step() const {
    auto step = given_;
    step.flags.clear();
    step.kind = has("dlink") ? StepKind::device_link
                : has("lib") ? StepKind::archive
                             : StepKind::link;
    step.output = output(has("dlink") ? "a_dlink.o" : has("lib") ? "a.a" : "a.out");
    return step;
  }

  BuildStep given_;
  Path known_source_;
};

} // namespace

bool follow_rename(const BuildCommand& command, Steps& steps) {
  auto files = command.words;
  std::erase_if(files, [](const std::string& word) { return word.starts_with('-'); });
  if (files.size() < 3 || tool_named(files[0]) != BuildTool::mv) {
    return false;
  }
  const auto destination = resolved(command.folder, files.back());
  bool moves_an_output = false;
  for (const auto& file : std::span(files).subspan(1, files.size() - 2)) {
    const auto from = resolved(command.folder, file);
    const auto to = is_directory(destination) ? destination / from.filename() : destination;
    for (auto& step : steps) {
      moves_an_output |= step.output == from;
      step.output = step.output == from ? to : step.output;
      std::ranges::replace(step.flags, input_flag(from), input_flag(to));
    }
  }
  return moves_an_output;
}

Steps steps_of(const BuildCommand& command, const ReadText& read_text, const Path& known_source) {
  const auto program = std::ranges::find_if(
      command.words, [](const auto& word) { return tool_named(word) != BuildTool::launcher; });
  const auto tool = program == command.words.end() ? BuildTool::other : tool_named(*program);
  if (tool == BuildTool::other || tool == BuildTool::make || tool == BuildTool::mv) {
    return {};
  }
  const auto folder = command.folder.lexically_normal();
  const auto read_options = [&](const std::string& name) {
    const auto kept = command.options_files.find(name);
    return kept != command.options_files.end() ? kept->second : read_text(folder / name);
  };
  auto words = without_response_files({program + 1, command.words.end()}, read_options);
  if (tool == BuildTool::archiver) {
    return archive_steps(folder, words);
  }
  BuildStep given{.folder = folder, .environment = command.environment};
  given.program = scan::contains(*program, "/") ? resolved(folder, *program) : Path(*program);
  if (tool == BuildTool::nvcc) {
    given.appended_flags = variable_of(command, "NVCC_APPEND_FLAGS");
    const auto before = words_of_variable(variable_of(command, "NVCC_PREPEND_FLAGS"));
    words.insert(words.begin(), before.begin(), before.end());
    std::ranges::copy(words_of_variable(given.appended_flags), std::back_inserter(words));
  }
  given.flags =
      tool == BuildTool::nvcc ? parse_nvcc_options(words, read_options) : parse_host_options(words);
  return CompilerCommand(std::move(given), known_source).steps();
}

} // namespace callcost
