// A vector spread over the ranks, with element-wise operations and reductions.
// Vectors that meet in one operation have the same partition. Reductions are collective.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "workloads/distributed/partition.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {

template <typename T>
class Vector {
 public:
  explicit Vector(const IndexPartition& partition, const T& value = {})
      : partition_(partition), local_(partition.local_size(), value) {}
  // Collective: the ranks' parts, one after another.
  explicit Vector(std::vector<T> local)
      : partition_(IndexPartition::of_local_size(local.size())), local_(std::move(local)) {}

  const IndexPartition& partition() const { return partition_; }
  std::span<T> local() { return local_; }
  std::span<const T> local() const { return local_; }

 private:
  IndexPartition partition_;
  std::vector<T> local_;
};

// out[i] = function(in[i]...). `out` may be one of the inputs.
template <typename T, typename Function, typename... Inputs>
void transform(Vector<T>& out, Function function, const Inputs&... in) {
  const std::span<T> elements = out.local();
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = function(in.local()[i]...);
}

// The sum of function(first[i], rest[i]...), a double or a uint64_t.
template <typename Function, typename First, typename... Rest>
auto sum(Function function, const First& first, const Rest&... rest) {
  std::decay_t<decltype(function(first.local()[0], rest.local()[0]...))> total = 0;
  const size_t size = first.local().size();
  for (size_t i = 0; i < size; ++i) total += function(first.local()[i], rest.local()[i]...);
  return sum_over_ranks(total);
}

// function(first[i], rest[i]...) folded by `fold`, which is associative and has that identity. Every rank
// gets the same bits.
template <typename T, typename Fold, typename Function, typename First, typename... Rest>
T reduce(T identity, Fold fold, Function function, const First& first, const Rest&... rest) {
  T own = identity;
  for (size_t i = 0; i < first.local().size(); ++i)
    own = fold(own, function(first.local()[i], rest.local()[i]...));
  for (const T& part : gather_all(std::vector<T>{own})) identity = fold(identity, part);
  return identity;
}

// The `count` least values of function(first[i], rest[i]...) by their operator<, in order.
template <typename Function, typename First, typename... Rest>
auto least(size_t count, Function function, const First& first, const Rest&... rest) {
  std::vector<std::decay_t<decltype(function(first.local()[0], rest.local()[0]...))>> kept;
  for (size_t i = 0; i < first.local().size(); ++i) {
    const auto value = function(first.local()[i], rest.local()[i]...);
    if (kept.size() == count && (count == 0 || !(value < kept.back()))) continue;
    kept.insert(std::upper_bound(kept.begin(), kept.end(), value), value);
    if (kept.size() > count) kept.pop_back();
  }
  kept = gather_all(kept);
  std::sort(kept.begin(), kept.end());
  kept.resize(std::min(count, kept.size()));
  return kept;
}

}  // namespace perfcast::workloads
