#include "instrument/runtime/skip/visits.h"

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "instrument/runtime/arena.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/recorder.h"
#include "instrument/runtime/skip/agreement.h"
#include "instrument/runtime/skip/holes.h"

// Null unless the program is linked with OpenMP.
extern "C" [[gnu::weak, gnu::visibility("default")]] int omp_get_num_threads();

namespace perfcast::runtime {
namespace {

using trace::LoopEvent;

// A younger visit costs a reading of the clock at powers of two. An older one is recorded and asks for
// orders.
constexpr uint64_t recorded_age_ns = 50 * millisecond;
// From then on some checks get a snapshot, which ties the program's values to a position.
constexpr uint64_t snapshot_age_ns = 200 * millisecond;
// A loop that is entered more often is checked only in an entry that outlasts those before.
constexpr uint64_t frequent_entry_ns = millisecond;
constexpr double filling_margin = 1.5;
constexpr size_t visit_buckets = 64;

constexpr uint64_t least_awaited_position = 4;
constexpr uint64_t most_awaited_entries = 4;

std::atomic<void (*)()> device_await;
std::atomic<uint64_t> visiting_threads;

// std::has_single_bit would need libgcc.
bool is_power_of_two(uint64_t position) { return (position & (position - 1)) == 0; }

class Visit {
 public:
  Visit* next_in_bucket;
  trace::SkipLoop* loop;

  uint64_t id() const { return state_.record.id; }

  void begin(uint64_t first_check, int64_t trips, uint64_t entry, uint64_t thread, uint64_t now_ns) {
    static std::atomic<uint64_t> visits;
    const std::atomic_ref shared(loop->first_check);
    if (state_.record.id != 0 && now_ns - state_.record.entered_ns < frequent_entry_ns)
      shared.store(std::max(shared.load(std::memory_order_relaxed), state_.due), std::memory_order_relaxed);
    state_ = {.record = {++visits, loop->key, entry, thread, 1, now_ns},
              .due = first_check,
              .since_ns = now_ns,
              .is_repeat = was_sampled_,
              .first_trips = trips};
  }

  trace::Move check(int64_t trips) {
    if (state_.chunks_to_pass > 0) return pass_chunk();
    await_device();
    const uint64_t now_ns = recorded_ns();
    const uint64_t position = state_.due;
    const uint64_t age_ns = now_ns - state_.record.entered_ns;
    trace::SkipOrder order;
    SkipTerms terms = terms_for(trips);
    if (is_power_of_two(position)) note_doubling(now_ns);
    if (state_.all_follow && read_order(loop->key, state_.record.entry, order)) terms.order = &order;
    state_.sampler.observe(position, now_ns - state_.since_ns, terms);
    if (age_ns < recorded_age_ns) return go_on({position, 2 * position}, now_ns);

    record_once();
    Step step = state_.sampler.choose(terms);
    if (!is_alone()) step = agree({loop->key, state_.record.entry, terms.trips, position}, step);
    state_.sampler.take(step);
    const bool skips = step.landing != position;
    was_sampled_ |= skips;
    if (skips && step.landing != trace::leave_loop) note_jump(position, step.landing - position);
    state_.last = {id(),     terms.trips, now_ns,
                   position, 0,           step.landing == trace::leave_loop ? position : step.landing};
    state_.last.ending = step.landing == trace::leave_loop ? trace::VisitEnd::cut : trace::VisitEnd::none;
    if (skips || (age_ns >= snapshot_age_ns && is_power_of_two(position))) record_snapshot(now_ns);
    if (!skips || !terms.is_open_ended) return go_on(step, finish_check());
    state_.chunks_to_pass = step.landing - position;
    state_.due = step.next_check;
    return {id() | trace::visit_mark, 1, 1};
  }

  void leave(uint64_t gap_left, uint64_t now_ns) {
    if (now_ns - state_.record.entered_ns < recorded_age_ns || state_.last.ending != trace::VisitEnd::none)
      return;
    record_once();
    if (state_.chunks_to_pass > 0) {
      state_.last.landing -= state_.chunks_to_pass - 1;
    } else {
      state_.last = {
          id(), terms_for(state_.first_trips).trips, now_ns, state_.due - gap_left, 0, state_.due - gap_left};
    }
    state_.last.ending = trace::VisitEnd::exit;
    if (state_.jumped > 0) fill_jumped_memory();
    finish_check();
  }

 private:
  static uint64_t team_size() { return omp_get_num_threads ? omp_get_num_threads() : 1; }

  // Waiting leaves the device idle for a moment, which a loop inside each step would pay again and again.
  void await_device() const {
    const auto await = device_await.load();
    if (await && state_.due >= least_awaited_position &&
        (state_.record.entry <= most_awaited_entries || was_sampled_))
      await();
  }

  void record_once() {
    if (state_.is_recorded) return;
    state_.is_recorded = true;
    if (loop->traits & trace::trait::balanced) state_.record.threads = team_size();
    record_visit(state_.record);
  }

  void note_jump(uint64_t position, uint64_t iterations) {
    if (state_.jumped == 0) {
      state_.first_jump = position;
      state_.resident_bytes = resident_bytes();
    }
    state_.jumped += iterations;
    state_.longest_jump = std::max(state_.longest_jump, iterations);
  }

