#include "workloads/paramserver/server/table.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

constexpr Index end_of_table = std::numeric_limits<Index>::max();

bool all_zero(std::span<const double> row) {
  return std::ranges::all_of(row, [](double value) { return value == 0; });
}

}  // namespace

void ParameterTable::Channel::open(const ByRank<Index>& rows, size_t width) {
  for (size_t rank = 0; rank < rows.size(); ++rank) {
    ranks.insert(ranks.end(), rows[rank].size(), static_cast<int>(rank));
    firsts.push_back(static_cast<Index>(ranks.size()));
  }
  box = Outbox(ranks.size(), width);
}

size_t ParameterTable::Channel::pack(const std::vector<Index>& entries, std::vector<Message>& messages) {
  for (const Index entry : entries) {
    const std::span<double> delta = box.delta(entry);
    Message& message = messages[ranks[entry]];
    append<Index>(message, entry - firsts[ranks[entry]]);
    append_bytes(message, std::as_bytes(delta));
    std::ranges::fill(delta, 0);
  }
  for (Message& message : messages) append(message, end_of_table);
  return entries.size();
}

ParameterTable::ParameterTable(const TableShape& shape)
    : name_(shape.name),
      width_(shape.width),
      first_row_(shape.partition.local_first()),
      copy_(shape.used.size() * width_),
      shard_(shape.partition.local_size() * width_),
      unpublished_(shape.partition.local_size(), width_),
      first_use_(shape.partition.local_size() + size_t{1}) {
  ByRank<Index> rows(rank_count());
  for (const Index row : shape.used) rows[shape.partition.owner(row)].push_back(row);
  updates_.open(rows, width_);
  rows = exchange(std::move(rows));
  pushes_.open(rows, width_);
  for (const Index row : joined(rows)) row_of_use_.push_back(row - first_row_);
  own_part_.resize(row_of_use_.size() * width_);
  list_users();

  ByRank<char> shared(rank_count());
  for (size_t use = 0; use < row_of_use_.size(); ++use) {
    const Index row = row_of_use_[use];
    shared[pushes_.ranks[use]].push_back(first_use_[row + 1] - first_use_[row] > 1);
  }
  shared_ = joined(exchange(std::move(shared)));
}

void ParameterTable::list_users() {
  for (const Index row : row_of_use_) ++first_use_[row];
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(row_of_use_.size());
  for (size_t use = 0; use < uses_.size(); ++use) uses_[--first_use_[row_of_use_[use]]] = use;
}

void ParameterTable::spread() {
  ByRank<double> values(rank_count());
  for (size_t use = 0; use < row_of_use_.size(); ++use) {
    const auto row = shard_.begin() + row_of_use_[use] * width_;
    std::vector<double>& of_worker = values[pushes_.ranks[use]];
    of_worker.insert(of_worker.end(), row, row + width_);
  }
  auto next = copy_.begin();
  for (const std::vector<double>& of_server : exchange(std::move(values))) {
    next = std::copy(of_server.begin(), of_server.end(), next);
  }
}

void ParameterTable::queue_private_rows() {
  for (Index slot = 0; slot < shared_.size(); ++slot) {
    if (!shared_[slot] && !all_zero(updates_.box.delta(slot))) updates_.box.queue(slot);
  }
}

size_t ParameterTable::pack_updates(const OutboxSelection& selection, SeededRandom& random,
                                    std::vector<Message>& messages) {
  const auto value_of = [&](Index slot) { return get(slot); };
  return updates_.pack(updates_.box.take(selection, value_of, random), messages);
}

void ParameterTable::unpack_updates(int worker, MessageReader& reader) {
  for (auto place = reader.read<Index>(); place != end_of_table; place = reader.read<Index>()) {
    const size_t use = pushes_.firsts[worker] + place;
    const Index row = row_of_use_[use];
    const std::span<double> news = unpublished_.delta(row);
    for (size_t i = 0; i < width_; ++i) {
      const auto delta = reader.read<double>();
      shard_[row * width_ + i] += delta;
      own_part_[use * width_ + i] += delta;
      news[i] += delta;
    }
    unpublished_.queue(row);
  }
}

size_t ParameterTable::publish() {
  SeededRandom unused(0, 0);
  const std::vector<Index> rows = unpublished_.take({}, {}, unused);
  for (const Index row : rows) {
    const std::span<double> news = unpublished_.delta(row);
    for (Index i = first_use_[row]; i < first_use_[row + 1]; ++i) {
      const Index use = uses_[i];
      const std::span<double> own(&own_part_[use * width_], width_);
      if (!std::ranges::equal(own, news)) {
        const std::span<double> unsent = pushes_.box.delta(use);
        for (size_t column = 0; column < width_; ++column) unsent[column] += news[column] - own[column];
        pushes_.box.queue(use);
      }
      std::ranges::fill(own, 0);
    }
    std::ranges::fill(news, 0);
  }
  return rows.size();
}

size_t ParameterTable::pack_pushes(const OutboxSelection& selection, SeededRandom& random,
                                   std::vector<Message>& messages) {
  const auto value_of = [&](Index use) {
    return std::span<const double>(&shard_[row_of_use_[use] * width_], width_);
  };
  return pushes_.pack(pushes_.box.take(selection, value_of, random), messages);
}

void ParameterTable::unpack_pushes(int server, MessageReader& reader) {
  for (auto place = reader.read<Index>(); place != end_of_table; place = reader.read<Index>()) {
    const size_t slot = updates_.firsts[server] + place;
    for (size_t i = 0; i < width_; ++i) copy_[slot * width_ + i] += reader.read<double>();
  }
}

}  // namespace perfcast::workloads::paramserver
