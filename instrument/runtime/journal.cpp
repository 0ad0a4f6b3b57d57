#include "instrument/runtime/journal.h"

#include <cerrno>
#include <cmath>

#include "instrument/runtime/arena.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/place_times.h"

namespace perfcast::runtime {
namespace {

using trace::Record;

struct Told {
  double value;        // in the last lasting snapshot
  uint64_t iteration;  // at the last tick
  uint64_t entries;
  uint64_t entered_ns;  // the first tick of that entry
  bool has_value;
  bool defined;
};

}  // namespace

// A module or an adapter: a range of feature ids.
struct TraceJournal::Source {
  Source* next;
  ModuleState* module;
  const Adapter* adapter;
  uint32_t first_id;
  uint32_t size;
  double* totals;
  Told* told;
};

void TraceJournal::start(const char* folder, int launcher_rank) {
  origin_ns_ = read_clock(CLOCK_MONOTONIC);
  const uint64_t started_ns = read_clock(CLOCK_REALTIME);
  writer_.start(folder, launcher_rank, started_ns);
  writer_.begin(Record::process);
  writer_.integer(started_ns);
  writer_.integer(ranks_ > 0 ? rank_ : launcher_rank);
  writer_.text(program_invocation_short_name);
  writer_.end();
  last_snapshot_ns_ = 0;
  forget_places();
  for (Source* source = first_; source; source = source->next) {
    for (uint32_t i = 0; i < source->size; ++i) {
      if (source->told[i].defined) source->told[i] = {};
    }
    if (source->module) {
      forget_counts(*source->module);
      write_source(*source->module);
    } else if (source->adapter->forget) {
      source->adapter->forget();
    }
  }
}

uint64_t TraceJournal::elapsed_ns() const { return read_clock(CLOCK_MONOTONIC) - origin_ns_; }

void TraceJournal::add(ModuleState* module, const Adapter* adapter, uint32_t size) {
  auto* source = allocate<Source>();
  if (!source) return;
  const uint32_t first_id = last_ ? last_->first_id + last_->size : 0;
  *source = {nullptr, module, adapter, first_id, size, allocate<double>(size), allocate<Told>(size)};
  if (!source->totals || !source->told) return;
  (last_ ? last_->next : first_) = source;
  last_ = source;
}

void TraceJournal::add(ModuleState* module) {
  add(module, nullptr, module->module.site_count);
  write_source(*module);
}

void TraceJournal::add(const Adapter* adapter) { add(nullptr, adapter, adapter->size); }

void TraceJournal::write_source(const ModuleState& module) {
  writer_.begin(Record::source);
  writer_.integer(module.module.fingerprint);
  writer_.text(module.module.strings);
  writer_.end();
}

void TraceJournal::rank(int rank, int ranks) {
  rank_ = rank;
  ranks_ = ranks;
  integers(Record::rank, {static_cast<uint64_t>(rank), static_cast<uint64_t>(ranks)});
}

void TraceJournal::integers(Record type, std::initializer_list<uint64_t> fields) {
  writer_.begin(type);
  for (const uint64_t field : fields) writer_.integer(field);
  writer_.end();
}

void TraceJournal::text(Record type, const char* text) {
  writer_.begin(type);
  writer_.text(text);
  writer_.end();
}

void TraceJournal::define(Source& source, uint32_t index) {
  if (source.told[index].defined) return;
  source.told[index].defined = true;
  const trace::Module* module = source.module ? &source.module->module : nullptr;
  const trace::Site site = module ? module->sites[index] : trace::Site{.kind = source.adapter->kind};
  writer_.begin(Record::feature);
  writer_.integer(source.first_id + index);
  writer_.integer(static_cast<uint64_t>(site.kind));
  writer_.integer(static_cast<uint64_t>(site.role));
  writer_.integer(site.line);
  writer_.text(module ? module->strings + site.name : source.adapter->name(static_cast<int>(index)));
  writer_.text(module ? module->strings + site.file : "");
  writer_.end();
}

uint64_t TraceJournal::tick(const ModuleState& module, uint32_t site, const uint64_t* slots,
                            uint64_t now_ns) {
  const uint64_t iteration = slots[site];
  Source* source = first_;
  while (source && source->module != &module) source = source->next;
  if (!source || iteration <= source->told[site].iteration) return 0;
  Told& told = source->told[site];
  if (told.entries != slots[site + 1]) told.entered_ns = now_ns;
  told.entries = slots[site + 1];
  told.iteration = iteration;
  define(*source, site);
  integers(Record::tick, {now_ns, source->first_id + site, iteration});
  return now_ns - told.entered_ns;
}

void TraceJournal::read_sources() {
  for (Source* source = first_; source; source = source->next) {
    if (source->module) {
      read_slots(*source->module, source->totals);
    } else {
      source->adapter->read(source->totals);
    }
    for (uint32_t i = 0; i < source->size; ++i) {
      if (!std::isnan(source->totals[i])) define(*source, i);
    }
  }
}

void TraceJournal::write_changes(uint64_t now_ns, bool lasting) {
  writer_.begin(Record::snapshot);
  writer_.integer(now_ns);
  uint32_t previous_id = 0;
  for (Source* source = first_; source; source = source->next) {
    for (uint32_t i = 0; i < source->size; ++i) {
      const double total = source->totals[i];
      Told& told = source->told[i];
      const bool is_absent = std::isnan(total);
      const bool may_be_withdrawn = source->module || source->adapter->kind == trace::Kind::counter;
      if (is_absent && !(told.has_value && may_be_withdrawn)) continue;
      if (!is_absent && told.has_value && told.value == total) continue;
      writer_.integer(source->first_id + i - previous_id);
      writer_.number(total);
      previous_id = source->first_id + i;
      if (lasting) {
        told.value = total;
        told.has_value = !is_absent;
      }
    }
  }
  writer_.end();
}

void TraceJournal::snapshot(uint64_t now_ns) {
  read_sources();
  write_changes(now_ns, true);
  last_snapshot_ns_ = now_ns;
}

void TraceJournal::flush() {
  const size_t lasting = writer_.pending_bytes();
  write_places(writer_, elapsed_ns());
  writer_.flush(lasting);
}

void TraceJournal::refresh() {
  read_sources();
  const size_t lasting = writer_.pending_bytes();
  write_changes(elapsed_ns(), false);
  write_places(writer_, elapsed_ns());
  writer_.flush(lasting);
}

void TraceJournal::finish() {
  snapshot(elapsed_ns());
  write_places(writer_, elapsed_ns());
  integers(Record::end, {});
  writer_.flush(writer_.pending_bytes());
}

}  // namespace perfcast::runtime
