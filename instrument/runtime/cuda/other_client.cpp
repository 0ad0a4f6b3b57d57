#include "instrument/runtime/cuda/other_client.h"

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

}  // namespace
}  // namespace perfcast::runtime::cuda

using namespace perfcast::runtime::cuda;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] CUptiResult CUPTIAPI cuptiSubscribe(CUpti_SubscriberHandle* handle,
                                                                   CUpti_CallbackFunc callback, void* data) {
  give_up_subscription();
  const auto next = real(cuptiSubscribe, "cuptiSubscribe", __builtin_return_address(0));
  return next ? next(handle, callback, data) : CUPTI_ERROR_NOT_INITIALIZED;
}

[[gnu::visibility("default")]] CUptiResult CUPTIAPI cuptiActivityRegisterCallbacks(
    CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete) {
  give_up_tracing();
  const auto next =
      real(cuptiActivityRegisterCallbacks, "cuptiActivityRegisterCallbacks", __builtin_return_address(0));
  return next ? next(request, complete) : CUPTI_ERROR_NOT_INITIALIZED;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
