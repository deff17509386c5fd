#include "model/kernel_json.hpp"

namespace callcost {

NLOHMANN_JSON_SERIALIZE_ENUM(CallKind, {{CallKind::user, "user"},
                                        {CallKind::indirect, "indirect"},
                                        {CallKind::runtime, "runtime"},
                                        {CallKind::helper, "helper"}})

NLOHMANN_JSON_SERIALIZE_ENUM(SpillKind,
                             {{SpillKind::pressure, "pressure"}, {SpillKind::save, "save"}})

namespace {

void resources_fields(auto& resources, const auto& field) {
  field("registers", resources.registers);
  field("stack_bytes", resources.stack_bytes);
  field("spill_store_bytes", resources.spill_store_bytes);
  field("spill_load_bytes", resources.spill_load_bytes);
  field("shared_bytes", resources.shared_bytes);
  field.optional("reserved_shared_bytes", resources.reserved_shared_bytes);
}

void call_fields(auto& call, const auto& field) {
  field("callee", call.callee);
  field("kind", call.kind);
  field("file", call.file);
  field("line", call.line);
  field.optional("caller", call.caller);
  field.optional("sites", call.sites);
}

void spill_fields(auto& spill, const auto& field) {
  field("function", spill.function);
  field("kind", spill.kind);
  field("file", spill.file);
  field("line", spill.line);
  field("store_bytes", spill.store_bytes);
  field("load_bytes", spill.load_bytes);
}

void code_fields(auto& code, const auto& field) {
  field("instructions", code.instructions);
  field("code_hash", code.hash);
  field("registers_set_by", code.registers_set_by);
  field("calls", code.calls);
  field.optional("spills", code.spills);
  field("work_eliminated", code.work_eliminated);
}

void function_fields(auto& function, const auto& field) {
  field("symbol", function.symbol);
  field("name", function.name);
  field("arch", function.arch);
  resources_fields(function.resources, field);
}

void kernel_fields(auto& kernel, const auto& field) {
  function_fields(kernel, field);
  field.optional("before_link", kernel.before_link);
  field.optional("awaits_link", kernel.awaits_link);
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

void to_json(Json& json, const Kernel& kernel) {
  kernel_fields(kernel, Writer{json});
  if (kernel.code) {
    code_fields(*kernel.code, Writer{json});
  } else {
    const Code none;
    code_fields(none, NullWriter{json});
  }
}

void from_json(const Json& json, Kernel& kernel) {
  kernel_fields(kernel, Reader{json});
  if (json.contains("code_hash") && !json["code_hash"].is_null()) {
    code_fields(kernel.code.emplace(), Reader{json});
  }
}

void to_json(Json& json, const FunctionReport& function) {
  function_fields(function, Writer{json});
}

void from_json(const Json& json, FunctionReport& function) {
  function_fields(function, Reader{json});
}

void to_json(Json& json, const Occupancy& occupancy) {
  json["fraction"] = occupancy.fraction();
  occupancy_fields(occupancy, Writer{json});
}

void from_json(const Json& json, Occupancy& occupancy) {
  occupancy_fields(occupancy, Reader{json});
}

} // namespace callcost
