// Sees to it that the job's memory is metered on this node too. Under the guard, the guard does.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "instrument/trace/environment.h"
#include "instrument/trace/guard_protocol.h"
#include "instrument/trace/meter.h"

namespace perfcast::runtime {
namespace {

[[gnu::constructor]] void meter_this_node() {
  const int saved_errno = errno;
  const char* folder = secure_getenv(trace::folder_variable);
  Dl_info runtime{};
  // The first process of a container would inherit the meter as a child.
  if (folder && *folder && getpid() != 1 && access(trace::guard::presence_path, F_OK) != 0 &&
      dladdr(reinterpret_cast<void*>(meter_this_node), &runtime) != 0)
    trace::start_meter(runtime.dli_fname, folder);
  errno = saved_errno;
}

}  // namespace
}  // namespace perfcast::runtime
