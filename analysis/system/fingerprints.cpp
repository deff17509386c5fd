// A record has one line for each question about the files: the answer's digest, the question's
// kind, and its words, with tabs between. Most variants ask the same ones, and share the answers.

#include "system/fingerprints.hpp"

#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace callcost {
namespace {

using namespace std::chrono_literals;

ChangeTime file_time_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + ChangeTime(time.tv_nsec);
}

std::string tabbed(const auto& words) {
  std::string text;
  for (const auto& word : words) {
    text += '\t';
    text += word;
  }
  return text;
}

std::string digest_of_file(const Path& file) {
  std::string digest = "empty";
  read_pieces(file,
              [&](std::string_view piece) { digest = short_hash(digest + short_hash(piece)); });
  return digest;
}

// Adds the names after #include, #include_next and __has_include. One in a comment does no harm.
void add_included_names(std::string_view text, std::set<std::string>& names) {
  constexpr std::string_view word = "include";
  for (auto at = text.find(word); at < text.size(); at = text.find(word, at)) {
    at += word.size();
    at = text.find_first_not_of(" \t(", at + (text.substr(at).starts_with("_next") ? 5 : 0));
    if (at < text.size() && (text[at] == '<' || text[at] == '"')) {
      const auto end = text.find_first_of(">\"\n\t", at + 1);
      if (end < text.size() && end > at + 1 && text[end] != '\n' && text[end] != '\t') {
        names.emplace(text.substr(at + 1, end - at - 1));
      }
    }
  }
}

// The folders in which a header may be looked for, an empty word, and the names that may be.
std::vector<std::string> header_search(const BuildInputs& inputs, std::set<Path> folders) {
  const auto& sources = inputs.sources;
  std::set<std::string> names;
  for (const auto& source : inputs.written_sources) {
    add_included_names(read_file(source), names);
  }
  for (const auto& source : sources) {
    if (std::error_code absent; is_regular_file(source, absent)) {
      add_included_names(read_file(source), names);
    }
    // A header that was read may have been named by a macro.
    for (const auto& folder : folders) {
      if (lies_under(source, folder)) {
        names.insert(source.lexically_relative(folder));
      }
    }
  }
  // #include "..." looks beside the file that has it first.
  for (const auto& source : sources) {
    folders.insert(source.parent_path());
  }
  std::vector<std::string> words(folders.begin(), folders.end());
  words.emplace_back();
  words.insert(words.end(), names.begin(), names.end());
  return words;
}

class ChangesSince {
public:
  explicit ChangesSince(ChangeTime start) : start_(start) {}

  // Whether the file has changed, or a link or folder on the way to it.
  bool affect(const Path& path, bool did_exist) {
    if (std::error_code absent; did_exist && !exists(path, absent)) {
      struct stat folder = {};
      return stat(path.parent_path().c_str(), &folder) != 0
                 ? affect(path.parent_path(), path.has_relative_path())
                 : is_recent(folder.st_ctim);
    }
    struct stat status = {};
    if (!path.has_relative_path() || !seen_.insert(path).second) {
      return false;
    }
    if (lstat(path.c_str(), &status) == 0) {
      // A new entry gives a folder both times, and a rename of the folder only one.
      const bool is_same_folder =
          S_ISDIR(status.st_mode) && file_time_of(status.st_ctim) == file_time_of(status.st_mtim);
      if ((is_recent(status.st_ctim) && !is_same_folder) ||
          (S_ISLNK(status.st_mode) && affect(path.parent_path() / read_symlink(path), false))) {
        return true;
      }
    }
    return affect(path.parent_path(), false);
  }

private:
  // Some file systems keep whole seconds. A time in the future is another machine's clock.
  [[nodiscard]] bool is_recent(const timespec& time) const {
    return file_time_of(time) + (time.tv_nsec == 0 ? 1s : 0s) >= start_ &&
           file_time_of(time) <= file_time_now() + 1s;
  }

  ChangeTime start_;
  std::set<Path> seen_;
};

} // namespace

ChangeTime file_time_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return file_time_of(now);
}

ChangeTime change_time_of(const Path& file) {
  struct stat status = {};
  stat(file.c_str(), &status);
  return file_time_of(status.st_ctim);
}

std::string Fingerprints::content_of(const Path& file) {
  constexpr off_t most_read_again = 1 << 20;
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0) {
    return "absent";
  }
  if (!S_ISREG(status.st_mode) || access(file.c_str(), R_OK) != 0) {
    return "unreadable";
  }
  if (status.st_size <= most_read_again) {
    return digest_of_file(file);
  }
  // Compilers and arrays take too long to read on every run.
  const auto changed = file_time_of(status.st_ctim);
  const auto stamp = fmt::format("{} {} {} {} ", status.st_ino, status.st_size,
                                 file_time_of(status.st_mtim).count(), changed.count());
  const Path note = remembered_ / short_hash(file.string());
  if (std::string known; std::getline(std::ifstream(note), known) && known.starts_with(stamp)) {
    return known.substr(stamp.size());
  }
  // A second change within one tick of the file system's clock would leave the same stamp.
  const bool is_settled = changed + 2s < file_time_now();
  auto digest = digest_of_file(file);
  if (is_settled) {
    create_directories(remembered_);
    write_file(note, stamp + digest);
  }
  return digest;
}

