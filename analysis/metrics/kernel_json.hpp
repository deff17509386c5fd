#pragma once

#include "model/inventory.hpp"
#include "model/json.hpp"

namespace callcost {

// A kernel's fields stand flat in their object, so that other rows can add theirs beside them.
void to_json(Json& json, const Kernel& kernel);
void from_json(const Json& json, Kernel& kernel);

void to_json(Json& json, const FunctionReport& function);
void from_json(const Json& json, FunctionReport& function);

void to_json(Json& json, const Resources& resources);
void from_json(const Json& json, Resources& resources);

void to_json(Json& json, const Call& call);
void from_json(const Json& json, Call& call);

void to_json(Json& json, const Spill& spill);
void from_json(const Json& json, Spill& spill);

void to_json(Json& json, const InlinedFunction& inlined);
void from_json(const Json& json, InlinedFunction& inlined);

void to_json(Json& json, const Notice& notice);
void from_json(const Json& json, Notice& notice);

void to_json(Json& json, const Unread& unread);
void from_json(const Json& json, Unread& unread);

void to_json(Json& json, const Occupancy& occupancy);
void from_json(const Json& json, Occupancy& occupancy);

// Reads a saved inspection's functions and notices. Its kernels must have been read first.
void read_beside_kernels(const Json& json, Inventory& inventory);

} // namespace callcost
