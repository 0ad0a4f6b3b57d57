#include "instrument/runtime/place_times.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <iterator>

#include "instrument/runtime/arena.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/stacks.h"

namespace perfcast::runtime {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Waking for a sample may take the job's core for 30 microseconds, so the usual pause costs 0.15%. A run's
// first second gets shorter ones, and a run that has ample samples gets longer ones.
constexpr uint64_t shortest_sample_pause_ns = 2 * millisecond;
constexpr uint64_t usual_sample_pause_ns = 20 * millisecond;
constexpr uint64_t longest_sample_pause_ns = 100 * millisecond;
constexpr uint64_t fewest_samples = 50;
constexpr uint64_t ample_samples = 1000;
// A place is left out of the trace below this part of the run, which bounds the trace's size.
constexpr uint64_t least_share_divisor = 2000;
constexpr uint32_t most_files = 1 << 16;

// Wall time, which counts once however many threads or frames are there.
struct WallTime {
  std::atomic<uint64_t> ns;
  uint64_t last_sample_ns;

  void add(uint64_t sample_ns, uint64_t span_ns) {
    if (last_sample_ns != sample_ns) ns.fetch_add(span_ns, relaxed);
    last_sample_ns = sample_ns;
  }
};

// One place of the source, which may be several nodes in several files.
struct PlaceTally {
  PlaceTally* older;
  const char* name;
  const char* file;
  uint32_t line;
  WallTime self, mpi, total;
  std::atomic<uint64_t> thread_ns;
};

struct PlaceFile {
  const trace::Node* nodes;
  const char* strings;
  uint32_t node_count;
  PlaceTally** tallies;  // by node, found at its first sample
};

PlaceFile* files;  // by number, from 1
std::atomic<uint32_t> last_file;
std::atomic<PlaceTally*> newest_tally;
uint64_t sampled_ns;

PlaceTally* find_tally(const PlaceFile& file, const trace::Node& node) {
  const char* name = file.strings + node.name;
  const char* path = file.strings + node.file;
  for (PlaceTally* tally = newest_tally.load(); tally; tally = tally->older) {
    if (tally->line == node.line && std::strcmp(tally->name, name) == 0 &&
        std::strcmp(tally->file, path) == 0)
      return tally;
  }
  auto* tally = allocate<PlaceTally>();
  if (!tally) return nullptr;
  tally->older = newest_tally.load();
  tally->name = name;
  tally->file = path;
  tally->line = node.line;
  newest_tally = tally;
  return tally;
}

uint32_t peek(uint32_t& word) { return std::atomic_ref(word).load(relaxed); }

// The thread runs on meanwhile, so a frame may be half written.
void sample_thread(ThreadStack& thread, uint64_t now_ns, uint64_t span_ns) {
  const bool in_mpi = thread.in_mpi.load(relaxed);
  bool innermost = true;
  for (size_t i = std::min<size_t>(peek(thread.stack.depth), std::size(thread.frames)); i-- > 0;) {
    const uint32_t number = peek(thread.frames[i].file);
    uint32_t node = peek(thread.frames[i].node);
    if (number == 0 || number > last_file || node >= files[number].node_count) continue;
    for (const PlaceFile& file = files[number]; node != 0; node = file.nodes[node].parent) {
      PlaceTally*& tally = file.tallies[node];
      if (!tally) tally = find_tally(file, file.nodes[node]);
      if (!tally) return;
      tally->total.add(now_ns, span_ns);
      if (innermost) (in_mpi ? tally->mpi : tally->self).add(now_ns, span_ns);
      if (innermost && !in_mpi) tally->thread_ns.fetch_add(span_ns, relaxed);
      innermost = false;
    }
  }
}

}  // namespace

void add_places(trace::Places& places) {
  if (!files) files = allocate<PlaceFile>(most_files);
  const uint32_t number = last_file + 1;
  if (!files || number == most_files) return;
  const PlaceFile file = {copy(places.nodes, places.node_count), copy(places.strings, places.string_bytes),
                          places.node_count, allocate<PlaceTally*>(places.node_count)};
  if (!file.nodes || !file.strings || !file.tallies) return;
  files[number] = file;
  last_file = places.number = number;
}

uint64_t sample_places(uint64_t elapsed_ns) {
  if (sampled_ns != 0) {
    for (ThreadStack* thread = newest_stack(); thread; thread = thread->older)
      sample_thread(*thread, elapsed_ns, elapsed_ns - sampled_ns);
  }
  sampled_ns = elapsed_ns;
  const uint64_t pause_ns =
      std::clamp(std::clamp(usual_sample_pause_ns, elapsed_ns / ample_samples, elapsed_ns / fewest_samples),
                 shortest_sample_pause_ns, longest_sample_pause_ns);
  // Uneven, so that samples do not keep step with the job's iterations. The clock's last digits are noise.
  constexpr uint64_t scatter = 0x9E3779B97F4A7C15;
  return pause_ns / 2 + (elapsed_ns * scatter >> 32) % pause_ns;
}

void write_places(trace::Writer& writer, uint64_t elapsed_ns) {
  if (!newest_tally) return;
  writer.begin(trace::Record::places);
  for (const PlaceTally* tally = newest_tally.load(); tally; tally = tally->older) {
    // The total grows first, so it is read after its parts.
    const uint64_t times[] = {tally->self.ns, tally->mpi.ns, tally->total.ns, tally->thread_ns};
    if (tally->total.ns <= elapsed_ns / least_share_divisor) continue;
    writer.text(tally->name);
    writer.text(tally->file);
    writer.integer(tally->line);
    for (const uint64_t ns : times) writer.integer(ns);
  }
  writer.end();
}

void forget_places() {
  for (PlaceTally* tally = newest_tally.load(); tally; tally = tally->older)
    tally->self.ns = tally->mpi.ns = tally->total.ns = tally->thread_ns = 0;
  for (ThreadStack* thread = newest_stack(); thread; thread = thread->older) {
    if (thread != own_stack) thread->stack.depth = 0;
  }
  sampled_ns = 0;
}

}  // namespace perfcast::runtime