  // The jumped iterations would have touched as much as those that ran between them.
  void fill_jumped_memory() const {
    const uint64_t resident = resident_bytes();
    if (resident <= state_.resident_bytes) return;
    const auto run =
        static_cast<double>(state_.last.landing - state_.first_jump) - static_cast<double>(state_.jumped);
    const double bytes =
        filling_margin * static_cast<double>(resident - state_.resident_bytes) / std::max(run, 1.0);
    const auto bytes_of = [&](uint64_t iterations) {
      return static_cast<uint64_t>(std::min(bytes * static_cast<double>(iterations), 0x1p60));
    };
    fill_holes(bytes_of(state_.longest_jump), bytes_of(state_.jumped));
  }

  bool is_alone() const { return loop->traits & trace::trait::worksharing; }

  // Others follow from the first power of two at which their own visit is old enough. They may have entered
  // later, and may be one iteration ahead.
  void note_doubling(uint64_t now_ns) {
    if (state_.first_check_ns == 0) state_.first_check_ns = state_.doubled_ns = now_ns;
    const bool may_have_company = !is_alone() && (has_other_ranks() || visiting_threads > 1);
    state_.all_follow |= may_have_company ? state_.doubled_ns - state_.first_check_ns >= 2 * recorded_age_ns
                                          : now_ns - state_.record.entered_ns >= recorded_age_ns;
    state_.doubled_ns = now_ns;
  }

  SkipTerms terms_for(int64_t trips) {
    const bool is_chunks = loop->traits & trace::trait::chunks;
    // Chunks of changing size, as those of a guided schedule, have no pace.
    if (state_.first_trips < 0) state_.first_trips = trips;
    const bool is_known = trips > 0 && trips == state_.first_trips;
    return {.trips = is_known ? static_cast<uint64_t>(trips) / (is_chunks ? team_size() : 1) : 0,
            .is_open_ended = is_chunks,
            .is_repeat = state_.is_repeat,
            .periodic_iterations = has_other_ranks() ? 2U : 1U};
  }

  // Returns the time at which the loop goes on.
  uint64_t finish_check() {
    state_.last.resumed_ns = recorded_ns();
    record_check(state_.last);
    return state_.last.resumed_ns;
  }

  trace::Move go_on(const Step& step, uint64_t now_ns) {
    const uint64_t position = state_.due;
    state_.since_ns = now_ns;
    state_.due = step.next_check;
    if (step.landing == trace::leave_loop) return {id() | trace::visit_mark, 0, trace::leave_loop};
    return {id() | trace::visit_mark, step.next_check - step.landing, step.landing - position};
  }

  trace::Move pass_chunk() {
    if (--state_.chunks_to_pass > 0) return {id() | trace::visit_mark, 1, 1};
    state_.since_ns = finish_check();
    return {id() | trace::visit_mark, state_.due - state_.last.landing, 0};
  }

  struct State {
    VisitRecord record;
    uint64_t due;  // the position of the next check
    uint64_t since_ns;
    bool is_repeat;
    bool is_recorded;  // and follows the others' moves
    bool all_follow;
    uint64_t first_check_ns;
    uint64_t doubled_ns;
    int64_t first_trips;
    uint64_t chunks_to_pass;
    uint64_t first_jump;
    uint64_t longest_jump;
    uint64_t jumped;
    uint64_t resident_bytes;  // at the first jump
    CheckRecord last;
    LoopSampler sampler;
  } state_;
  bool was_sampled_;
};

struct ThreadVisits {
  uint64_t number;
  Visit* buckets[visit_buckets];
  trace::Move move;
  bool is_busy;  // A signal handler may be instrumented too.
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadVisits* own_visits = nullptr;

// A recursion has only its latest visit to a loop.
Visit* visit_to(trace::SkipLoop* loop, ThreadVisits& thread) {
  Visit*& first = thread.buckets[loop->key % visit_buckets];
  Visit* visit = first;
  while (visit && visit->loop != loop) visit = visit->next_in_bucket;
  if (visit) return visit;
  visit = allocate<Visit>();
  if (!visit) return nullptr;
  visit->loop = loop;
  visit->next_in_bucket = first;
  return first = visit;
}

trace::Move answer(ThreadVisits& thread, trace::SkipLoop* loop, LoopEvent event, uint64_t token,
                   int64_t number, uint64_t entry) {
  Visit* visit = visit_to(loop, thread);
  if (!visit || ((token & trace::visit_mark) && token != (visit->id() | trace::visit_mark))) return {};
  if (!(token & trace::visit_mark)) visit->begin(token, number, entry, thread.number, recorded_ns());
  if (event == LoopEvent::enter) return {visit->id() | trace::visit_mark, 1, 0};
  if (event == LoopEvent::check) return visit->check(number);
  visit->leave(number, recorded_ns());
  return {};
}

}  // namespace

void await_at_checks(void (*await)()) { device_await = await; }

void forget_visits() { own_visits = nullptr; }

}  // namespace perfcast::runtime

const perfcast::trace::Move* perfcast_check_v1(perfcast::trace::SkipLoop* loop,
                                               perfcast::trace::LoopEvent event, uint64_t visit,
                                               int64_t number, uint64_t entry) {
  using namespace perfcast::runtime;
  if (!may_skip()) return nullptr;
  static constexpr perfcast::trace::Move none{};
  const int saved_errno = errno;
  if (!own_visits) {
    own_visits = allocate<ThreadVisits>();
    if (own_visits) own_visits->number = visiting_threads++;
  }
  ThreadVisits* thread = own_visits && !own_visits->is_busy ? own_visits : nullptr;
  if (thread) {
    thread->is_busy = true;
    thread->move = answer(*thread, loop, event, visit, number, entry);
    thread->is_busy = false;
  }
  errno = saved_errno;
  return thread ? &thread->move : &none;
}
