#include "instrument/runtime/recorder.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/arena.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/crash_guard.h"
#include "instrument/runtime/journal.h"
#include "instrument/runtime/launched_rank.h"
#include "instrument/runtime/place_times.h"
#include "instrument/runtime/skip/agreement.h"
#include "instrument/runtime/skip/visits.h"
#include "instrument/runtime/stacks.h"
#include "instrument/runtime/step_mark.h"
#include "instrument/runtime/system_adapter.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/interpreter.h"

namespace perfcast::runtime {

[[gnu::weak]] void start_papi();  // NOLINT(readability-redundant-declaration): builds without PAPI lack it.

namespace {

// The file is brought up to date each time the run has grown by a tenth, within these limits.
constexpr uint64_t shortest_pause_ns = 10 * millisecond;
constexpr uint64_t longest_pause_ns = 5000 * millisecond;
// A snapshot lasts when the run has grown by a third since the last that did: 60 of them in a week.
// The run starts anew once MPI has, or none would tell a short job's inputs from its results.
constexpr uint64_t lasting_growth_divisor = 3;
// A loop that was entered more often than this is no main loop, and its ticks are ignored.
constexpr uint64_t most_entries = 32;
// A loop that has run this long without a break gets a snapshot at each tick, which gives exact counts per
// iteration.
constexpr uint64_t snapshot_age_ns = 4 * millisecond;
// The most such snapshots for each doubling of the run's time, which bounds their cost and size.
constexpr int tick_snapshots_per_doubling = 48;

// A probe is told of its loops' checks at most so often.
constexpr uint64_t shortest_check_news_ns = 100 * millisecond;

TraceJournal journal;
pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
const char* folder;
bool is_probe;
std::atomic<pid_t> recording_process;  // A child of vfork shares this memory, and must leave it alone.
std::atomic<bool> has_script;
std::atomic<bool> has_compiled_code;
std::atomic<bool> is_dormant;  // a forked child that has no trace yet
std::atomic<bool> finished;
std::atomic<bool> main_thread_gone;
sem_t news;
uint64_t ready_ns;    // when MPI had started
uint64_t lasting_ns;  // the sampler's last lasting snapshot, from then
int doubling;
int tick_snapshots;

// Holds the lock, if it can be had soon, and keeps the job's errno. It fails in a signal handler that
// interrupted the holder, and while a hung file system holds the sampler: that costs a record, not the job.
class Guard {
 public:
  Guard() {
    if (recording_process != getpid()) return;
    const timespec deadline = from_now(2 * second);
    locked_ = pthread_mutex_timedlock(&mutex, &deadline) == 0;
  }
  ~Guard() {
    if (locked_) pthread_mutex_unlock(&mutex);
    errno = errno_;
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  explicit operator bool() const { return locked_ && !finished; }

 private:
  int errno_ = errno;
  bool locked_ = false;
};

// Returns early, and true, when a tick has left a snapshot that a probe may be waiting for.
bool pause_for(uint64_t ns) {
  const timespec until = from_now(ns);
  return sem_timedwait(&news, &until) == 0;
}

void* sample(void* /*unused*/) {
  uint64_t age_ns = 0;
  while (!finished && !main_thread_gone) {
    const bool ticked = pause_for(std::clamp(age_ns / 10, shortest_pause_ns, longest_pause_ns));
    const Guard guard;
    if (!guard) continue;
    const uint64_t now_ns = journal.elapsed_ns();
    age_ns = now_ns - ready_ns;
    if (age_ns >=
        std::max(lasting_ns + lasting_ns / lasting_growth_divisor, ready_ns ? shortest_pause_ns / 2 : 0)) {
      journal.snapshot(now_ns);
      lasting_ns = age_ns;
      journal.flush();
    } else if (ticked) {
      journal.flush();
    } else {
      journal.refresh();
    }
  }
  return nullptr;
}

void* repeat(void* step) {
  while (!finished && !main_thread_gone) {
    const timespec pause = as_timespec(reinterpret_cast<uint64_t (*)(uint64_t)>(step)(journal.elapsed_ns()));
    nanosleep(&pause, nullptr);
  }
  return nullptr;
}

void start_thread(void* (*work)(void*), void* argument) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);  // The job's signals go to the job's threads.
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, work, argument) == 0) {
    pthread_setname_np(thread, "perfcast");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

// Once in each process.
bool claim(std::atomic<pid_t>& owner) {
  return recording_process == getpid() && owner.exchange(getpid()) != getpid();
}

void start_sampler() {
  static std::atomic<pid_t> sampled_process;
  if (claim(sampled_process)) start_thread(sample, nullptr);
}

void record_group(int rank, int ranks) {
  if (may_skip()) journal.integers(trace::Record::group, {join_group(rank, ranks)});
}

// The child gets a trace of its own but no sampler, as few calls are safe before it execs. One that goes on
// to start MPI or CUDA gets its sampler then.
void start_in_child() {
  const int saved_errno = errno;
  const pthread_mutex_t fresh = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  mutex = fresh;
  ready_ns = lasting_ns = 0;
  recording_process = getpid();
  journal.start(folder, launcher_rank());
  forget_visits();
  record_group(0, 1);
  errno = saved_errno;
}

// After pthread_exit in main, a process ends with its last thread, which must not be ours.
void watch_main_thread() {
  pthread_key_t key{};
  const auto gone = [](void*) {
    main_thread_gone = true;
    sem_post(&news);
  };
  if (pthread_key_create(&key, gone) == 0) pthread_setspecific(key, &key);
}

// Before main, while there is one thread and the environment is the launcher's.
void prepare() {
  static bool prepared;
  if (prepared) return;
  prepared = true;
  const char* path = secure_getenv(trace::folder_variable);
  char* kept = path && *path ? allocate<char>(std::strlen(path) + 1) : nullptr;
  if (!kept) return;
  folder = static_cast<char*>(std::memcpy(kept, path, std::strlen(path) + 1));
  mark_step(folder);
  const int saved_errno = errno;
  is_probe = open_moves(folder);
  errno = saved_errno;
  sem_init(&news, 0, 0);
  watch_threads();
  watch_stacks();
  watch_main_thread();
  // Registered this early, it runs after every destructor of the job.
  on_exit([](int, void*) { finish_recording(); }, nullptr);
}

[[gnu::constructor]] void on_load() { prepare(); }

void begin_trace() {
  if (recording_process == getpid()) return;
  journal.start(folder, launcher_rank());
  if (recording_process == 0) journal.add(system_adapter());
  if (const int ranks = ranks_without_mpi()) journal.rank(launcher_rank(), ranks);
  record_group(launcher_rank(), ranks_without_mpi());
  journal.flush();
  recording_process = getpid();
}

// Python's workers are many, and most have nothing to tell.
void on_fork() {
  is_dormant = has_script && !has_compiled_code;
  if (!is_dormant) start_in_child();
}

void start_place_sampler() {
  static std::atomic<pid_t> timed_process;
  if (claim(timed_process)) repeat_in_background(sample_places);
}

void add_module(trace::Module* module) {
  const Guard guard;
  if (ModuleState* state = guard ? module_state(module) : nullptr) journal.add(state);
}

}  // namespace

