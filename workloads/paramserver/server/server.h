// A parameter server with bounded staleness (SSP) and managed communication. Each rank is a worker and the
// server of a shard, in one thread: it serves whenever it ticks, waits, or calls serve_if_due().
//
// With staleness s, a get at clock c holds all of this worker's adds, and every worker's up to clock c-s-1.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>

#include "workloads/paramserver/server/link.h"
#include "workloads/paramserver/server/table.h"

namespace perfcast::workloads::paramserver {

using WorkerClock = int64_t;
constexpr WorkerClock unbounded = std::numeric_limits<int32_t>::max();

struct ServerPolicy {
  WorkerClock staleness = 0;
  double bytes_per_second = 0;  // that a rank may send; 0 is no budget
  bool continuous = false;      // workers send between ticks too
  bool time_shared = false;     // servers push in slices, and not only once all workers have ticked
  Priority priority = Priority::absolute;
};

// What one rank has spent so far.
struct Traffic {
  double communication_seconds = 0;
  double link_seconds = 0;  // the part of those that was spent in MPI
  double waiting_seconds = 0;
  double bytes = 0;
  double updated_rows = 0;
  double published_rows = 0;
  double pushed_rows = 0;
};

// Numbers that a worker hands in with a tick, and that every rank later gets summed over the workers.
using TickTally = std::array<double, 4>;

class ParameterServer {
 public:
  // Collective.
  ParameterServer(const std::vector<TableShape>& shapes, const ServerPolicy& policy, uint64_t seed);

  // The view lasts until the next call that serves, which a get does only as the first of its clock.
  std::span<const double> get(size_t table, Index slot) {
    if (!fresh_) await_fresh();
    return tables_[table].get(slot);
  }
  void add(size_t table, Index slot, std::span<const double> delta) { tables_[table].add(slot, delta); }
  void clock(const TickTally& tally = {});

  // Waits as a get would. Gives the staleness of this clock's reads.
  WorkerClock await_fresh();
  void set_staleness(WorkerClock staleness) { policy_.staleness = staleness; }
  // The sums of the next clock that all workers have ended. They are the same, bit for bit, on all ranks.
  std::optional<TickTally> take_total();

  // Cheap enough to call every few microseconds of computation.
  void serve_if_due() {
    if (seconds_now() >= serve_at_) serve(true);
  }
  // Holds the worker up, but not its server.
  void pause(double seconds);

  // Collective, and due before the end: returns once every shard and copy holds every add, and nothing
  // travels. Workers may come with different clocks; they leave with the highest.
  void settle();
  // For reading and writing shards while the server is settled.
  std::span<ParameterTable> tables() { return tables_; }

  const Traffic& traffic() const { return traffic_; }

 private:
  enum class Kind : uint32_t { updates, pushes };
  struct Header {
    // Updates: the worker has sent all its clocks below this. Pushes: the server has sent those of all.
    WorkerClock clock;
    Kind kind;
    uint32_t tallies;
  };

  bool serve(bool computing);
  bool send_what_is_due();
  void send_slice();
  void send(const Header& header, const OutboxSelection& selection);
  void deliver(int sender, const Message& message);
  void publish();
  void wait_until(const std::function<bool()>& done, double wake_at = 0);
  void sum_tallies();

  ServerPolicy policy_;
  SeededRandom random_;
  ThrottledLink link_;
  std::vector<ParameterTable> tables_;
  int rank_;
  Traffic traffic_;

  WorkerClock clock_ = 0;
  WorkerClock flushed_ = 0;
  bool fresh_ = false;
  WorkerClock staleness_seen_ = 0;
  std::vector<WorkerClock> server_clocks_;
  std::vector<TickTally> unsent_tallies_;

  WorkerClock pushed_ = 0;
  std::vector<WorkerClock> worker_clocks_;
  std::vector<std::deque<TickTally>> tallies_;
  std::deque<TickTally> totals_;

  double serve_at_ = 0;
  double ticked_at_;
  double clock_seconds_ = 0;  // a running mean
  double slice_at_ = 0;
  int slices_left_ = 0;
};

}  // namespace perfcast::workloads::paramserver
