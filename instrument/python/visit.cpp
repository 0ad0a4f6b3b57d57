#include "instrument/python/visit.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <ctime>
#include <utility>

namespace perfcast::python {

using trace::LoopEvent;

struct Visit {
  PyObject base;
  PyObject* source;  // the iterable until the loop has begun, and then its iterator
  PyObject* list;    // whose length its trips are; else null
  Py_ssize_t list_length;
  uint64_t* slots;  // null unless a loop is running
  uint64_t done;    // items begun, with those that were jumped over
  uint64_t trips;   // or `unknown`
  uint64_t gap;     // to the next check; from 0 it takes 2^64 iterations
  Spot* spot;       // null where nothing is recorded
  Visit* outer;     // the loop that was the innermost when it began
  trace::Frame* frame;
  uint32_t depth;  // of the stack of places before it
  uint64_t token;
  uint64_t entry;
  uint64_t entered_ns;
  uint64_t passed;  // the items ahead of a resumed run's first
  bool has_begun;
  bool has_resumed;
  bool has_jumped;
  bool waits;         // Its items take time to come.
  bool learns_trips;  // from its first item
};

namespace {

constexpr uint64_t unknown = UINT64_MAX;
// A loop is hot if so many entries come within this time. Asking its helper then costs more than 1%.
constexpr uint64_t sampled_entries = 32;
constexpr uint64_t hot_ns = sampled_entries * 250'000;
// It is followed no longer once so many samples of its entries have come within this time. One that has not
// undoes some, and not all, as the process may have lost its core.
constexpr uint64_t cost_of_a_pause = 10;
constexpr uint64_t most_fleeting_samples = 1000;
constexpr uint64_t fleeting_ns = sampled_entries * 3000;
// A tight loop's count is ahead by at most this part of itself.
constexpr uint64_t part_divisor = 64;
constexpr uint64_t longest_part = 1 << 14;
// A hot loop of so few items is counted at its entry, and runs as if we were not there.
constexpr Py_ssize_t most_unwatched_trips = 4096;
// A generator that we ask for an item takes C's stack, which it would not in a recursion without us.
constexpr int most_open_loops = 100;
// A younger visit is too brief to jump, so its variables need not be read.
constexpr uint64_t observed_age_ns = 40'000'000;

PyTypeObject* visit_type;
pthread_t main_thread;
trace::Stack* stack;
PyObject* waker;
Visit* innermost;
int open_loops;

uint64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000ULL + now.tv_nsec;
}

uint64_t as_value(uint64_t count) {
  return std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(count)));
}
Visit& visit_in(PyObject* object) { return *reinterpret_cast<Visit*>(object); }
bool is_main_thread() { return pthread_equal(pthread_self(), main_thread) != 0; }

// An exception from here on is a signal handler's, and goes to the job.
bool is_followed(const Spot& spot) {
  if (waker == Py_None || !is_main_thread()) return false;
  if (waker && spot.form != Form::statement && !Reference(PyObject_CallNoArgs(waker))) return false;
  return !waker && spot.file->slots;
}

// The latest that has not ended.
Visit* visit_to(const Spot& spot) {
  Visit* visit = innermost;
  while (visit && visit->spot != &spot) visit = visit->outer;
  return visit;
}

LoopClock clock_of(const Visit& visit) {
  return {visit.spot, visit.entry, visit.slots[count_slot] + visit.spot->jumped};
}

void push_place(Visit& visit) {
  if (!stack) stack = perfcast_stack_v1();
  if (!stack) return;
  visit.depth = stack->depth;
  visit.frame = reinterpret_cast<trace::Frame*>(stack + 1) + std::min(stack->depth, stack->last_frame);
  *visit.frame = {visit.spot->file->places.number, visit.spot->node};
  ++stack->depth;
}

// Returns the jump.
uint64_t check(Visit& visit, LoopEvent event) {
  const int64_t trips = visit.trips == unknown ? -1 : static_cast<int64_t>(visit.trips - visit.passed);
  const trace::Move* move = perfcast_check_v1(&visit.spot->skip, event, visit.token, trips, visit.entry);
  if (!move) visit.spot->skip.first_check = 0;
  visit.token = move ? move->visit : 0;
  visit.gap = move ? move->gap : 0;
  return move ? move->jump : 0;
}

