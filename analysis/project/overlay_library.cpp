// Preloaded into each compiler and linker that an audit runs. overlay.hpp says what it does, and
// overlay.cpp sets its variables.
//
// It lives in programs that bring their own C++ library, so it uses the C library alone. It must
// not call a function that it replaces, so it makes the system calls itself.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Text = const char*;

constexpr int here = AT_FDCWD;
constexpr mode_t file_mode = 0666;
constexpr mode_t folder_mode = 0777;

// A path. It holds twice the system's limit, so the system refuses any path cut short here.
class Name {
public:
  Name& operator+=(const char* more) {
    std::strncat(text_.data(), more, text_.size() - 1 - std::strlen(text_.data()));
    return *this;
  }
  char* text() { return text_.data(); }
  [[nodiscard]] const char* text() const { return text_.data(); }
  [[nodiscard]] bool starts_with(const char* start) const {
    return std::strncmp(text(), start, std::strlen(start)) == 0;
  }

private:
  std::array<char, std::size_t{2} * PATH_MAX> text_{};
};

template <typename... Arguments> int call(long number, Arguments... arguments) {
  return static_cast<int>(syscall(number, arguments...));
}

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The mode is 0 where there is no such file.
mode_t mode_of(const char* path) {
  struct stat status = {};
  return call(SYS_newfstatat, here, path, &status, 0) == 0 ? status.st_mode : 0;
}

Name absolute(int folder, const char* path) {
  Name name;
  if (*path != '/') {
    std::array<char, 32> link{"/proc/self/cwd"};
    if (folder != here) {
      static_cast<void>(std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", folder));
    }
    call(SYS_readlinkat, here, link.data(), name.text(), PATH_MAX);
    name += "/";
  }
  return name += path;
}

// The path without links and dots, as far as it exists.
Name resolved(const Name& name) {
  Name real;
  Name start = name;
  const char* rest = "";
  while (realpath(*start.text() != '\0' ? start.text() : "/", real.text()) == nullptr) {
    char* slash = std::strrchr(start.text(), '/');
    if (slash == nullptr) {
      return name;
    }
    *slash = '\0';
    rest = name.text() + (slash - start.text());
  }
  return real += rest;
}

bool is_own(const Name& name) {
  return std::strstr(name.text(), "/../") == nullptr &&
         (name.starts_with(setting("CALLCOST_OVERLAY_OWN")) ||
          name.starts_with(setting("CALLCOST_OVERLAY_TEMPORARY")));
}

Name in_overlay(const Name& name) {
  Name copy;
  copy += setting("CALLCOST_OVERLAY_WRITTEN");
  return copy += resolved(name).text();
}

// `mark` is + for a file that was read, and - for one that was not there.
void record(const char* mark, const Name& name) {
  if (is_own(name) || name.starts_with("/proc/") || name.starts_with("/sys/")) {
    return;
  }
  Name entry;
  (entry += mark) += name.text();
  const auto size = std::strlen(entry.text()) + 1;
  const char* list = setting("CALLCOST_OVERLAY_READS");
  const int file = call(SYS_openat, here, list, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, entry.text(), size) != static_cast<ssize_t>(size)) {
    // A list with a gap would let a stale product pass for fresh.
    call(SYS_unlinkat, here, list, 0);
  }
  close(file);
}

void make_parents(Name name) {
  for (char* slash = name.text(); (slash = std::strchr(slash + 1, '/')) != nullptr; *slash = '/') {
    *slash = '\0';
    call(SYS_mkdirat, here, name.text(), folder_mode);
  }
}

void copy_file(const Name& from, const Name& to) {
  const int source = call(SYS_openat, here, from.text(), O_RDONLY | O_CLOEXEC);
  const int copy = call(SYS_openat, here, to.text(), O_WRONLY | O_CREAT | O_CLOEXEC, file_mode);
  while (sendfile(copy, source, nullptr, INT_MAX) > 0) {
  }
  close(source);
  close(copy);
}

enum class Use { look, read, replace, change };

