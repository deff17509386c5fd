#include "experiment/signature.hpp"

#include "metrics/selection.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

std::vector<std::string> parameters_of(const std::string& name) {
  auto rest = without_return_type(name).substr(without_signature(name).size());
  std::vector<std::string> parameters;
  rest = rest.size() < 2 ? "" : rest.substr(1, rest.size() - 2);
  for (auto end = rest.size(), at = end; end > 0;) {
    at = last_piece(rest.substr(0, at));
    if (at == 0 || rest[at] == ',') {
      const auto start = at == 0 ? 0 : at + 2;
      parameters.emplace(parameters.begin(), rest.substr(start, end - start));
      end = at;
    }
  }
  return parameters;
}

// Of a plain number or one of CUDA's vectors of them. Bytes may stand for anything.
std::optional<Field> scalar_of(const std::string& parameter) {
  static const std::map<std::string, std::string> scalars{
      {"float", "f4"}, {"double", "f8"}, {"short", "i2"},    {"int", "i4"},
      {"uint", "i4"},  {"long", "i8"},   {"long long", "i8"}};
  auto type = parameter.substr(0, std::min(parameter.find(" const"), parameter.find('*')));
  if (type.starts_with("unsigned ")) {
    type.erase(0, type.find(' ') + 1);
  }
  type.erase(type.find_last_not_of("234") + 1); // float3 is of floats
  return scalars.contains(type) ? std::optional(Field{scalars.at(type)}) : std::nullopt;
}

bool fits(const std::string& parameter, const Argument& argument) {
  const bool is_pointer = parameter.ends_with('*') || parameter.ends_with("restrict");
  const auto scalar = scalar_of(parameter);
  const bool is_value = argument.role == "value";
  // A struct may wrap a buffer's pointer, and a number cannot.
  if ((is_value && is_pointer) || (!is_value && !is_pointer && scalar)) {
    return false;
  }
  return !scalar || std::ranges::all_of(argument.element.fields, [&](const Field& field) {
    return field.is_float() == scalar->is_float() && field.size() == scalar->size();
  });
}

} // namespace

std::optional<std::string> signature_mismatch(const std::string& kernel_name,
                                              const std::vector<Argument>& arguments) {
  if (!kernel_name.ends_with(')') || kernel_name.find(still_mangled) != std::string::npos) {
    return std::nullopt;
  }
  const auto parameters = parameters_of(kernel_name);
  const char* remedy = "List one argument for each parameter, in order and of its type.";
  if (parameters.size() != arguments.size()) {
    return fmt::format("the kernel is {}, but `arguments` lists {}. {}", kernel_name,
                       arguments.size(), remedy);
  }
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    if (!fits(parameters[position], arguments[position])) {
      return fmt::format("the kernel's parameter {} is {}, which does not match the {} `{}`. {}",
                         position + 1, parameters[position], arguments[position].role,
                         arguments[position].name, remedy);
    }
  }
  return std::nullopt;
}

} // namespace callcost
