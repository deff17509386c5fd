// Named in LD_AUDIT while a user's program is timed. Whenever the loader is about to open the
// user's shared library, by any name and by dlopen too, this gives it one build's copy instead.
// program_runner.cpp sets the variables.

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace {

void* mapped(const char* file, std::size_t size) {
  const int number = open(file, O_RDONLY | O_CLOEXEC);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, number, 0);
  close(number);
  return start;
}

// Content decides, since `pip install` and `make install` load a copy of what was built.
bool is_same(const char* file, const char* original) {
  struct stat one = {};
  struct stat other = {};
  if (original == nullptr || stat(file, &one) != 0 || stat(original, &other) != 0 ||
      one.st_size != other.st_size) {
    return false;
  }
  if (one.st_dev == other.st_dev && one.st_ino == other.st_ino) {
    return true;
  }
  const auto size = static_cast<std::size_t>(one.st_size);
  void* bytes = mapped(file, size);
  void* others = mapped(original, size);
  const bool same =
      bytes != MAP_FAILED && others != MAP_FAILED && std::memcmp(bytes, others, size) == 0;
  munmap(bytes, size);
  munmap(others, size);
  return same;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
#pragma GCC visibility push(default)
extern "C" {

// A loader refuses a version newer than its own, and every version has la_objsearch.
unsigned la_version(unsigned /*newest*/) { return 1; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*stage*/) {
  char* copy = std::getenv("CALLCOST_SWAP_COPY");
  const char* mark = std::getenv("CALLCOST_SWAP_MARK");
  if (copy == nullptr || mark == nullptr || std::strchr(name, '/') == nullptr ||
      (!is_same(name, std::getenv("CALLCOST_SWAP_FIRST")) &&
       !is_same(name, std::getenv("CALLCOST_SWAP_LAST")))) {
    return const_cast<char*>(name);
  }
  close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return copy;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
