#include "system/files.hpp"

#include "model/error.hpp"
#include "system/environment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

namespace callcost {
namespace {

constexpr mode_t shared_file_mode = 0666;

constexpr const char* temporary_name = "/callcost-tmp-";

bool is_out_of_room() { return errno == ENOSPC || errno == EDQUOT; }

Error temporary_folder_full() {
  return tool_failed(
      fmt::format("the temporary folder {} is full: {}", users_temporary_folder(), system_cause()),
      "Make room there, or set TMPDIR to a folder that has more.");
}

Error cannot_write(const Path& path) {
  if (is_out_of_room() && path.string().starts_with(TemporaryFolder::prefix())) {
    return temporary_folder_full();
  }
  return bad_input(fmt::format("cannot write {}: {}", path.string(), system_cause()),
                   "Name a file in a folder that exists, that you may write to and that has room.");
}

bool write_all(const Path& path, std::string_view content) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, shared_file_mode));
  while (file.number() >= 0 && !content.empty()) {
    const auto written = write(file.number(), content.data(), content.size());
    if (written < 0 && errno != EINTR) {
      return false;
    }
    content.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
  return file.number() >= 0;
}

// Renaming over a link, a pipe or /dev/null would replace the thing itself.
bool is_replaceable(const Path& path) {
  std::error_code absent;
  const auto status = std::filesystem::symlink_status(path, absent);
  return !exists(status) || is_regular_file(status);
}

} // namespace

std::string system_cause() { return std::generic_category().message(errno); }

void read_pieces(const Path& path, const std::function<void(std::string_view)>& take) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::vector<char> piece(std::size_t{1} << 18);
  while (true) {
    const auto size = file.number() < 0 ? -1 : read(file.number(), piece.data(), piece.size());
    if (size < 0) {
      throw bad_input(fmt::format("cannot read {}: {}", path.string(), system_cause()),
                      "Check the name; paths are relative to where you stand.");
    }
    if (size == 0) {
      return;
    }
    take({piece.data(), static_cast<std::size_t>(size)});
  }
}

std::string read_file(const Path& path) {
  std::string content;
  read_pieces(path, [&](std::string_view piece) {
    if (content.size() + piece.size() > max_whole_file_bytes) {
      throw bad_input(fmt::format("{} is larger than the limit of {} MiB", path.string(),
                                  max_whole_file_bytes >> 20),
                      "Check that it is the file you meant.");
    }
    content += piece;
  });
  return content;
}

void write_file(const Path& path, std::string_view content) {
  if (!is_replaceable(path)) {
    if (!write_all(path, content)) {
      throw cannot_write(path);
    }
    return;
  }
  const CleanupGuard guard;
  const Path draft = fmt::format("{}.{}.part", path.string(), getpid());
  if (!write_all(draft, content) || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw cannot_write(path);
  }
}

bool lies_under(const Path& file, const Path& folder) {
  return file.native().starts_with((folder / "").native());
}

std::string shown_path(const Path& path) {
  const auto near = proximate(path);
  return near.string().starts_with("..") ? weakly_canonical(absolute(path)) : near;
}

void require_writable(const Path& path) {
  std::error_code absent;
  if (is_directory(path, absent)) {
    errno = EISDIR;
    throw cannot_write(path);
  }
  // A rename would get past a file's own protection, and a dangling link has yet to make its file.
  const Path made = is_symlink(path, absent) ? path.parent_path() / read_symlink(path) : path;
  const bool is_there = exists(path, absent);
  if ((is_there && access(path.c_str(), W_OK) != 0) ||
      ((!is_there || is_replaceable(path)) &&
       access((absolute(made).parent_path() / ".").c_str(), W_OK) != 0)) {
    throw cannot_write(path);
  }
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

Descriptor lock_file(const Path& path, const std::function<void()>& on_wait, Sharing sharing) {
  const int kind = sharing == Sharing::shared ? LOCK_SH : LOCK_EX;
  // NFS locks only a file that is open for writing. Another user's, in /tmp, opens only for
  // reading.
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, shared_file_mode));
  if (file.number() < 0 && exists(path)) {
    file = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  if (file.number() < 0) {
    throw cannot_write(path);
  }
  if (flock(file.number(), kind | LOCK_NB) != 0) {
    on_wait();
    if (flock(file.number(), kind) != 0) {
      throw Error(errno == EINTR ? ExitCode::interrupted : ExitCode::tool_failed,
                  fmt::format("did not get the lock {}: {}", path.string(), system_cause()), "");
    }
  }
  return file;
}

std::string users_temporary_folder() {
  // Under another of callcost's programs, TMPDIR is itself a TemporaryFolder.
  const auto prefix = TemporaryFolder::prefix();
  return prefix.substr(0, prefix.find(temporary_name));
}

std::string TemporaryFolder::prefix() {
  return weakly_canonical(absolute(Path(environment_variable("TMPDIR", "/tmp")))) += temporary_name;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = prefix() + "XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    if (is_out_of_room()) {
      throw temporary_folder_full();
    }
    throw tool_failed(fmt::format("cannot use the temporary folder {}: {}",
                                  users_temporary_folder(), system_cause()),
                      "Set TMPDIR to a folder that you may write to.");
  }
  path_ = pattern;
}

void TemporaryFolder::require_room() const {
  // A real write, since the free space that the system reports knows nothing of quotas.
  constexpr std::size_t probe_bytes = 64 << 10;
  const Path probe = path_ / "room";
  const bool is_full = !write_all(probe, std::string(probe_bytes, 'x')) && is_out_of_room();
  const int cause = errno;
  unlink(probe.c_str());
  errno = cause;
  if (is_full) {
    throw temporary_folder_full();
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

} // namespace callcost
