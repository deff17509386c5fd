#include "experiment/kept_calls.hpp"

#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "read/scan.hpp"
#include "system/files.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using Bodies = std::vector<CalleeBody>;

std::string without_spaces(std::string_view text) {
  std::string joined(text);
  std::erase(joined, ' ');
  return joined;
}

// "a", "B" and "operator+" of "a::B<int>::operator+". Conversions are all "operator", since one
// type has many spellings.
std::vector<std::string> parts_of(std::string_view name) {
  std::vector<std::string> parts(1);
  for (int depth = 0; !name.empty();) {
    const auto word = scan::take_while(name, scan::is_word);
    if (depth == 0 && word == "operator") {
      parts.back() = "operator" + (name.starts_with(' ') ? "" : without_spaces(name));
      break;
    }
    if (!word.empty()) {
      parts.back() += depth == 0 ? word : "";
    } else if (depth == 0 && scan::take(name, "::")) {
      parts.emplace_back();
    } else {
      depth += scan::contains("<([", name.substr(0, 1)) ? 1 : 0;
      depth -= scan::contains(">)]", name.substr(0, 1)) ? 1 : 0;
      parts.back() += name[0] == '~' ? "~" : "";
      name.remove_prefix(1);
    }
  }
  return parts;
}

// Whether a demangled name is that function's. `function` may leave out any namespace, and its
// template arguments do not count.
bool names_function(std::string_view demangled, std::string_view function) {
  if (const auto end = demangled.rfind(')'); end != std::string_view::npos) {
    demangled = demangled.substr(0, end + 1); // without a member's const
  }
  const auto whole = parts_of(bare_name(demangled));
  const auto wanted = parts_of(function);
  std::size_t found = 0;
  for (const auto& part : whole) {
    found += found < wanted.size() && part == wanted[found] ? 1 : 0;
  }
  return found == wanted.size() && whole.back() == wanted.back();
}

// A twin that holds a callee's body, or a wrapper around one. See templates/forwarder.cu.j2.
bool is_twin(std::string_view name) {
  return (scan::contains(name, "callcost_") || scan::contains(name, "callcost::")) &&
         !scan::contains(name, "callcost_empty");
}

bool is_callee(std::string_view name, const Bodies& bodies) {
  return is_twin(name) || std::ranges::any_of(bodies, [&](const CalleeBody& body) {
           return names_function(name, body.function);
         });
}

// A lambda's lines are those of the function that it is written in, wherever it is called.
bool may_hold_callee(std::string_view name, const Bodies& bodies) {
  return is_callee(name, bodies) || scan::contains(name, "{lambda");
}

std::optional<std::string> inlined_copy(const Kernel& kernel, const Bodies& bodies,
                                        const std::vector<FunctionLines>& reached) {
  for (const auto& function : reached) {
    if (function.name != kernel.name && may_hold_callee(function.name, bodies)) {
      continue;
    }
    for (const auto& body : bodies) {
      const auto found = function.lines.lower_bound({body.file, body.first_line});
      if (found != function.lines.end() && *found <= std::pair(body.file, body.last_line)) {
        return fmt::format("{} holds an inlined copy of {} ({}:{})", bare_name(function.name),
                           body.function, shown_path(body.file), found->second);
      }
    }
  }
  return std::nullopt;
}

std::string described(const Call& call) {
  const auto place = call.file && call.line ? fmt::format(" at {}:{}", *call.file, *call.line) : "";
  return fmt::format("{} calls {} by name{}", bare_name(call.caller), call.callee.value_or(""),
                     place);
}

} // namespace

Kernel entry_of(const VariantSpec& spec, std::vector<Kernel> kernels) {
  std::vector<std::string> names;
  std::ranges::transform(kernels, std::back_inserter(names), &Kernel::name);
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return !spec.entry.empty() && !names_function(kernel.name, spec.entry);
  });
  if (const auto arguments = spec.entry.find('<');
      kernels.size() > 1 && arguments != std::string::npos) {
    std::erase_if(kernels, [&](const Kernel& kernel) {
      return !without_spaces(without_signature(kernel.name))
                  .ends_with(without_spaces(spec.entry.substr(arguments)));
    });
  }
  if (names.empty()) {
    throw bad_input("it has no kernel", "Define a __global__ function. If it is a template, give "
                                        "its arguments in `entry`, as in \"step<float>\".");
  }
  if (kernels.size() != 1) {
    throw bad_input("its kernels are " + listed(names), "Name the one to launch as `entry`.");
  }
  return kernels[0];
}

CallCheck check_calls(const VariantSpec& spec, const Bodies& bodies, const Kernel& kernel,
                      const std::vector<FunctionLines>& reached) {
  const auto& boundary = spec.boundary_spec;
  const auto& calls = kernel.code->calls;
  const bool is_control = !boundary.control.empty();
  const bool is_routed = boundary.call != "direct" && boundary.call != "pasted";
  const bool has_indirect = std::ranges::count(calls, CallKind::indirect, &Call::kind) > 0;
  const auto direct = std::ranges::find_if(calls, [&](const Call& call) {
    return call.kind == CallKind::user && is_callee(call.callee.value_or(""), bodies) &&
           (!is_routed || is_control || is_twin(call.callee.value_or("")));
  });
  // A callee that is itself virtual is reached through its vtable, whatever the boundary.
  const bool is_reached = std::ranges::any_of(reached, [&](const FunctionLines& function) {
    return function.name != kernel.name && is_callee(function.name, bodies);
  });
  CallCheck check{.calls_callee = direct != calls.end() || (has_indirect && is_reached)};

  const auto fail = [&](const std::string& cause) {
    check.failure =
        fmt::format("{}, so its time would not be that of the {} boundary", cause, spec.boundary);
  };
  const bool must_inline =
      is_control || boundary.call == "pasted" || boundary.qualifier == "__forceinline__";
  if (must_inline && direct != calls.end()) {
    fail("a call is left: " + described(*direct));
  }
  if (!boundary.keeps_call || kernel.code->work_eliminated || check.failure) {
    return check;
  }

  const bool calls_empty = std::ranges::any_of(calls, [](const Call& call) {
    return names_function(call.callee.value_or(""), "callcost_empty");
  });
  const bool has_call = is_control ? (is_routed ? has_indirect : calls_empty)
                                   : check.calls_callee && (has_indirect || !is_routed);
  if (!has_call) {
    fail(fmt::format("the call was lost: the machine code lacks a {} call of {}",
                     is_routed ? "pointer" : "direct", listed(spec.functions, "or")));
  } else if (is_control) {
    return check;
  } else if (is_routed && direct != calls.end()) {
    fail("a call was lost: " + described(*direct));
  } else if (const auto copy = inlined_copy(kernel, bodies, reached)) {
    fail("a call was lost: " + *copy);
  }
  check.lost_call = check.failure.has_value();
  return check;
}

} // namespace callcost
