#include "instrument/runtime/mpi/wrapper.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <span>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/stacks.h"
#include "instrument/trace/feature_names.h"

namespace perfcast::runtime::mpi {

// The bounds of the section that PERFCAST_MPI fills.
extern "C" [[gnu::visibility("hidden")]] Function __start_perfcast_mpi[], __stop_perfcast_mpi[];

bool concurrent_calls = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local const void* outermost = nullptr;

namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr int totals_per_function = 3;
constexpr int missing_function_status = 1;  // Anything but MPI_SUCCESS.

constexpr int64_t brief_ticks = 5000;  // about two microseconds
constexpr uint32_t long_streak = 1000;
constexpr uint32_t untimed_calls =
    126;  // One in 127 is timed, a prime, so that no pattern of the job's hides in it.

// A poll that calls MPI again, as through a profiling tool, must set `outermost` or it would count twice.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool nested = false;

std::span<Function> functions() { return {__start_perfcast_mpi, __stop_perfcast_mpi}; }

int64_t nanoseconds_now() { return static_cast<int64_t>(read_clock()); }

// Reading the clock twice is most of a wrapper's cost, and the processor's counter is the quickest clock.
int64_t ticks_now() {
#ifdef __x86_64__
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
  return nanoseconds_now();
#endif
}

// When the totals were added; the length of a tick is measured from here.
int64_t first_nanoseconds;
int64_t first_ticks;

int invoke(void* real, const Arguments& a) {
  using Real = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  return reinterpret_cast<Real>(real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                      a[11], a[12]);
}

const char* total_name(int index) {
  return functions()[index / totals_per_function].total_names[index % totals_per_function];
}

// With the call that is under way, which shows where a rank waits and is right for one that is killed there.
// Readers take a time for MPI_Init as the sign that it has returned.
double ticks_spent(const Function& function, int64_t now) {
  const auto returned = static_cast<double>(function.ticks.load(relaxed));
  const int64_t entered = function.entered.load(relaxed);
  if (entered == 0 || entered > now || trace::starts_mpi(function.profiling_name + 1)) return returned;
  return returned + static_cast<double>(now - entered);
}

void forget_open_calls() {
  for (Function& function : functions()) function.entered.store(0, relaxed);
}

void read_totals(double* totals) {
  const int64_t now = ticks_now();
  const double tick_seconds = 1e-9 * (nanoseconds_now() - first_nanoseconds) / (now - first_ticks + 1);
  for (const Function& function : functions()) {
    const uint64_t calls = function.calls.load(relaxed);
    *totals++ = calls ? static_cast<double>(calls) : NAN;
    *totals++ = calls && counts_bytes ? static_cast<double>(function.bytes.load(relaxed)) : NAN;
    *totals++ = calls ? ticks_spent(function, now) * tick_seconds : NAN;
  }
}

void forget_totals() {
  for (Function& function : functions()) function.calls = function.bytes = function.ticks = 0;
  forget_open_calls();
}

}  // namespace

bool WrappedCall::run() {
  errno = error_number;
  const int64_t start = ticks_now();
  function.entered.store(start, relaxed);
  status = invoke(real, arguments);
  function.entered.store(0, relaxed);
  ticks = ticks_now() - start;  // Negative if the thread moved to a core whose counter lags.
  error_number = errno;
  if (ticks > 0) function.ticks.fetch_add(ticks, relaxed);
  return status == 0 && abi.known;
}

uint64_t no_data(WrappedCall& call) {
  call.run();
  return 0;
}

uint64_t polling(WrappedCall& call) {
  nested = false;
  call.run();
  if (concurrent_calls) return 0;
  Function& function = call.function;
  if (function.brief_streak == long_streak)
    function.ticks.fetch_add(
        (untimed_calls - function.untimed) * std::clamp<int64_t>(call.ticks, 0, brief_ticks), relaxed);
  function.brief_streak =
      call.ticks < brief_ticks && !nested ? std::min(function.brief_streak + 1, long_streak) : 0;
  function.untimed = function.brief_streak == long_streak ? untimed_calls : 0;
  return 0;
}

int intercept(Function& function, bool usual_name, const Arguments& arguments, const void* caller) {
  const int error_number = errno;
  void* real = bound(function.bindings[usual_name], caller);
  if (!real) real = bind(function.bindings[usual_name], function.profiling_name + usual_name, caller);

  const void* frame = __builtin_frame_address(0);
  const bool measured = real && wanted() && frame >= outermost;
  if (measured) function.calls.fetch_add(1, relaxed);  // Ahead of the call, which may never return.
  if (function.before && wanted()) function.before();
  if (!measured) {
    nested = true;
    errno = error_number;
    return real ? invoke(real, arguments) : missing_function_status;
  }

  if (outermost) forget_open_calls();  // An error handler has left one by longjmp or an exception.
  outermost = frame;
  say_in_mpi(true);
  WrappedCall call{arguments, function, real, error_number};
  if (const uint64_t bytes = function.rule(call)) function.bytes.fetch_add(bytes, relaxed);
  say_in_mpi(false);
  outermost = nullptr;
  errno = call.error_number;
  return call.status;
}

void add_totals() {
  static Adapter adapter{trace::Kind::mpi, 0, total_name, read_totals, forget_totals};
  if (adapter.size > 0) return;
  adapter.size = totals_per_function * static_cast<int>(functions().size());
  first_nanoseconds = nanoseconds_now();
  first_ticks = ticks_now();
  add_adapter(&adapter);
}

}  // namespace perfcast::runtime::mpi