void begin_checks(Visit& visit) {
  visit.token = visit.gap = visit.spot->skip.first_check;
  if (visit.gap > 0) visit.entered_ns = now_ns();
  if (visit.gap == 1) check(visit, LoopEvent::enter);
}

void end_checks(const Visit& visit) {
  if ((visit.token & trace::visit_mark) && !waker)
    perfcast_check_v1(&visit.spot->skip, LoopEvent::leave, visit.token, static_cast<int64_t>(visit.gap), 0);
}

void set_trips(Visit& visit, long long trips) {
  visit.trips = trips < 0 ? unknown : trips;
  visit.slots[trips_slot] = as_value(visit.trips);
  if (trips >= 0) visit.slots[bound_slot] = as_value(visit.trips);
}

// False with an exception.
bool enter(Visit& visit, PyObject* iterable) {
  Spot& spot = *visit.spot;
  if (spot.form == Form::statement) return push_place(visit), true;
  long long trips = -1;
  int flags = 0;
  int may_skip = 1;
  int waits = 0;
  int learns_trips = 0;
  if (spot.is_hot) {
    if (PyRange_Check(iterable) || PyList_CheckExact(iterable)) trips = PyObject_Size(iterable);
    PyErr_Clear();  // A range may be too long.
  } else {
    const Reference told(PyObject_CallMethod(spot.helper, "enter", "OO", iterable, visit.source));
    PyObject* list = Py_None;
    if (told) PyArg_ParseTuple(told.get(), "LipppO", &trips, &flags, &may_skip, &waits, &learns_trips, &list);
    if (PyList_CheckExact(list)) visit.list_length = PyList_Size(visit.list = shared(list));
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_RecursionError)) return false;
    PyErr_Clear();
  }
  visit.slots = spot.file->slots + spot.site;
  visit.entry = ++visit.slots[entries_slot];
  visit.waits = waits != 0;
  visit.learns_trips = learns_trips != 0;
  visit.outer = std::exchange(innermost, &visit);
  ++open_loops;
  set_trips(visit, trips);
  if (flags > 0) visit.slots[flags_slot] = as_value(flags);
  push_place(visit);
  if (may_skip) begin_checks(visit);
  return true;
}

void leave(Visit& visit) {
  if (std::exchange(visit.frame, nullptr)) stack->depth = std::min(stack->depth, visit.depth);
  if (!visit.slots) return;
  // Greenlets' loops end in any order.
  Visit** link = &innermost;
  while (*link != &visit) link = &(*link)->outer;
  *link = visit.outer;
  --open_loops;
  const Visit* earlier = visit_to(*visit.spot);
  visit.slots[trips_slot] = as_value(earlier ? earlier->trips : 0);
  visit.slots = nullptr;
  end_checks(visit);
}

// A resumed run has raced through the steps that it had done. So the loop is taken to be entered only now.
void resume(Visit& visit) {
  if (std::exchange(visit.has_resumed, true) || visit.done == 1 || visit.has_jumped || waker) return;
  end_checks(visit);
  ++visit.slots[entries_slot];
  visit.passed = visit.done - 1;
  if (visit.token != 0) begin_checks(visit);
}

// Returns whether the loop goes on; it does not after an exception.
[[gnu::noinline]] bool obey_check(Visit& visit) {
  if (waker) return true;  // A forked child has gone on in its parent's loop.
  PyObject* helper = visit.spot->helper;
  if (now_ns() - visit.entered_ns > observed_age_ns &&
      !Reference(PyObject_CallMethod(helper, "observe", "K", visit.done)))
    return false;
  refresh_remainders(clock_of(visit));
  const uint64_t jump = check(visit, LoopEvent::check);
  if (jump == 0 || jump == trace::leave_loop) return jump == 0;
  PyObject* advanced = PyObject_CallMethod(helper, "jump", "OKK", visit.source, visit.done, jump);
  if (!advanced) return false;
  const Reference before(std::exchange(visit.source, advanced));
  visit.done += jump;
  visit.spot->jumped += jump;
  visit.has_jumped = true;
  return true;
}

