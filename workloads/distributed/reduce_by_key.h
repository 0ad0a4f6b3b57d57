// MapReduce in general: an element emits any keys with any values. Where the keys are the same in every run,
// map_reduce.h is much faster.
#pragma once

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <vector>

#include "workloads/distributed/exchange.h"
#include "workloads/distributed/stream.h"
#include "workloads/distributed/vector.h"
#include "workloads/program/random.h"

namespace perfcast::workloads {

template <typename Value>
struct Pair {
  uint64_t key;
  Value value;
};

// Collective. Calls map(element, emit) on each element of a vector or row of a matrix; `map` calls
// emit(key, value) any number of times. The result has each key once, with its values folded by `fold`, which
// is associative and commutative: they come in no fixed order. A hash of the key picks its rank, and each
// rank's keys ascend. Once `chunk_size` keys have been combined they leave, while the mapping goes on.
template <typename Value, typename Input, typename Map, typename Fold>
Vector<Pair<Value>> reduce_by_key(const Input& in, Map map, Fold fold, size_t chunk_size = 16384) {
  static_assert(std::is_trivially_copyable_v<Value>);
  using Table = std::unordered_map<uint64_t, Value>;
  const auto add = [&](Table& table, uint64_t key, const Value& value) {
    const auto [place, is_new] = table.try_emplace(key, value);
    if (!is_new) place->second = fold(place->second, value);
  };
  Table reduced;
  Stream stream([&](std::span<const std::byte> bytes) {
    std::vector<Pair<Value>> pairs(bytes.size() / sizeof(Pair<Value>));
    std::memcpy(pairs.data(), bytes.data(), bytes.size());
    for (const auto& [key, value] : pairs) add(reduced, key, value);
  });
  Table combined;
  const auto shuffle = [&] {
    ByRank<Pair<Value>> outgoing(rank_count());
    for (const auto& [key, value] : combined) outgoing[mix(key) % outgoing.size()].push_back({key, value});
    combined.clear();
    for (size_t rank = 0; rank < outgoing.size(); ++rank) {
      if (!outgoing[rank].empty())
        stream.send(static_cast<int>(rank), std::as_bytes(std::span(outgoing[rank])));
    }
    stream.poll();
  };
  const auto emit = [&](uint64_t key, const Value& value) {
    add(combined, key, value);
    if (combined.size() >= chunk_size) shuffle();
  };
  for (size_t i = 0; i < in.local().size(); ++i) map(in.local()[i], emit);
  shuffle();
  stream.finish();

  std::vector<Pair<Value>> pairs;
  pairs.reserve(reduced.size());
  for (const auto& [key, value] : reduced) pairs.push_back({key, value});
  std::ranges::sort(pairs, {}, &Pair<Value>::key);
  return Vector(std::move(pairs));
}

}  // namespace perfcast::workloads
