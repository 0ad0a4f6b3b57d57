#include "workloads/paramserver/server/server.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

// The clock of a worker that has come to settle: it holds nobody up.
constexpr WorkerClock resting = std::numeric_limits<WorkerClock>::max();

// Looking for messages takes about a microsecond, so this costs a computing worker 1%.
constexpr double serve_interval_seconds = 100e-6;
// A waiting rank polls for about as long as falling asleep and waking would take, and then naps for a share
// of the time since it last had news: that bounds both the delay that it adds and the CPU that it burns.
constexpr double spin_seconds = 50e-6;
constexpr double nap_share = 0.125;
constexpr double max_nap_seconds = 500e-6;

// More slices follow the priorities more closely, but each sorts the waiting rows.
constexpr int slices_per_clock = 16;
constexpr double newest_clock_weight = 0.25;

void nap(double idle_seconds, double longest) {
  if (idle_seconds < spin_seconds) return;
  const double seconds = std::min({idle_seconds * nap_share, max_nap_seconds, longest});
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

WorkerClock highest_clock(WorkerClock own) {
  WorkerClock highest = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&own, &highest, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD, &request);
  const double start = seconds_now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
    nap(seconds_now() - start, max_nap_seconds);
  }
  return highest;
}

}  // namespace

ParameterServer::ParameterServer(const std::vector<TableShape>& shapes, const ServerPolicy& policy,
                                 uint64_t seed)
    : policy_(policy),
      random_(seed, my_rank()),
      link_(policy.bytes_per_second),
      tables_(shapes.begin(), shapes.end()),
      rank_(my_rank()),
      server_clocks_(rank_count()),
      worker_clocks_(rank_count()),
      tallies_(rank_count()),
      ticked_at_(seconds_now()) {}

void ParameterServer::clock(const TickTally& tally) {
  const double now = seconds_now();
  clock_seconds_ += (clock_ == 0 ? 1 : newest_clock_weight) * (now - ticked_at_ - clock_seconds_);
  ticked_at_ = now;
  ++clock_;
  fresh_ = false;
  unsent_tallies_.push_back(tally);
  serve(true);
}

WorkerClock ParameterServer::await_fresh() {
  if (fresh_) return staleness_seen_;
  const auto staleness = [&] { return clock_ - std::ranges::min(server_clocks_); };
  wait_until([&] { return policy_.staleness == unbounded || staleness() <= policy_.staleness; });
  fresh_ = true;
  return staleness_seen_ = staleness();
}

std::optional<TickTally> ParameterServer::take_total() {
  if (totals_.empty()) return std::nullopt;
  const TickTally total = totals_.front();
  totals_.pop_front();
  return total;
}

void ParameterServer::pause(double seconds) {
  const double end = seconds_now() + seconds;
  const double waited = traffic_.waiting_seconds;
  wait_until([&] { return seconds_now() >= end; }, end);
  traffic_.waiting_seconds = waited;  // it stands for computation
}

void ParameterServer::settle() {
  const WorkerClock reached = std::exchange(clock_, resting);
  for (ParameterTable& table : tables_) table.queue_private_rows();
  wait_until([&] { return std::ranges::min(server_clocks_) == resting && link_.drained(); });
  // Also a barrier: nobody sends for the next clock while another rank still serves this one.
  const double start = seconds_now();
  clock_ = flushed_ = pushed_ = highest_clock(reached);
  ticked_at_ = seconds_now();
  traffic_.waiting_seconds += ticked_at_ - start;
  std::ranges::fill(server_clocks_, clock_);
  std::ranges::fill(worker_clocks_, clock_);
  for (std::deque<TickTally>& unmatched : tallies_) unmatched.clear();
  fresh_ = false;
}

void ParameterServer::wait_until(const std::function<bool()>& done, double wake_at) {
  if (done()) return;
  const double start = seconds_now();
  const double communicated = traffic_.communication_seconds;
  for (double news_at = start; !done();) {
    if (serve(false)) {
      news_at = seconds_now();
    } else if (!done()) {
      const double now = seconds_now();
      const double latest = wake_at > 0 ? wake_at : now + max_nap_seconds;
      nap(now - news_at, std::min(latest, link_.next_due().value_or(latest)) - now);
    }
  }
  traffic_.waiting_seconds += seconds_now() - start - (traffic_.communication_seconds - communicated);
}