// The file that a call is to be given in place of `path`.
class Place {
public:
  Place(int folder, const char* path, Use use) : path_(path) {
    if (path == nullptr || *path == '\0') {
      return;
    }
    const int cause = errno;
    const Name name = absolute(folder, path);
    if (!is_own(name)) {
      use == Use::look || use == Use::read ? to_read(name, use) : to_write(name, use);
    }
    errno = cause;
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;

  [[nodiscard]] const char* path() const { return path_; }

private:
  void to_read(const Name& name, Use use) {
    const mode_t real = mode_of(name.text());
    if (!S_ISDIR(real) && mode_of(setting("CALLCOST_OVERLAY_WRITTEN")) != 0) {
      copy_ = in_overlay(name);
      if (mode_of(copy_.text()) != 0) {
        path_ = copy_.text();
        return;
      }
    }
    if (real == 0 || (S_ISREG(real) && use == Use::read)) {
      record(real == 0 ? "-" : "+", name);
    }
  }

  void to_write(const Name& name, Use use) {
    const mode_t real = mode_of(name.text());
    const bool is_stream = real != 0 && !S_ISREG(real) && !S_ISDIR(real);
    if (const Name target = resolved(name);
        is_stream || is_own(target) || target.starts_with("/proc/")) {
      return;
    }
    copy_ = in_overlay(name);
    path_ = copy_.text();
    make_parents(copy_);
    if (S_ISDIR(real)) {
      call(SYS_mkdirat, here, path_, folder_mode);
    } else if (real != 0 && use == Use::change && mode_of(path_) == 0) {
      copy_file(name, copy_);
    }
  }

  const char* path_;
  Name copy_;
};

int open_file(int folder, const char* path, int flags, mode_t mode) {
  const bool reads = (flags & O_ACCMODE) == O_RDONLY && (flags & (O_CREAT | O_TRUNC)) == 0;
  const Use use = reads ? Use::read : (flags & O_TRUNC) != 0 ? Use::replace : Use::change;
  return call(SYS_openat, folder, Place(folder, path, use).path(), flags, mode);
}

Use use_of(const char* mode) {
  return *mode == 'w'                                        ? Use::replace
         : *mode == 'a' || std::strchr(mode, '+') != nullptr ? Use::change
                                                             : Use::read;
}

template <typename Result, typename... Arguments>
Result call_next(const char* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, function))(arguments...);
}

int stat_file(int folder, const char* path, void* status, int flags) {
  return call(SYS_newfstatat, folder, Place(folder, path, Use::look).path(), status, flags);
}

int remove_file(int folder, const char* path, int flags) {
  return call(SYS_unlinkat, folder, Place(folder, path, Use::change).path(), flags);
}

int rename_file(int old_folder, const char* old_path, int folder, const char* path,
                unsigned flags) {
  return call(SYS_renameat2, old_folder, Place(old_folder, old_path, Use::change).path(), folder,
              Place(folder, path, Use::replace).path(), flags);
}

int link_file(int old_folder, const char* old_path, int folder, const char* path, int flags) {
  return call(SYS_linkat, old_folder, Place(old_folder, old_path, Use::change).path(), folder,
              Place(folder, path, Use::replace).path(), flags);
}

// For mkstemp and its kin, which fill in the X's of the caller's own pattern.
template <typename Make> auto make_unique_name(char* pattern, int suffix, Make make) {
  constexpr std::size_t letters = 6;
  Name placed;
  placed += Place(here, pattern, Use::replace).path();
  const auto made = make(placed.text());
  const auto tail = letters + static_cast<std::size_t>(suffix);
  if (std::strlen(pattern) >= tail) {
    std::memcpy(pattern + std::strlen(pattern) - tail,
                placed.text() + std::strlen(placed.text()) - tail, letters);
  }
  return made;
}

int make_temporary(char* pattern, int suffix, int flags) {
  return make_unique_name(pattern, suffix, [&](char* name) {
    return call_next<int>("mkostemps", name, suffix, flags);
  });
}

char* make_temporary_folder(char* pattern) {
  const auto make = [](char* name) { return call_next<char*>("mkdtemp", name) != nullptr; };
  return make_unique_name(pattern, 0, make) ? pattern : nullptr;
}

// The kernel and the loader open a program and its libraries without the C library. Again at the
// end, for those that came by dlopen.
__attribute__((constructor, destructor)) void record_program() {
  const int cause = errno;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval gives every value as a number
  record("+", absolute(here, reinterpret_cast<const char*>(getauxval(AT_EXECFN))));
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void*) {
        if (*library->dlpi_name == '/') {
          record("+", absolute(here, library->dlpi_name));
        }
        return 0;
      },
      nullptr);
  errno = cause;
}

} // namespace

// Each replacement has another name in C++, since the C library's headers declare and wrap theirs.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
#define REPLACE(name, parameters, ...)                                                             \
  extern "C" __attribute__((                                                                       \
      visibility("default"))) auto own_##name parameters->decltype(__VA_ARGS__) asm(#name);        \
  auto own_##name parameters->decltype(__VA_ARGS__) { return __VA_ARGS__; }
#define REPLACE_WITH_64(name, ...) REPLACE(name, __VA_ARGS__) REPLACE(name##64, __VA_ARGS__)