// As in compiled code, the exit from the last iteration comes ahead of that iteration's check. An iterator
// that could not be advanced has items left by then.
bool goes_on(Visit& visit) {
  if (visit.done >= visit.trips) return !visit.has_jumped;
  return visit.done == 0 || --visit.gap != 0 || obey_check(visit);
}

void count_iteration(Visit& visit) {
  if (visit.trips != unknown) visit.slots[cursor_slot] = as_value(visit.done);
  ++visit.done;
  const uint64_t count = ++visit.slots[count_slot];
  if ((count & (count - 1)) == 0) [[unlikely]]
    perfcast_tick_v1(&visit.spot->file->module, visit.spot->site, visit.spot->file->slots);
}

[[gnu::noinline]] PyObject* wait_for_item(Visit& visit) {
  if (visit.frame) visit.frame->node = visit.spot->waiting_node;
  PyObject* item = PyIter_Next(visit.source);
  if (visit.frame) visit.frame->node = visit.spot->node;
  if (!item || !std::exchange(visit.learns_trips, false)) return item;
  const Reference trips(PyObject_CallMethod(visit.spot->helper, "announced_trips", nullptr));
  if (!trips) return Py_DecRef(item), nullptr;
  set_trips(visit, PyLong_AsLongLong(trips.get()));
  return item;
}

// A part ends at the next check, and ahead of the next tick.
PyObject* next_part(Visit& visit) {
  const uint64_t first = visit.done;
  if (visit.trips == unknown) return first > 0 ? nullptr : (count_iteration(visit), shared(visit.source));
  if (first >= visit.trips) return nullptr;
  count_iteration(visit);
  const uint64_t count = visit.slots[count_slot];
  const uint64_t more = std::min({first / part_divisor, longest_part, visit.trips - visit.done, visit.gap - 1,
                                  std::bit_ceil(count + 1) - count - 1});
  visit.slots[count_slot] += more;
  visit.done += more;
  visit.gap -= more;
  visit.slots[cursor_slot] = as_value(visit.done - 1);
  return PySequence_GetSlice(visit.source, static_cast<Py_ssize_t>(first),
                             static_cast<Py_ssize_t>(visit.done));
}

// A work list, such as the queue of a search, has no end that is known.
[[gnu::noinline]] void forget_trips(Visit& visit) {
  Py_CLEAR(visit.list);
  set_trips(visit, -1);
}

PyObject* next_item(PyObject* self) {
  Visit& visit = visit_in(self);
  if (!visit.slots) return nullptr;
  if (visit.list && PyList_Size(visit.list) != visit.list_length) [[unlikely]]
    forget_trips(visit);
  if (!goes_on(visit)) return nullptr;
  if (visit.spot->form == Form::tight_for) return next_part(visit);
  PyObject* item = visit.waits ? wait_for_item(visit) : PyIter_Next(visit.source);
  if (item) count_iteration(visit);
  return item;
}

// Here rather than in the call that made it, so that an error has the `for` statement's place. Before 3.12 a
// comprehension asks once more.
PyObject* begin_iterating(PyObject* self) {
  Visit& visit = visit_in(self);
  if (std::exchange(visit.has_begun, true)) return shared(self);
  // A tight loop keeps its range, and cuts each part from that.
  PyObject* iterator =
      visit.spot->form == Form::tight_for ? shared(visit.source) : PyObject_GetIter(visit.source);
  if (!iterator) return nullptr;
  const Reference iterable(std::exchange(visit.source, iterator));
  return enter(visit, iterable.get()) ? shared(self) : nullptr;
}

PyObject* enter_block(PyObject* self, PyObject* /*unused*/) {
  Visit& visit = visit_in(self);
  return !visit.spot || enter(visit, Py_None) ? shared(Py_None) : nullptr;
}

