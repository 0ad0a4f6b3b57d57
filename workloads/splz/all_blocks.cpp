#include "workloads/splz/all_blocks.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>
#include <utility>

#include "workloads/distributed/exchange.h"

namespace perfcast::workloads::splz {
namespace {

// For each thread in a round: enough for regions of unequal size to even out.
constexpr size_t regions_per_thread = 8;

// The regions from `first` up to `end`, largest first, each to the rank with the fewest vertices so far.
ByRank<size_t> deal(const std::vector<Region>& regions, size_t first, size_t end,
                    const std::vector<size_t>& threads) {
  std::vector<size_t> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  std::ranges::sort(numbers, std::greater(),
                    [&](size_t number) { return std::pair(regions[number].size(), number); });
  ByRank<size_t> hands(threads.size());
  std::vector<double> loads(threads.size());
  for (const size_t number : numbers) {
    const size_t rank = std::ranges::min_element(loads) - loads.begin();
    hands[rank].push_back(number);
    loads[rank] += static_cast<double>(regions[number].size()) / static_cast<double>(threads[rank]);
  }
  return hands;
}

void for_each_on_threads(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < std::min(threads, count); ++thread)
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

// On rank 0, the blocks of the regions from `first` on.
std::vector<RegionBlock> collect(std::vector<RegionBlock> own, const ByRank<size_t>& hands, size_t first,
                                 size_t count) {
  std::vector<RegionBlock> blocks(count);
  own.resize(std::ranges::max_element(hands, {}, &std::vector<size_t>::size)->size());
  for (size_t i = 0; i < own.size(); ++i) {
    ByRank<uint8_t> bytes = to_rank_0(std::move(own[i].bytes));
    ByRank<uint64_t> offsets = to_rank_0(std::move(own[i].offsets));
    for (size_t rank = 0; rank < hands.size(); ++rank) {
      if (i < hands[rank].size())
        blocks[hands[rank][i] - first] = {std::move(bytes[rank]), std::move(offsets[rank])};
    }
  }
  return blocks;
}

}  // namespace

void make_all_blocks(const JunctionNetwork& network, const std::vector<Region>& regions,
                     size_t dictionary_distance, size_t threads,
                     const std::function<void(const Region&, const RegionBlock&)>& take) {
  const std::vector<size_t> all_threads = gather_all(std::vector{threads});
  const size_t per_round = regions_per_thread * std::reduce(all_threads.begin(), all_threads.end());
  const size_t rounds = (regions.size() + per_round - 1) / per_round;
  for (size_t round = 0; round < rounds; ++round) {
    const size_t first = regions.size() * round / rounds;
    const size_t end = regions.size() * (round + 1) / rounds;
    const ByRank<size_t> hands = deal(regions, first, end, all_threads);
    const std::vector<size_t>& hand = hands[my_rank()];
    std::vector<RegionBlock> own(hand.size());
    for_each_on_threads(hand.size(), threads, [&](size_t i) {
      own[i] = make_block(network, regions[hand[i]], dictionary_distance);
    });
    const std::vector<RegionBlock> blocks = collect(std::move(own), hands, first, end - first);
    on_rank_0([&] {
      for (size_t i = 0; i < blocks.size(); ++i) take(regions[first + i], blocks[i]);
    });
  }
}

}  // namespace perfcast::workloads::splz