bool wanted() {
  prepare();  // Another library's constructor may run before ours.
  return folder != nullptr;
}

void start_bare_trace() {
  if (wanted() && ranks_without_mpi() > 0) begin_trace();
}

void start_recording_without_counters() {
  static std::atomic<bool> started;
  if (!wanted()) return;
  if (is_dormant.exchange(false)) start_in_child();
  if (started.exchange(true)) return start_sampler();
  const int saved_errno = errno;
  begin_trace();
  pthread_atfork(nullptr, nullptr, on_fork);
  guard_crashes();
  start_sampler();
  errno = saved_errno;
}

void start_recording() {
  static std::atomic<bool> counts;
  start_recording_without_counters();
  const int saved_errno = errno;
  if (wanted() && start_papi && !counts.exchange(true)) start_papi();
  errno = saved_errno;
}

void finish_recording() {
  if (const Guard guard; guard) {
    journal.finish();
    finished = true;
  }
}

void add_adapter(const Adapter* adapter) {
  const Guard guard;
  if (!guard) return;
  journal.add(adapter);
  // Only a counter that has been told can be withdrawn, as one that is lost must be from the job's sum.
  if (adapter->kind == trace::Kind::counter) journal.snapshot(journal.elapsed_ns());
}

void repeat_in_background(uint64_t (*step)(uint64_t)) { start_thread(repeat, reinterpret_cast<void*>(step)); }

