// The forms that pass between the generator, the builder, the program and the harness. None is
// stored, so they may change with any release.

#include "model/detected_runtimes.hpp"
#include "model/records_json.hpp"
#include "model/replay.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(Field, scalar, offset)
CALLCOST_JSON_FIELDS(Element, fields, size)
CALLCOST_JSON_FIELDS(ArrayFile, path, offset, element)
NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::input, "input"},
                                    {Role::output, "output"},
                                    {Role::inout, "inout"},
                                    {Role::scratch, "scratch"},
                                    {Role::value, "value"}})
CALLCOST_JSON_FIELDS(Argument, role, name, element, length, function, array, uniform, size, packed,
                     reference_function, reference_array)
CALLCOST_JSON_FIELDS(Layout::Member, argument, offset)
CALLCOST_JSON_FIELDS(Layout, members, size)
CALLCOST_JSON_FIELDS(SymbolSpec, name, layout)
CALLCOST_JSON_FIELDS(SetupSpec, kernel, parameters, block, grid)
CALLCOST_JSON_FIELDS(Product, folder, stem)
CALLCOST_JSON_FIELDS(Group, name, about, limit, arguments, elements, elements_per_thread,
                     dynamic_shared_bytes, tolerance, relative_tolerance, unit, host_code,
                     parameters, symbols, setups, stack_limit_bytes)
CALLCOST_JSON_FIELDS(BoundarySpec, qualifier, placement, link, call, keeps_call, control,
                     is_hard_seal, has_frame)
CALLCOST_JSON_FIELDS(VariantSpec, name, workload, boundary, group, baseline, target, arch, nvcc,
                     flags, boundary_spec, functions, entry, block, grid, product)
CALLCOST_JSON_FIELDS(Manifest, experiment, groups, variants, instruments, digest, read, sought)
CALLCOST_JSON_FIELDS(DerivedVariant, name, origin, boundary_spec, flags, launch_bounds)
CALLCOST_JSON_FIELDS(CalleeBody, function, file, first_line, last_line)
CALLCOST_JSON_FIELDS(BuildRecord, failure, toolkit, seconds, reports)
CALLCOST_JSON_FIELDS(DeviceList, devices, absence, is_broken)
CALLCOST_JSON_FIELDS(SymbolCopy, symbol, mangled, offset, size, is_constant)
CALLCOST_JSON_FIELDS(Candidate, name, baseline, is_identical, verify, cubin, library, symbol,
                     registers, block, grid, elements_per_thread, values, symbol_copies,
                     setup_symbols)
CALLCOST_JSON_FIELDS(ComparisonGroup, group, host_library, candidates, repeats, is_careful)
NLOHMANN_JSON_SERIALIZE_ENUM(JobTask, {{JobTask::time, "time"},
                                       {JobTask::verify, "verify"},
                                       {JobTask::launch, "launch"},
                                       {JobTask::count, "count"}})
CALLCOST_JSON_FIELDS(JobSettings, task, target, device, instrument, counters_library,
                     seconds_per_variant, least_loads, timeout_seconds, cold_l2, memory_limit_bytes)
CALLCOST_JSON_FIELDS(Job, settings, comparisons)
CALLCOST_JSON_FIELDS(Timer, tick_ns, is_dithered, empty_launch_ns)
CALLCOST_JSON_FIELDS(TimedCandidate, name, baseline, is_identical, timer)
NLOHMANN_JSON_SERIALIZE_ENUM(EventKind, {{EventKind::started, "started"},
                                         {EventKind::sized, "sized"},
                                         {EventKind::working, "working"},
                                         {EventKind::verified, "verified"},
                                         {EventKind::wrong, "wrong"},
                                         {EventKind::failed, "failed"},
                                         {EventKind::compared, "compared"},
                                         {EventKind::candidates, "candidates"},
                                         {EventKind::load, "load"},
                                         {EventKind::counted, "counted"},
                                         {EventKind::warning, "warning"},
                                         {EventKind::finished, "finished"}})
CALLCOST_JSON_FIELDS(Counters, values, reason)
CALLCOST_JSON_FIELDS(ExecutedInstruction, function, offset, warps, threads)
CALLCOST_JSON_FIELDS(InstructionCounts, instructions, reason)
CALLCOST_JSON_FIELDS(Event, kind, name, message, max_error, checked, elements, candidates, load_ns,
                     counters, executed)

CALLCOST_JSON_FIELDS(ModuleVariable, symbol, name, size, is_constant)
CALLCOST_JSON_FIELDS(ReplayStop, symbol, process_key, process, launch, traced_ns, settings,
                     most_loads, counts_instructions, polls, is_careful, variables, candidates)
CALLCOST_JSON_FIELDS(ReplayJob, drain_seconds, stops)

Manifest parse_manifest(const std::string& text) { return parse_json(text, "the manifest"); }
std::map<std::string, std::string> parse_digests(const std::string& text) {
  return parse_json(text, "the digests");
}
std::vector<CalleeBody> parse_bodies(const std::string& recipe) {
  return parse_json(recipe, "a recipe").at("bodies");
}
BuildRecord parse_build_record(const std::string& text) {
  return parse_json(text, "a build record");
}
Job parse_job(const std::string& text) { return parse_json(text, "the job"); }
ReplayJob parse_replay_job(const std::string& text) { return parse_json(text, "the replay job"); }
Event parse_event(std::string_view line) { return parse_json(line, "a line from the harness"); }
DeviceList parse_device_list(const std::string& text) {
  return parse_json(text, "the list of GPUs");
}

std::string to_text(const BuildRecord& record) { return to_text(Json(record)); }
std::string to_text(const std::vector<DerivedVariant>& variants) { return to_line(Json(variants)); }
std::string to_text(const std::vector<std::string>& arguments) { return to_text(Json(arguments)); }
std::string to_text(const Job& job) { return to_text(Json(job)); }
std::string to_text(const ReplayJob& job) { return to_line(Json(job)); }
std::string to_line(const DeviceList& device_list) { return to_line(Json(device_list)); }
std::string to_line(const Event& event) { return to_line(Json(event)); }

CALLCOST_JSON_FIELDS(RuntimeNeed, name, title, home, apt, conda)
CALLCOST_JSON_FIELDS(RuntimeProcess, name, method, needs, missing, command, environment,
                     cache_variables, needs_cuda, may_use_gpu)
CALLCOST_JSON_FIELDS(DetectedRuntimes, needs, rows, meson_options)

DetectedRuntimes parse_detected_runtimes(const std::string& text) {
  return parse_json(text, "the list of runtimes").get<DetectedRuntimes>();
}

} // namespace callcost