PyObject* exit_block(PyObject* self, PyObject* /*exception*/) {
  leave(visit_in(self));
  return shared(Py_False);
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  leave(visit_in(self));
  Py_XDECREF(visit_in(self).list);
  Py_XDECREF(visit_in(self).source);
  PyObject_GC_Del(self);
  Py_DECREF(visit_type);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(visit_in(self).list);
  Py_VISIT(visit_in(self).source);
  return 0;
}

PyObject* make_visit(Spot* spot, PyObject* source) {
  PyObject* made = PyType_GenericAlloc(visit_type, 0);
  if (!made) return nullptr;
  visit_in(made).spot = spot;
  visit_in(made).source = shared(source);
  return made;
}

// False for a loop that is entered so often that even counting it would show; also after an exception.
bool keeps_following(Spot& spot) {
  uint64_t* slots = spot.file->slots + spot.site;
  if (spot.fleeting_samples == most_fleeting_samples) return false;
  if (slots[entries_slot] % sampled_entries != 0) return true;
  const uint64_t span_ns = now_ns() - spot.sampled_ns;
  spot.sampled_ns += span_ns;
  spot.is_hot = slots[entries_slot] > 0 && span_ns < hot_ns;
  spot.fleeting_samples = span_ns < fleeting_ns && !visit_to(spot)
                              ? spot.fleeting_samples + 1
                              : spot.fleeting_samples - std::min(spot.fleeting_samples, cost_of_a_pause);
  if (spot.fleeting_samples < most_fleeting_samples) return true;
  slots[count_slot] = slots[entries_slot] = 0;  // A count is whole or absent.
  Py_DecRef(PyObject_CallMethod(spot.helper, "retire", nullptr));
  return false;
}

// Returns whether it has counted the whole entry.
bool count_ahead(Spot& spot, PyObject* iterable) {
  uint64_t* slots = spot.file->slots + spot.site;
  if (!spot.is_hot || spot.form < Form::whole_for ||
      !(PyRange_Check(iterable) || PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable)))
    return false;
  const Py_ssize_t trips = PyObject_Size(iterable);
  if (trips < 0) PyErr_Clear();
  if (trips < 0 || trips > most_unwatched_trips) return false;
  ++slots[entries_slot];
  slots[count_slot] += trips;
  return true;
}

}  // namespace

bool prepare_visits() {
  static PyMethodDef methods[] = {
      {"__enter__", enter_block, METH_NOARGS, nullptr}, {"__exit__", exit_block, METH_VARARGS, nullptr}, {}};
  static PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(begin_iterating)},
                                {Py_tp_iternext, reinterpret_cast<void*>(next_item)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec{"_perfcast.Visit", sizeof(Visit), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
                          slots};
  main_thread = pthread_self();
  visit_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return visit_type != nullptr;
}

// A waker may replace itself while it runs, so none is ever freed.
void set_waker(PyObject* wake) { waker = wake ? shared(wake) : nullptr; }

PyObject* begin_visit(Spot& spot, PyObject* iterable) {
  const bool is_tight = spot.form == Form::tight_for;
  bool is_visited = is_followed(spot) && (!is_tight || PyRange_Check(iterable));
  if (is_visited && spot.form != Form::statement)
    is_visited = (open_loops < most_open_loops || spot.form == Form::while_loop) && keeps_following(spot) &&
                 !count_ahead(spot, iterable);
  if (is_visited) return make_visit(&spot, iterable);
  if (PyErr_Occurred()) return nullptr;
  return is_tight                     ? PyTuple_Pack(1, iterable)
         : spot.form < Form::for_loop ? make_visit(nullptr, Py_None)
                                      : shared(iterable);
}

PyObject* step_visit(const Spot& spot) {
  Visit* visit = is_main_thread() ? visit_to(spot) : nullptr;
  if (!visit) return shared(Py_True);
  if (spot.form != Form::while_loop) return resume(*visit), shared(Py_True);
  if (!goes_on(*visit)) return PyErr_Occurred() ? nullptr : shared(Py_False);
  count_iteration(*visit);
  return shared(Py_True);
}

LoopClock loop_clock() { return innermost && is_main_thread() ? clock_of(*innermost) : LoopClock{}; }

}  // namespace perfcast::python