// A file's state includes the place that links lead to, since it has other neighbours there.
const std::string& Fingerprints::state_of(const Path& file) {
  const auto [known, is_new] = states_.try_emplace(file);
  if (is_new) {
    std::error_code absent;
    known->second = content_of(file) + canonical(file, absent).string();
  }
  return known->second;
}

const CompilerSetup& Fingerprints::setup_of(const Words& command) {
  if (!setups_.contains(command)) {
    create_directories(remembered_);
    setups_[command] = ask_compiler(command, remembered_);
  }
  return setups_.at(command);
}

const std::set<std::string>& Fingerprints::entries_of(const std::string& folder) {
  const auto [known, is_new] = entries_.try_emplace(folder, std::set<std::string>{".", ".."});
  if (std::error_code absent; is_new) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      known->second.insert(entry.path().filename());
    }
  }
  return known->second;
}

std::vector<Path> Fingerprints::findable(const Words& folders_and_names) {
  const auto gap = std::ranges::find(folders_and_names, "");
  std::vector<Path> files;
  for (auto folder = folders_and_names.begin(); folder != gap; ++folder) {
    const auto& entries = entries_of(*folder);
    for (auto name = gap; name != folders_and_names.end(); ++name) {
      // The listing spares tens of thousands of system calls, and has no absolute name.
      if (std::error_code absent; entries.contains(name->substr(0, name->find('/'))) &&
                                  is_regular_file(Path(*folder) / *name, absent)) {
        files.push_back(Path(*folder) / *name);
      }
    }
  }
  return files;
}

std::string Fingerprints::answer(const std::string& question, const Path& record_folder) {
  if (const auto known = answers_.find(question); known != answers_.end()) {
    return known->second;
  }
  std::istringstream fields(question);
  std::string kind;
  std::getline(fields, kind, '\t');
  Words words;
  for (std::string word; std::getline(fields, word, '\t');) {
    words.push_back(word);
  }
  std::string facts;
  if (kind == "products") {
    for (const auto& name : words) {
      facts += content_of(record_folder / name);
    }
    return short_hash(facts);
  }
  std::vector<Path> files;
  if (kind == "compiler") {
    const auto& setup = setup_of(words);
    facts = tabbed(setup.include_folders);
    files.assign(setup.programs.begin(), setup.programs.end());
  } else if (kind == "headers") {
    files = findable(words);
    facts = tabbed(files);
  } else {
    files.assign(words.begin(), words.end());
  }
  for (const auto& file : files) {
    facts += state_of(file) + "\n";
  }
  return answers_[question] = short_hash(facts);
}

bool Fingerprints::record(const Path& record, const BuildInputs& inputs, ChangeTime started) {
  auto used = inputs.files;
  used.insert(inputs.sources.begin(), inputs.sources.end());
  auto folders = inputs.include_folders;
  Words questions;
  for (auto [command, flags] : inputs.compilers) {
    // The compiler is asked again without the flags, so that one process answers for every variant.
    questions.push_back("compiler" + tabbed(command));
    command.insert(command.end(), flags.begin(), flags.end());
    const auto& setup = setup_of(command);
    used.insert(setup.programs.begin(), setup.programs.end());
    std::ranges::copy_if(setup.include_folders, std::inserter(folders, folders.end()),
                         &Path::is_absolute);
  }
  const auto search = header_search(inputs, folders);
  Words products;
  for (const auto& product : inputs.products) {
    products.push_back(product.lexically_relative(record.parent_path()));
  }
  questions.insert(questions.begin(),
                   {"products" + tabbed(products), "files" + tabbed(used) + tabbed(inputs.sought),
                    "headers" + tabbed(search)});
  std::string text;
  for (const auto& question : questions) {
    text += fmt::format("{}\t{}\n", answer(question, record.parent_path()), question);
  }
  // Changes are looked for after the files were read, so that none falls between the two steps.
  ChangesSince changes(started);
  const auto any_changed = [&](const auto& files, bool did_exist) {
    return std::ranges::any_of(files, [&](auto& file) { return changes.affect(file, did_exist); });
  };
  const bool is_unsure = any_changed(used, true) || any_changed(findable(search), false) ||
                         any_changed(inputs.sought, false);
  write_file(record, is_unsure ? "" : text);
  return !is_unsure;
}

bool Fingerprints::holds(const Path& record) {
  std::ifstream lines(record);
  bool has_any = false;
  for (std::string digest, question; std::getline(lines, digest, '\t'); has_any = true) {
    if (!std::getline(lines, question) || answer(question, record.parent_path()) != digest) {
      return false;
    }
  }
  return has_any;
}

} // namespace callcost
