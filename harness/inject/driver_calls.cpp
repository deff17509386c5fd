// Turns CUPTI's callbacks for the driver's functions into those of observer.hpp.

#include "observer.hpp"

#include <cupti.h>

namespace callcost {
namespace {

// The variants for per-thread streams have the same parameters as the functions named here.
template <typename Parameters> const Parameters& as(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

CUstream stream_of(CUstream named, bool is_per_thread) {
  return named == nullptr && is_per_thread ? CU_STREAM_PER_THREAD : named;
}

template <typename Parameters> CUlaunchConfig config_of(const Parameters& given) {
  return {given.gridDimX,  given.gridDimY,       given.gridDimZ, given.blockDimX, given.blockDimY,
          given.blockDimZ, given.sharedMemBytes, given.hStream,  nullptr,         0};
}

void report_launch(ProgramObserver& observer, CUpti_CallbackId function,
                   const CUpti_CallbackData& call) {
  InterceptedLaunch launch{};
  CUlaunchAttribute cooperative{};
  switch (function) {
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz: {
    const auto& given = as<cuLaunchKernel_params>(call);
    launch = {call.symbolName, given.f, config_of(given), given.kernelParams, given.extra};
    break;
  }
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
    const auto& given = as<cuLaunchKernelEx_params>(call);
    if (given.config != nullptr) {
      launch = {call.symbolName, given.f, *given.config, given.kernelParams, given.extra};
    }
    break;
  }
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz: {
    const auto& given = as<cuLaunchCooperativeKernel_params>(call);
    launch = {call.symbolName, given.f, config_of(given), given.kernelParams, nullptr};
    cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    cooperative.value.cooperative = 1;
    launch.config.attrs = &cooperative;
    launch.config.numAttrs = 1;
    break;
  }
  default:
    break;
  }
  if (launch.symbol != nullptr) {
    launch.config.hStream =
        stream_of(launch.config.hStream,
                  function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz ||
                      function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz ||
                      function == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz);
    observer.launching(launch);
  }
}

// A release is reported before it is done, since another thread may then be given the address.
void report_release(ProgramObserver& observer, CUpti_CallbackId function,
                    const CUpti_CallbackData& call) {
  switch (function) {
  case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
    return observer.freed(as<cuMemFree_v2_params>(call).dptr, 0);
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz:
    return observer.freed(as<cuMemFreeAsync_params>(call).dptr, 0);
  case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap:
    return observer.freed(as<cuMemUnmap_params>(call).ptr, as<cuMemUnmap_params>(call).size);
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
    return observer.freed(address_of(as<cuMemFreeHost_params>(call).p), 0);
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister:
    return observer.freed(address_of(as<cuMemHostUnregister_params>(call).p), 0);
  default:
    return;
  }
}

void report_success(ProgramObserver& observer, CUpti_CallbackId function,
                    const CUpti_CallbackData& call) {
  const auto allocated = [&](std::uint64_t address, std::uint64_t bytes, AllocationKind kind) {
    observer.allocated(address, bytes, kind, call.context);
  };
  switch (function) {
  case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2: {
    const auto& given = as<cuMemAlloc_v2_params>(call);
    return allocated(*given.dptr, given.bytesize, AllocationKind::plain);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
    const auto& given = as<cuMemAllocPitch_v2_params>(call);
    return allocated(*given.dptr, *given.pPitch * given.Height, AllocationKind::plain);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz: {
    const auto& given = as<cuMemAllocAsync_params>(call);
    return allocated(*given.dptr, given.bytesize, AllocationKind::pooled);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz: {
    const auto& given = as<cuMemAllocFromPoolAsync_params>(call);
    return allocated(*given.dptr, given.bytesize, AllocationKind::pooled);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemMap: {
    const auto& given = as<cuMemMap_params>(call);
    return allocated(given.ptr, given.size, AllocationKind::mapped);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc: {
    const auto& given = as<cuMemHostAlloc_params>(call);
    return allocated(address_of(*given.pp), given.bytesize, AllocationKind::pinned);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2: {
    const auto& given = as<cuMemAllocHost_v2_params>(call);
    return allocated(address_of(*given.pp), given.bytesize, AllocationKind::pinned);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
    const auto& given = as<cuMemHostRegister_v2_params>(call);
    return allocated(address_of(given.p), given.bytesize, AllocationKind::pinned);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuFuncSetCacheConfig: {
    const auto& given = as<cuFuncSetCacheConfig_params>(call);
    return observer.cache_configured(given.hfunc, given.config);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuKernelSetCacheConfig: {
    const auto& given = as<cuKernelSetCacheConfig_params>(call);
    return observer.cache_configured(given.kernel, given.config);
  }
  default:
    return;
  }
}

void report_resource(ProgramObserver& observer, CUpti_CallbackId event,
                     const CUpti_ResourceData& resource) {
  if (event == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    observer.context_destroyed(resource.context);
  } else if (event == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    // Also on the observer's own thread, whose questions make the driver load a module lazily.
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    observer.module_loaded(module.pCubin, module.pCubin != nullptr ? module.cubinSize : 0);
  }
}

void take_callback(void* subscriber, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void* data) {
  auto& observer = *static_cast<ProgramObserver*>(subscriber);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return report_resource(observer, id, *static_cast<const CUpti_ResourceData*>(data));
  }
  if (observer.is_own_thread()) {
    return;
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) {
    observer.enter(call.functionName);
    report_release(observer, id, call);
    return report_launch(observer, id, call);
  }
  const bool has_succeeded =
      call.functionReturnValue != nullptr &&
      *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  if (has_succeeded) {
    report_success(observer, id, call);
  }
  observer.leave(call.functionName, has_succeeded);
}

} // namespace

bool forward_driver_calls(ProgramObserver& observer) {
  CUpti_SubscriberHandle subscriber = nullptr;
  return cuptiSubscribe(&subscriber, take_callback, &observer) == CUPTI_SUCCESS &&
         cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE) == CUPTI_SUCCESS &&
         cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
}

} // namespace callcost
