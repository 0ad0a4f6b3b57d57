#include "instrument/runtime/cuda/other_client.h"

#include <cupti_version.h>
#include <dlfcn.h>

#include "instrument/runtime/cuda/cupti_library.h"

namespace perfcast::runtime::cuda {
namespace {

// What the caller would have reached. Python loads each extension in a scope of its own, which RTLD_NEXT
// misses.
template <typename Function>
Function* real(Function* own, const char* name, const void* caller) {
  void* found = dlsym(RTLD_NEXT, name);
  Dl_info place{};
  if (void* library =
          !found && dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    found = dlsym(library, name);
    dlclose(library);
  }
  return found == reinterpret_cast<void*>(own) ? nullptr : reinterpret_cast<Function*>(found);
}

// Gives way, and then makes the job's call.
template <typename Function, typename... Arguments>
CUptiResult pass_on(void (*give_way)(), Function* own, const char* name, const void* caller,
                    Arguments... arguments) {
  give_way();
  const auto next = real(own, name, caller);
  return next ? next(arguments...) : CUPTI_ERROR_NOT_INITIALIZED;
}

}  // namespace
}  // namespace perfcast::runtime::cuda

using namespace perfcast::runtime::cuda;

#define PERFCAST_PASS_ON(give_way, name, ...) \
  pass_on(give_way, name, #name, __builtin_return_address(0), __VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle,
                                                          CUpti_CallbackFunc callback, void* data) {
  return PERFCAST_PASS_ON(give_up_subscription, cuptiSubscribe, handle, callback, data);
}

#if CUPTI_API_VERSION >= 130000
[[gnu::visibility("default")]] CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle,
                                                             CUpti_CallbackFunc callback, void* data,
                                                             CUpti_SubscriberParams* parameters) {
  return PERFCAST_PASS_ON(give_up_subscription, cuptiSubscribe_v2, handle, callback, data, parameters);
}
#endif

// Kineto makes these two calls first, and they may not come while anything is traced.
[[gnu::visibility("default")]] CUptiResult cuptiActivityRegisterTimestampCallback(
    CUpti_TimestampCallbackFunc clock) {
  return PERFCAST_PASS_ON(give_up_tracing, cuptiActivityRegisterTimestampCallback, clock);
}

[[gnu::visibility("default")]] CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute,
                                                                     size_t* size, void* value) {
  return PERFCAST_PASS_ON(give_up_tracing, cuptiActivitySetAttribute, attribute, size, value);
}

[[gnu::visibility("default")]] CUptiResult cuptiActivityRegisterCallbacks(
    CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete) {
  return PERFCAST_PASS_ON(give_up_tracing, cuptiActivityRegisterCallbacks, request, complete);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