void mpi_starting() {
  if (recording_process == getpid()) release_crashes();
}

void mpi_started(int rank, int ranks) {
  if (const Guard guard; guard) {
    guard_crashes();
    journal.rank(rank, ranks);
    if (ready_ns == 0) record_group(rank, ranks);
    const uint64_t now_ns = journal.elapsed_ns();
    journal.snapshot(now_ns);  // It lasts, as it tells when the program's own work began.
    journal.flush();
    if (ready_ns > 0) return;
    ready_ns = now_ns;
    lasting_ns = 0;
    sem_post(&news);
  }
}

void save_progress() {
  if (const Guard guard; guard) journal.refresh();
}

void note(const char* text) {
  if (const Guard guard; guard) journal.text(trace::Record::note, text);
}

uint64_t recorded_ns() { return journal.elapsed_ns(); }

void record_visit(const VisitRecord& visit) {
  if (const Guard guard; guard)
    journal.integers(trace::Record::visit,
                     {visit.id, visit.key, visit.entry, visit.thread, visit.threads, visit.entered_ns});
}

void record_check(const CheckRecord& check) {
  static uint64_t told_ns;
  const Guard guard;
  if (!guard) return;
  journal.integers(trace::Record::check,
                   {check.visit, check.trips, check.arrived_ns, check.position, check.resumed_ns,
                    check.landing, static_cast<uint64_t>(check.ending)});
  if (check.resumed_ns < told_ns + shortest_check_news_ns) return;
  told_ns = check.resumed_ns;
  sem_post(&news);
}

// Another thread may have taken a later one meanwhile.
void record_snapshot(uint64_t now_ns) {
  if (const Guard guard; guard && now_ns > journal.last_snapshot_ns()) journal.snapshot(now_ns);
}

}  // namespace perfcast::runtime

using namespace perfcast::runtime;

void perfcast_register_v1(perfcast::trace::Module* module) {
  start_recording();
  has_compiled_code = true;
  add_module(module);
}

void perfcast_register_script(perfcast::trace::Module* module) {
  start_recording();
  has_script = true;
  if (module) add_module(module);
  start_place_sampler();
}

void perfcast_set_rank(int rank, int ranks) {
  if (ranks > 1 && ranks_without_mpi() == 0 && ready_ns == 0) mpi_started(rank, ranks);
}

bool perfcast_may_skip() { return wanted() && may_skip(); }

uint64_t* perfcast_attach_v1(perfcast::trace::Module* module) {
  const int saved_errno = errno;
  ModuleState* state = wanted() ? module_state(module) : nullptr;
  uint64_t* slots = state ? take_slots(*state) : nullptr;
  errno = saved_errno;
  return slots;
}

void perfcast_tick_v1(perfcast::trace::Module* module, uint32_t site, const uint64_t* slots) {
  if (!module->state || slots[site + 1] > most_entries) return;
  const Guard guard;
  if (!guard) return;
  const uint64_t now_ns = journal.elapsed_ns();
  const uint64_t age_ns = journal.tick(*static_cast<ModuleState*>(module->state), site, slots, now_ns);
  if (age_ns < snapshot_age_ns) return;
  if (const int now_doubling = static_cast<int>(std::bit_width(now_ns)); now_doubling != doubling) {
    doubling = now_doubling;
    tick_snapshots = 0;
  }
  if (tick_snapshots++ >= tick_snapshots_per_doubling) return;
  journal.snapshot(now_ns);
  sem_post(&news);
}

void perfcast_register_places_v1(perfcast::trace::Places* places) {
  start_recording();
  const Guard guard;
  if (!guard) return;
  add_places(*places);
  start_place_sampler();
}

void perfcast_register_outline_v1(const char* outline) {
  start_recording();
  if (!is_probe || launcher_rank() >= perfcast::trace::sampled_ranks) return;
  if (const Guard guard; guard) journal.text(perfcast::trace::Record::outline, outline);
}

perfcast::trace::Stack* perfcast_stack_v1() {
  const int saved_errno = errno;
  perfcast::trace::Stack* stack = wanted() ? take_stack() : nullptr;
  errno = saved_errno;
  return stack;
}
