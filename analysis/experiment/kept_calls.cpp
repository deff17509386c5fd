#include "experiment/kept_calls.hpp"

#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "model/names.hpp"

#include <algorithm>

namespace callcost {
namespace {

// Whether a demangled name is that function's, whatever its namespace or template arguments.
bool names_function(std::string_view whole, std::string function) {
  std::string name(without_return_type(whole));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (auto at = name.find(anonymous); at != std::string::npos; at = name.find(anonymous)) {
    name.erase(at, anonymous.size());
  }
  // A template's arguments may name other functions.
  name = bare_name(name);
  function.erase(std::min(function.find('<'), function.size()));
  const auto is_word = [&](std::size_t at) {
    return at < name.size() &&
           (std::isalnum(static_cast<unsigned char>(name[at])) != 0 || name[at] == '_');
  };
  for (auto at = name.find(function); at < name.find('('); at = name.find(function, at + 1)) {
    if (!is_word(at - 1) && !is_word(at + function.size())) {
      return true;
    }
  }
  return false;
}

bool calls_by_name(const Code& code, const std::string& function) {
  return std::ranges::any_of(code.calls, [&](const Call& call) {
    return call.kind == CallKind::user && names_function(call.callee.value_or(""), function);
  });
}

} // namespace

Kernel entry_of(const VariantSpec& spec, std::vector<Kernel> kernels) {
  std::vector<std::string> names;
  std::ranges::transform(kernels, std::back_inserter(names), &Kernel::name);
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return !spec.entry.empty() && !names_function(kernel.name, spec.entry);
  });
  if (names.empty()) {
    throw bad_input("it has no kernel",
                    "Define one __global__ function, and instantiate it if it is a template.");
  }
  if (kernels.size() != 1) {
    throw bad_input("its kernels are " + listed(names), "Name the one to launch as `entry`.");
  }
  return kernels[0];
}

bool calls_callee(const VariantSpec& spec, const Code& code) {
  const bool is_indirect =
      spec.boundary_spec.call == "pointer" || spec.boundary_spec.call == "virtual";
  return is_indirect ? std::ranges::count(code.calls, CallKind::indirect, &Call::kind) > 0
                     : std::ranges::any_of(spec.functions, [&](const auto& function) {
                         return calls_by_name(code, function);
                       });
}

bool keeps_its_call(const VariantSpec& spec, const Code& code) {
  if (spec.boundary_spec.call != "direct") {
    return calls_callee(spec, code);
  }
  if (!spec.boundary_spec.control.empty()) {
    return calls_by_name(code, "callcost_empty");
  }
  return calls_callee(spec, code) && std::ranges::all_of(spec.called, [&](const auto& function) {
           return calls_by_name(code, function);
         });
}

} // namespace callcost
