#include "read/symbol.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "read/scan.hpp"

#include <fmt/core.h>

#include <array>
#include <csetjmp>

// The demangler behind __cxa_demangle, in the form that can be stopped. Back-references let a
// symbol of 200 bytes stand for a name of terabytes.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*),
                                             void* state);

namespace callcost {
namespace {

using namespace scan;

constexpr std::string_view internal_namespace = "_INTERNAL_";
constexpr std::string_view anonymous_namespace = "_GLOBAL__N_";

struct Demangling {
  std::string name;
  std::jmp_buf too_long;
};

// Jumping is safe: the demangler is C, and keeps everything on the stack.
bool demangle(const char* symbol, Demangling* state) {
  if (setjmp(state->too_long) != 0) {
    return false;
  }
  const auto append = [](const char* piece, std::size_t size, void* opaque) {
    auto* demangling = static_cast<Demangling*>(opaque);
    if (demangling->name.append(piece, size).size() > max_name_bytes) {
      std::longjmp(demangling->too_long, 1);
    }
  };
  return __gcclibcxx_demangle_callback(symbol, append, state) == 0;
}

// The demangler knows neither noexcept nor type traits such as __is_pod in a return type. A symbol
// starts with the function's name, which is a symbol by itself, and ends with E for a template.
std::string with_name_demangled(const std::string& symbol) {
  for (auto end = symbol.find('E'); end != nowhere; end = symbol.find('E', end + 1)) {
    Demangling state;
    if (demangle(symbol.substr(0, end + 1).c_str(), &state)) {
      return state.name.ends_with('>') ? state.name + still_mangled + symbol.substr(end + 1) + ")"
                                       : symbol;
    }
    if (state.name.size() > max_name_bytes) {
      break;
    }
  }
  return symbol;
}

// "__nv_static_4_file__Z1kv", where 4 is the length of the file's tag.
std::string_view without_static_prefix(std::string_view symbol) {
  auto rest = symbol;
  const auto length = take(rest, "__nv_static_") ? take_number(rest) : std::nullopt;
  if (!length || rest.size() <= static_cast<std::size_t>(*length) + 2) {
    return symbol;
  }
  return rest.substr(static_cast<std::size_t>(*length) + 2);
}

// A whole-program cubin holds a copy of each callee in each kernel, as "$kernel$callee".
std::string_view without_owner(std::string_view symbol) {
  const auto end = symbol.starts_with('$') ? symbol.find('$', 1) : nowhere;
  return end == nowhere ? symbol : symbol.substr(end + 1);
}

std::string_view without_suffix(std::string_view symbol) {
  const auto last = symbol.find_last_not_of("0123456789");
  if (last != nowhere && last > 0 && last + 1 < symbol.size() && symbol[last] == '$') {
    symbol = symbol.substr(0, last);
  }
  // Clang's marks on a static or anonymous kernel under -fgpu-rdc, each followed by a hash.
  for (const auto* mark : {"__intern__", "__static__", "__anon__", ".intern.", ".static."}) {
    const auto found = symbol.rfind(mark);
    if (found != nowhere && symbol.starts_with("_Z") &&
        symbol.find_first_not_of("0123456789abcdef", found + std::strlen(mark)) == nowhere) {
      return symbol.substr(0, found);
    }
  }
  return symbol;
}

std::string_view without_marks(std::string_view symbol) {
  take(symbol, "__globfunc_");
  return without_suffix(without_static_prefix(without_owner(symbol)));
}

// Replaces each length-prefixed identifier that starts with `start`.
std::string with_plain_namespace(std::string_view symbol, std::string_view start,
                                 std::string_view plain) {
  std::string result;
  for (auto found = symbol.find(start); found != nowhere; found = symbol.find(start)) {
    // Such names take 10 to 999 bytes, and digits before the length belong to something else.
    auto digits = found;
    while (digits > 0 && found - digits < 3 && is_digit(symbol[digits - 1])) {
      --digits;
    }
    std::size_t length = 0;
    for (; digits < found; ++digits) {
      auto text = symbol.substr(digits, found - digits);
      length = static_cast<std::size_t>(*take_number(text));
      if (found + length <= symbol.size()) {
        break;
      }
    }
    if (digits < found && length >= start.size()) {
      result += symbol.substr(0, digits);
      result += plain;
      symbol.remove_prefix(found + length);
    } else {
      result += symbol.substr(0, found + start.size());
      symbol.remove_prefix(found + start.size());
    }
  }
  return result += symbol;
}

} // namespace

void check_name_length(std::string_view name) {
  if (name.size() > max_name_bytes) {
    throw bad_input(fmt::format("a name is longer than the limit of {} MiB", max_name_bytes >> 20),
                    "Check that it is the file you meant.");
  }
}

std::string stable_symbol(std::string_view symbol) {
  symbol = without_marks(symbol);
  if (!symbol.starts_with("_Z")) {
    return std::string(symbol);
  }
  // The internal namespace goes first, since its last digits run into the next name's length.
  return with_plain_namespace(with_plain_namespace(symbol, internal_namespace, "10_INTERNAL_"),
                              anonymous_namespace, "12_GLOBAL__N_1");
}

std::string without_internal_namespace(std::string demangled) {
  if (!contains(demangled, internal_namespace)) {
    return demangled;
  }
  std::string name;
  for (std::string_view rest = demangled; !rest.empty();) {
    const auto word = take_while(rest, is_word);
    if (!word.starts_with(internal_namespace) || !take(rest, "::")) {
      name += word;
      name += take_while(rest, [](char letter) { return !is_word(letter); });
    }
  }
  return name;
}

std::string stable_name(std::string_view symbol) {
  // Only the demangler can tell a name's length from the digits before it, as in `2v134_INTERNAL_`.
  const std::string whole(without_marks(symbol));
  if (Demangling state; whole.starts_with("_Z") && whole.size() <= longest_for_the_runtime &&
                        demangle(whole.c_str(), &state)) {
    return without_internal_namespace(std::move(state.name));
  }
  auto stable = stable_symbol(symbol);
  // Without this test a C kernel named "f" would be read as the type float.
  if (Demangling state; stable.starts_with("_Z") && stable.size() <= longest_for_the_runtime) {
    stable = demangle(stable.c_str(), &state) ? std::move(state.name) : with_name_demangled(stable);
  }
  return without_internal_namespace(std::move(stable));
}

CallKind kind_of_callee(std::string_view symbol) {
  constexpr std::array runtime{"vprintf", "vfprintf",     "malloc",       "free",
                               "_Znwm",   "_Znam",        "_ZdlPv",       "_ZdaPv",
                               "_ZdlPvm", "__assertfail", "__assert_fail"};
  const auto stable = stable_symbol(symbol);
  const auto starts = [&](auto... prefixes) { return (stable.starts_with(prefixes) || ...); };
  if (std::ranges::find(runtime, stable) != runtime.end() ||
      starts("__cuda_syscall", "__cudaCDP", "__nv_aligned_device_malloc", "cudaLaunchDevice",
             "cudaGetParameterBuffer")) {
    return CallKind::runtime;
  }
  return starts("__cuda_", "__internal_", "__nv_") ? CallKind::helper : CallKind::user;
}

} // namespace callcost
