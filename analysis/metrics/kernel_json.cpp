#include "metrics/kernel_json.hpp"

#include "metrics/figures.hpp"

#include <utility>

namespace callcost {

NLOHMANN_JSON_SERIALIZE_ENUM(CallKind, {{CallKind::user, "user"},
                                        {CallKind::indirect, "indirect"},
                                        {CallKind::runtime, "runtime"},
                                        {CallKind::helper, "helper"}})

NLOHMANN_JSON_SERIALIZE_ENUM(SpillKind,
                             {{SpillKind::pressure, "pressure"}, {SpillKind::save, "save"}})

NLOHMANN_JSON_SERIALIZE_ENUM(UnboundedStack::Cause,
                             {{UnboundedStack::Cause::unstated, nullptr},
                              {UnboundedStack::Cause::recursion, "recursion"},
                              {UnboundedStack::Cause::indirect_call, "indirect"},
                              {UnboundedStack::Cause::alloca_call, "alloca"}})

CALLCOST_JSON_FIELDS(UnboundedStack, at_least_bytes, cause, function, callee, file, line)
CALLCOST_JSON_FIELDS(StackAccess, function, file, line, store_bytes, load_bytes)
CALLCOST_JSON_FIELDS(SourcePlace, function, file, line)
CALLCOST_JSON_FIELDS(InlineNode, function, depth, instructions)

namespace {

void inlined_function_fields(auto& inlined, const auto& field) {
  field("function", inlined.peak.function);
  field("file", inlined.peak.file);
  field("line", inlined.peak.line);
  field("copies", inlined.copies);
  field("instructions", inlined.instructions);
  field("live_registers", inlined.live_registers);
  field("is_called", inlined.is_called);
}

void inlining_fields(auto& inlining, const auto& field) {
  field("inlined", inlining.functions);
  field("inline_tree", inlining.tree);
  field("most_live_registers", inlining.most_live_registers);
  field("register_peak", inlining.peak);
}

// The tree is drawn by its depths, so each must follow from the one before.
void check_tree(const std::vector<InlineNode>& tree, const Json& row) {
  std::int64_t deepest = 0;
  const bool is_sound = std::ranges::all_of(tree, [&](const InlineNode& node) {
    return node.depth >= 0 && node.depth <= std::exchange(deepest, node.depth + 1);
  });
  if (tree.empty() || !is_sound) {
    throw Json::other_error::create(501, "inline_tree is no tree", &row);
  }
}

void resources_fields(auto& resources, const auto& field) {
  for (const auto& metric : metrics()) {
    if (metric.stored != nullptr) {
      field.optional(std::string(metric.key).c_str(), resources.*metric.stored);
    }
  }
  field.optional("reserved_shared_bytes", resources.reserved_shared_bytes);
}

void call_fields(auto& call, const auto& field) {
  field("callee", call.callee);
  field("kind", call.kind);
  field("file", call.file);
  field("line", call.line);
  field.optional("caller", call.caller);
  field.optional("sites", call.sites);
  field.optional("targets", call.targets);
}

void spill_fields(auto& spill, const auto& field) {
  field("function", spill.function);
  field("kind", spill.kind);
  field("file", spill.file);
  field("line", spill.line);
  field("store_bytes", spill.store_bytes);
  field("load_bytes", spill.load_bytes);
  field.optional("in_shared_memory", spill.in_shared_memory);
}

void notice_fields(auto& notice, const auto& field) {
  field("code", notice.code);
  field("text", notice.text);
  field.optional("function", notice.function);
}

void code_fields(auto& code, const auto& field) {
  field("instructions", code.instructions);
  field("code_hash", code.hash);
  field("registers_set_by", code.registers_set_by);
  field("calls", code.calls);
  field.optional("spills", code.spills);
  field.optional("stack_accesses", code.stack_accesses);
  field("work_eliminated", code.work_eliminated);
  field.optional("all_spills_known", code.all_spills_known);
  field.optional("max_threads", code.max_threads);
  field.optional("file", code.file);
  field.optional("line", code.line);
}

void function_fields(auto& function, const auto& field) {
  field("symbol", function.symbol);
  field("name", function.name);
  field("arch", function.arch);
  resources_fields(function.resources, field);
}

void kernel_fields(auto& kernel, const auto& field) {
  resources_fields(kernel.resources, field);
  field.optional("before_link", kernel.before_link);
  field.optional("awaits_link", kernel.awaits_link);
  field.optional("unbounded_stack", kernel.unbounded_stack);
  field.optional("callee_spill_bytes", kernel.callee_spill_bytes);
  field.optional("callee_spill_load_bytes", kernel.callee_spill_load_bytes);
  field.optional("notices", kernel.notices);
}

void unread_fields(auto& unread, const auto& field) {
  field("source", unread.source);
  field("symbol", unread.symbol);
  field("name", unread.name);
  field("reason", unread.reason);
}

void occupancy_fields(auto& occupancy, const auto& field) {
  field("block_size", occupancy.block_size);
  field("active_warps", occupancy.active_warps);
  field("max_warps", occupancy.max_warps);
  field("limited_by", occupancy.limited_by);
  field("registers_to_next_step", occupancy.registers_to_next_step);
}

} // namespace

void to_json(Json& json, const Resources& resources) { resources_fields(resources, Writer{json}); }

void from_json(const Json& json, Resources& resources) {
  resources_fields(resources, Reader{json});
}

void to_json(Json& json, const Call& call) { call_fields(call, Writer{json}); }

void from_json(const Json& json, Call& call) { call_fields(call, Reader{json}); }

void to_json(Json& json, const Spill& spill) { spill_fields(spill, Writer{json}); }

void from_json(const Json& json, Spill& spill) { spill_fields(spill, Reader{json}); }

void to_json(Json& json, const Notice& notice) { notice_fields(notice, Writer{json}); }

void from_json(const Json& json, Notice& notice) { notice_fields(notice, Reader{json}); }

void to_json(Json& json, const InlinedFunction& inlined) {
  inlined_function_fields(inlined, Writer{json});
}

void from_json(const Json& json, InlinedFunction& inlined) {
  inlined_function_fields(inlined, Reader{json});
}

void to_json(Json& json, const Kernel& kernel) {
  // A variant that did not build has no kernel to name.
  json["symbol"] = kernel.symbol.empty() ? Json() : Json(kernel.symbol);
  json["name"] = kernel.symbol.empty() ? Json() : Json(kernel.name);
  json["arch"] = kernel.arch;
  kernel_fields(kernel, Writer{json});
  for (const auto& metric : metrics()) {
    if (metric.stored == nullptr && !metric.key.empty()) {
      json[metric.key.data()] = metric.saved_value(kernel);
    }
  }
  if (kernel.code) {
    code_fields(*kernel.code, Writer{json});
  } else {
    const Code none;
    code_fields(none, NullWriter{json});
  }
  if (kernel.inlining) {
    inlining_fields(*kernel.inlining, Writer{json});
  }
}

void from_json(const Json& json, Kernel& kernel) {
  if (!json.at("symbol").is_null()) {
    json.at("symbol").get_to(kernel.symbol);
    json.at("name").get_to(kernel.name);
  }
  json.at("arch").get_to(kernel.arch);
  kernel_fields(kernel, Reader{json});
  if (json.contains("code_hash") && !json["code_hash"].is_null()) {
    // Results without the field show unclear spills by a null figure.
    kernel.code = {.all_spills_known = kernel.resources.spill_store_bytes.has_value()};
    code_fields(*kernel.code, Reader{json});
    if (json.contains("inlined") && !json["inlined"].is_null()) {
      inlining_fields(kernel.inlining.emplace(), Reader{json});
      check_tree(kernel.inlining->tree, json);
    }
  }
}

void to_json(Json& json, const FunctionReport& function) {
  function_fields(function, Writer{json});
}

void from_json(const Json& json, FunctionReport& function) {
  function_fields(function, Reader{json});
}

void to_json(Json& json, const Unread& unread) { unread_fields(unread, Writer{json}); }

void from_json(const Json& json, Unread& unread) { unread_fields(unread, Reader{json}); }

void to_json(Json& json, const Occupancy& occupancy) {
  json["fraction"] = occupancy.fraction();
  occupancy_fields(occupancy, Writer{json});
}

void from_json(const Json& json, Occupancy& occupancy) {
  occupancy_fields(occupancy, Reader{json});
}

void read_beside_kernels(const Json& json, Inventory& inventory) {
  read_optional(json, "functions", inventory.functions);
  read_optional(json, "notices", inventory.notices);
  read_optional(json, "unread", inventory.unread);
  if (json.contains("unread")) {
    return;
  }
  // An older result does not say which kernel calls which function, so any kernel may call any.
  std::int64_t stores = 0;
  std::int64_t loads = 0;
  for (const auto& function : inventory.functions) {
    stores += function.resources.spill_store_bytes.value_or(0);
    loads += function.resources.spill_load_bytes.value_or(0);
  }
  for (auto& entry : inventory.entries) {
    entry.kernel.callee_spill_bytes = stores;
    entry.kernel.callee_spill_load_bytes = loads;
  }
}

std::string kernels_to_text(const std::vector<Kernel>& kernels) { return to_line(kernels); }

std::vector<Kernel> parse_kernels(std::string_view text, const std::string& origin) {
  return reading(origin, [&] { return parse_json(text, origin).get<std::vector<Kernel>>(); });
}

} // namespace callcost
