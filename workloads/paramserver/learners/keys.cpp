#include "workloads/paramserver/learners/keys.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "workloads/distributed/numbering.h"
#include "workloads/paramserver/server/server.h"

namespace perfcast::workloads::paramserver {
namespace {

// Rows go by their ids' lowest byte first. Files often number by frequency, and one server would otherwise
// get all the busy rows. It is its own inverse.
uint64_t scatter(uint64_t id) { return __builtin_bswap64(id); }

}  // namespace

Distinct find_distinct(const std::vector<uint64_t>& ids) {
  Distinct distinct;
  distinct.places.reserve(ids.size());
  std::unordered_map<uint64_t, Index> place_of;
  for (const uint64_t id : ids) {
    const auto [entry, is_new] = place_of.try_emplace(id, distinct.ids.size());
    if (is_new) distinct.ids.push_back(id);
    distinct.places.push_back(entry->second);
  }
  return distinct;
}

Keys::Keys(const std::vector<uint64_t>& ids, std::vector<Index>& slots) : row_keys_(IndexPartition::even(0)) {
  Distinct distinct = find_distinct(ids);
  std::vector<std::pair<uint64_t, Index>> order;
  order.reserve(distinct.ids.size());
  for (const uint64_t id : distinct.ids) order.emplace_back(scatter(id), order.size());
  std::sort(order.begin(), order.end());

  std::vector<uint64_t> keys;
  std::vector<Index> slot_of_place(order.size());
  for (const auto& [key, place] : order) {
    slot_of_place[place] = keys.size();
    keys.push_back(key);
    id_of_slot_.push_back(scatter(key));
  }
  slots = std::move(distinct.places);
  for (Index& slot : slots) slot = slot_of_place[slot];

  Numbering numbering = number_ids(keys);
  row_keys_ = std::move(numbering.ids);
  used_ = std::move(numbering.indices);
}

TableShape Keys::shape(std::string name, size_t width) const {
  return {std::move(name), row_keys_.partition(), width, used_};
}

std::vector<uint64_t> Keys::shard_ids() const {
  std::vector<uint64_t> ids(row_keys_.local().size());
  std::ranges::transform(row_keys_.local(), ids.begin(), scatter);
  return ids;
}

std::vector<double> Keys::sum_by_row(const std::vector<double>& numbers, size_t width) const {
  ParameterServer server({shape("sums", width)}, {}, 0);
  for (Index slot = 0; slot < slot_count(); ++slot) server.add(0, slot, {&numbers[slot * width], width});
  server.settle();
  server.tables()[0].spread();  // the copies agree only up to rounding, and thresholds are taken on these
  std::vector<double> sums;
  sums.reserve(numbers.size());
  for (Index slot = 0; slot < slot_count(); ++slot) {
    for (const double sum : server.get(0, slot)) sums.push_back(sum);
  }
  return sums;
}

std::vector<double> Keys::look_up(ParameterTable& table, const std::vector<uint64_t>& ids) const {
  const std::span<const uint64_t> own = row_keys_.local();
  struct Shard {
    uint64_t last_key;
    uint64_t rank;
  };
  std::vector<Shard> shards;
  if (!own.empty()) shards.push_back({own.back(), static_cast<uint64_t>(my_rank())});
  shards = gather_all(shards);
  const auto owner = [&](uint64_t id) -> size_t {
    const auto shard = std::ranges::lower_bound(shards, scatter(id), {}, &Shard::last_key);
    return shard == shards.end() ? 0 : shard->rank;
  };
  ByRank<uint64_t> questions(rank_count());
  for (const uint64_t id : ids) questions[owner(id)].push_back(scatter(id));
  questions = exchange(std::move(questions));

  const size_t width = table.width();
  ByRank<double> answers(questions.size());
  for (size_t rank = 0; rank < questions.size(); ++rank) {
    answers[rank].resize(questions[rank].size() * width);
    for (size_t i = 0; i < questions[rank].size(); ++i) {
      const auto found = std::ranges::lower_bound(own, questions[rank][i]);
      if (found == own.end() || *found != questions[rank][i]) continue;
      std::copy_n(&table.shard()[(found - own.begin()) * width], width, &answers[rank][i * width]);
    }
  }
  answers = exchange(std::move(answers));

  std::vector<double> rows(ids.size() * width);
  std::vector<size_t> taken(answers.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const size_t rank = owner(ids[i]);
    std::copy_n(&answers[rank][taken[rank]++ * width], width, &rows[i * width]);
  }
  return rows;
}

}  // namespace perfcast::workloads::paramserver