// Whether there was anything to do. Fruitless looking counts as communication only if it delays computation.
bool ParameterServer::serve(bool computing) {
  const double start = seconds_now();
  double row_seconds = 0;
  const auto on_rows = [&](auto step) {
    const double before = seconds_now();
    step();
    row_seconds += seconds_now() - before;
  };
  bool busy = false;
  for (bool more = true; more;) {
    link_.advance();
    on_rows([&] { more = send_what_is_due(); });
    if (!more && server_clocks_.size() > 1) {
      if (const std::optional<Parcel> parcel = link_.receive()) {
        on_rows([&] { deliver(parcel->rank, parcel->message); });
        more = true;
      }
    }
    busy = busy || more;
  }
  if ((policy_.continuous || policy_.time_shared) && start >= slice_at_ && link_.free()) {
    const double rows_before = traffic_.updated_rows + traffic_.pushed_rows;
    on_rows([&] { send_slice(); });
    link_.advance();
    busy = busy || traffic_.updated_rows + traffic_.pushed_rows > rows_before;
  }
  const double end = seconds_now();
  serve_at_ = end + serve_interval_seconds;
  if (busy || computing) {
    traffic_.communication_seconds += end - start;
    traffic_.link_seconds += end - start - row_seconds;
  }
  return busy;
}

// What the bound depends on: the rest of the worker's deltas after a tick, and the rest of the server's once
// the slowest worker has ticked. Ticks that find the link busy leave as one.
bool ParameterServer::send_what_is_due() {
  if (!link_.free()) return false;
  const bool flush = flushed_ < clock_;
  if (flush) send({flushed_ = clock_, Kind::updates, static_cast<uint32_t>(unsent_tallies_.size())}, {});
  const WorkerClock slowest = std::ranges::min(worker_clocks_);
  if (slowest == pushed_) return flush;
  publish();
  send({pushed_ = slowest, Kind::pushes, 0}, {});
  slices_left_ = slices_per_clock;
  return true;
}

void ParameterServer::send_slice() {
  const double slice_seconds = std::max(clock_seconds_ / slices_per_clock, serve_interval_seconds);
  slice_at_ = seconds_now() + slice_seconds;
  if (policy_.time_shared) publish();
  slices_left_ = std::max(1, slices_left_ - 1);
  double update_bytes = 0;
  double push_bytes = 0;
  for (const ParameterTable& table : tables_) {
    if (policy_.continuous) update_bytes += table.update_bytes();
    if (policy_.time_shared) push_bytes += static_cast<double>(table.push_bytes()) / slices_left_;
  }
  if (update_bytes + push_bytes == 0) return;
  double share = 1;
  if (policy_.bytes_per_second > 0) {
    const double ranks = server_clocks_.size();
    const double leaving = (update_bytes + push_bytes) * (ranks - 1) / ranks;  // the rest stays on this rank
    share = std::min(1.0, policy_.bytes_per_second * slice_seconds / leaving);
  }
  if (update_bytes > 0) send({flushed_, Kind::updates, 0}, {share, policy_.priority});
  if (push_bytes > 0) send({pushed_, Kind::pushes, 0}, {share / slices_left_, policy_.priority});
}

void ParameterServer::publish() {
  for (ParameterTable& table : tables_) traffic_.published_rows += table.publish();
}

void ParameterServer::send(const Header& header, const OutboxSelection& selection) {
  Message head;
  append(head, header);
  for (size_t i = 0; i < header.tallies; ++i) append(head, unsent_tallies_[i]);
  if (header.tallies > 0) unsent_tallies_.clear();
  std::vector<Message> messages(server_clocks_.size(), head);
  for (ParameterTable& table : tables_) {
    if (header.kind == Kind::updates) {
      traffic_.updated_rows += table.pack_updates(selection, random_, messages);
    } else {
      traffic_.pushed_rows += table.pack_pushes(selection, random_, messages);
    }
  }
  // Each rank starts with its neighbour, so that under a budget they do not all serve one rank first.
  for (size_t step = 1; step < messages.size(); ++step) {
    const size_t rank = (rank_ + step) % messages.size();
    traffic_.bytes += messages[rank].size();
    link_.send(static_cast<int>(rank), std::move(messages[rank]));
  }
  deliver(rank_, messages[rank_]);
}

void ParameterServer::deliver(int sender, const Message& message) {
  MessageReader reader(message);
  const auto header = reader.read<Header>();
  if (header.kind == Kind::pushes) {
    for (ParameterTable& table : tables_) table.unpack_pushes(sender, reader);
    server_clocks_[sender] = header.clock;
    return;
  }
  for (size_t i = 0; i < header.tallies; ++i) tallies_[sender].push_back(reader.read<TickTally>());
  for (ParameterTable& table : tables_) table.unpack_updates(sender, reader);
  worker_clocks_[sender] = header.clock;
  sum_tallies();
}

void ParameterServer::sum_tallies() {
  while (std::ranges::none_of(tallies_, [](const std::deque<TickTally>& list) { return list.empty(); })) {
    TickTally& total = totals_.emplace_back();
    for (std::deque<TickTally>& list : tallies_) {
      for (size_t i = 0; i < total.size(); ++i) total[i] += list.front()[i];
      list.pop_front();
    }
  }
}

}  // namespace perfcast::workloads::paramserver
