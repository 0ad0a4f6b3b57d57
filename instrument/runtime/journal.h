// What this process's trace has said so far, so that a snapshot says only what is new.
// Every call needs the recorder's lock.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/slots.h"
#include "instrument/trace/skipping.h"
#include "instrument/trace/writer.h"

namespace perfcast::runtime {

// The fields of these two records, in order.
struct VisitRecord {
  uint64_t id, key, entry, thread, threads, entered_ns;
};

struct CheckRecord {
  uint64_t visit, trips, arrived_ns, position, resumed_ns, landing;
  trace::VisitEnd ending;
};

class TraceJournal {
 public:
  // Begins the trace of a new process or of a forked child.
  void start(const char* folder, int launcher_rank);
  uint64_t elapsed_ns() const;

  void add(ModuleState* module);
  void add(const Adapter* adapter);
  void rank(int rank, int ranks);
  void text(trace::Record type, const char* text);
  void integers(trace::Record type, std::initializer_list<uint64_t> fields);

  // Records the start of a loop's iteration, and returns for how long the loop has run since it was last
  // entered. Where several threads run the loop, only the first to get there is recorded; the others get 0.
  uint64_t tick(const ModuleState& module, uint32_t site, const uint64_t* slots, uint64_t now_ns);

  // Takes a lasting snapshot, which the next flush writes.
  void snapshot(uint64_t now_ns);
  uint64_t last_snapshot_ns() const { return last_snapshot_ns_; }
  void flush();
  // Writes what is pending and a provisional snapshot.
  void refresh();
  // Writes what is pending, the final snapshot and the end.
  void finish();

 private:
  struct Source;

  void add(ModuleState* module, const Adapter* adapter, uint32_t size);
  void write_source(const ModuleState& module);
  void define(Source& source, uint32_t index);
  void read_sources();
  void write_changes(uint64_t now_ns, bool lasting);

  trace::Writer writer_;
  Source* first_ = nullptr;
  Source* last_ = nullptr;
  uint64_t origin_ns_ = 0;
  uint64_t last_snapshot_ns_ = 0;
  int rank_ = 0;
  int ranks_ = 0;
};

}  // namespace perfcast::runtime
