#include "workloads/distributed/numbering.h"

#include <algorithm>
#include <utility>

#include "workloads/distributed/exchange.h"

namespace perfcast::workloads {
namespace {

// Each rank's share of the ids then comes within a few percent of even.
constexpr size_t samples_per_rank = 256;

void sort_distinct(std::vector<uint64_t>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  ids.shrink_to_fit();
}

size_t position(const std::vector<uint64_t>& sorted, uint64_t id) {
  return std::lower_bound(sorted.begin(), sorted.end(), id) - sorted.begin();
}

// Sample sort: rank r takes the ids above splitter r - 1, up to splitter r.
std::vector<uint64_t> choose_splitters(const std::vector<uint64_t>& sorted) {
  std::vector<uint64_t> samples(std::min(samples_per_rank, sorted.size()));
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = sorted[i * sorted.size() / samples.size()];
  samples = gather_all(samples);
  std::sort(samples.begin(), samples.end());
  const size_t ranks = rank_count();
  std::vector<uint64_t> splitters;
  for (size_t rank = 1; rank < ranks && !samples.empty(); ++rank) {
    splitters.push_back(samples[rank * samples.size() / ranks]);
  }
  return splitters;
}

}  // namespace

Numbering number_ids(const std::vector<uint64_t>& ids) {
  std::vector<uint64_t> seen = ids;
  sort_distinct(seen);
  const std::vector<uint64_t> splitters = choose_splitters(seen);
  ByRank<uint64_t> questions(rank_count());
  for (const uint64_t id : seen) questions[position(splitters, id)].push_back(id);
  questions = exchange(std::move(questions));

  std::vector<uint64_t> owned = joined(questions);
  sort_distinct(owned);
  Numbering numbering{Vector(owned), std::vector<Index>(ids.size())};
  const Index first = numbering.ids.partition().local_first();
  ByRank<Index> answers(questions.size());
  for (size_t rank = 0; rank < questions.size(); ++rank) {
    for (const uint64_t id : questions[rank]) answers[rank].push_back(first + position(owned, id));
  }
  // The owners hold ascending runs of ids, so their answers join in the order of `seen`.
  const std::vector<Index> index_of_seen = joined(exchange(std::move(answers)));
  for (size_t i = 0; i < ids.size(); ++i) numbering.indices[i] = index_of_seen[position(seen, ids[i])];
  return numbering;
}

}  // namespace perfcast::workloads