// clang-format off
REPLACE_WITH_64(open, (Text path, int flags, mode_t mode), open_file(here, path, flags, mode))
REPLACE_WITH_64(openat, (int at, Text path, int flags, mode_t mode), open_file(at, path, flags, mode))
REPLACE_WITH_64(creat, (Text path, mode_t mode), open_file(here, path, O_WRONLY | O_CREAT | O_TRUNC, mode))
REPLACE(__open_2, (Text path, int flags), open_file(here, path, flags, 0))
REPLACE(__open64_2, (Text path, int flags), open_file(here, path, flags, 0))
REPLACE(__openat_2, (int at, Text path, int flags), open_file(at, path, flags, 0))
REPLACE(__openat64_2, (int at, Text path, int flags), open_file(at, path, flags, 0))
REPLACE_WITH_64(fopen, (Text path, Text mode), call_next<FILE*>("fopen", Place(here, path, use_of(mode)).path(), mode))
REPLACE_WITH_64(freopen, (Text path, Text mode, FILE* file), call_next<FILE*>("freopen", Place(here, path, use_of(mode)).path(), mode, file))
REPLACE(opendir, (Text path), call_next<DIR*>("opendir", Place(here, path, Use::look).path()))
REPLACE(chdir, (Text path), call(SYS_chdir, Place(here, path, Use::look).path()))

REPLACE_WITH_64(stat, (Text path, void* status), stat_file(here, path, status, 0))
REPLACE_WITH_64(lstat, (Text path, void* status), stat_file(here, path, status, AT_SYMLINK_NOFOLLOW))
REPLACE_WITH_64(fstatat, (int at, Text path, void* status, int flags), stat_file(at, path, status, flags))
REPLACE_WITH_64(__xstat, (int, Text path, void* status), stat_file(here, path, status, 0))
REPLACE_WITH_64(__lxstat, (int, Text path, void* status), stat_file(here, path, status, AT_SYMLINK_NOFOLLOW))
REPLACE_WITH_64(__fxstatat, (int, int at, Text path, void* status, int flags), stat_file(at, path, status, flags))
REPLACE(statx, (int at, Text path, int flags, unsigned mask, void* status), call(SYS_statx, at, Place(at, path, Use::look).path(), flags, mask, status))
REPLACE(access, (Text path, int mode), call(SYS_faccessat, here, Place(here, path, Use::look).path(), mode))
REPLACE(faccessat, (int at, Text path, int mode, int flags), call_next<int>("faccessat", at, Place(at, path, Use::look).path(), mode, flags))

REPLACE_WITH_64(mkstemp, (char* pattern), make_temporary(pattern, 0, 0))
REPLACE_WITH_64(mkstemps, (char* pattern, int suffix), make_temporary(pattern, suffix, 0))
REPLACE_WITH_64(mkostemp, (char* pattern, int flags), make_temporary(pattern, 0, flags))
REPLACE_WITH_64(mkostemps, (char* pattern, int suffix, int flags), make_temporary(pattern, suffix, flags))
REPLACE(mkdtemp, (char* pattern), make_temporary_folder(pattern))
REPLACE(mkdir, (Text path, mode_t mode), call(SYS_mkdirat, here, Place(here, path, Use::change).path(), mode))
REPLACE(mkdirat, (int at, Text path, mode_t mode), call(SYS_mkdirat, at, Place(at, path, Use::change).path(), mode))
REPLACE(remove, (Text path), call_next<int>("remove", Place(here, path, Use::change).path()))
REPLACE(rmdir, (Text path), remove_file(here, path, AT_REMOVEDIR))
REPLACE(unlink, (Text path), remove_file(here, path, 0))
REPLACE(unlinkat, (int at, Text path, int flags), remove_file(at, path, flags))
REPLACE(rename, (Text from, Text to), rename_file(here, from, here, to, 0))
REPLACE(renameat, (int from_at, Text from, int at, Text to), rename_file(from_at, from, at, to, 0))
REPLACE(renameat2, (int from_at, Text from, int at, Text to, unsigned flags), rename_file(from_at, from, at, to, flags))
REPLACE(link, (Text from, Text to), link_file(here, from, here, to, 0))
REPLACE(linkat, (int from_at, Text from, int at, Text to, int flags), link_file(from_at, from, at, to, flags))
REPLACE(symlink, (Text target, Text path), call(SYS_symlinkat, target, here, Place(here, path, Use::replace).path()))
REPLACE(symlinkat, (Text target, int at, Text path), call(SYS_symlinkat, target, at, Place(at, path, Use::replace).path()))
REPLACE_WITH_64(truncate, (Text path, off_t size), call(SYS_truncate, Place(here, path, Use::change).path(), size))
REPLACE(chmod, (Text path, mode_t mode), call(SYS_fchmodat, here, Place(here, path, Use::change).path(), mode))
REPLACE(fchmodat, (int at, Text path, mode_t mode, int flags), call_next<int>("fchmodat", at, Place(at, path, Use::change).path(), mode, flags))
REPLACE(utime, (Text path, const void* times), call_next<int>("utime", Place(here, path, Use::change).path(), times))
REPLACE(utimes, (Text path, const void* times), call_next<int>("utimes", Place(here, path, Use::change).path(), times))
REPLACE(utimensat, (int at, Text path, const void* times, int flags), call(SYS_utimensat, at, Place(at, path, Use::change).path(), times, flags))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
