// Counting on threads, each of which takes a tile through all queries while its planes are in the cache.
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "workloads/bsp_density/device.h"
#include "workloads/bsp_density/points.h"

namespace perfcast::workloads::bsp {
namespace {

using Lanes [[gnu::vector_size(32)]] = uint64_t;
// Half a plane stays in eight of AVX2's sixteen registers while the conditions pass.
constexpr size_t strip_vectors = 8;
constexpr size_t strip_words = strip_vectors * sizeof(Lanes) / sizeof(uint64_t);
using Strip = std::array<uint64_t, strip_words>;

// A thread takes about this many pairs of tile and query at a time, which is some 10 microseconds of work.
constexpr size_t pairs_per_run = 64;

// So many halvings leave one point in two strips, so from then on it pays to look whether any is left.
constexpr size_t conditions_before_a_look = 12;
constexpr size_t conditions_between_looks = 3;

// False if no point of the strip meets the conditions.
[[gnu::always_inline]] inline bool select_members(const Plane* tile, size_t first_word,
                                                  std::span<const uint32_t> conditions, Strip& members) {
  Lanes kept[strip_vectors];
#pragma GCC unroll 8
  for (Lanes& lanes : kept) lanes = ~Lanes{};
  for (size_t done = 0, look = conditions_before_a_look; done < conditions.size();
       look += conditions_between_looks) {
    for (; done < std::min(look, conditions.size()); ++done) {
      const uint64_t* words = tile[conditions[done] / 2].words + first_word;
      const uint64_t flip = uint64_t{conditions[done] % 2} - 1;
#pragma GCC unroll 8
      for (size_t i = 0; i < strip_vectors; ++i) {
        Lanes bits;
        std::memcpy(&bits, words + 4 * i, sizeof bits);
        kept[i] &= bits ^ flip;
      }
    }
    const Lanes any = kept[0] | kept[1] | kept[2] | kept[3] | kept[4] | kept[5] | kept[6] | kept[7];
    if ((any[0] | any[1] | any[2] | any[3]) == 0) return false;
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < strip_vectors; ++i) {
    const Lanes lanes = kept[i];
    std::memcpy(&members[4 * i], &lanes, sizeof lanes);
  }
  return true;
}

[[gnu::always_inline]] inline void tally_members(const Plane* tile, size_t first_word, const Strip& members,
                                                 uint32_t split, std::span<const uint32_t> planes,
                                                 uint32_t* counts) {
  // Most boxes hold few of the points, so most words are empty; a branch on each would be mispredicted.
  uint32_t filled = 0;
#pragma GCC unroll 32
  for (size_t word = 0; word < strip_words; ++word) filled |= uint32_t{members[word] != 0} << word;
  for (; filled != 0; filled &= filled - 1) {
    const size_t word = std::countr_zero(filled);
    const uint64_t upper = members[word] & tile[split].words[first_word + word];
    const uint64_t lower = members[word] ^ upper;
    for (size_t i = 0; i < planes.size(); ++i) {
      const uint64_t bits = tile[planes[i]].words[first_word + word];
      counts[2 * i] += std::popcount(lower & bits);
      counts[2 * i + 1] += std::popcount(upper & bits);
    }
  }
}

[[gnu::always_inline]] inline void scan_tiles(Tiles tiles, const Batch& batch, uint32_t* counts) {
  for (size_t tile = 0; tile < tiles.count; ++tile) {
    for (const Query& query : batch.queries) {
      const std::span terms(&batch.terms[query.first_term], query.conditions + query.tallies);
      for (size_t word = 0; word < plane_words; word += strip_words) {
        Strip members;
        if (!select_members(tiles[tile], word, terms.first(query.conditions), members)) continue;
        tally_members(tiles[tile], word, members, query.split, terms.last(query.tallies),
                      counts + query.first_count);
      }
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,popcnt")]] void scan_tiles_avx2(Tiles tiles, const Batch& batch, uint32_t* counts) {
  scan_tiles(tiles, batch, counts);
}
#endif

void count_tiles(Tiles tiles, const Batch& batch, uint32_t* counts) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return scan_tiles_avx2(tiles, batch, counts);
#endif
  scan_tiles(tiles, batch, counts);
}

class CpuCountingDevice final : public CountingDevice {
 public:
  CpuCountingDevice(Team& team, size_t memory_bytes) : team_(team), memory_bytes_(memory_bytes) {}

  size_t memory_bytes() const override { return memory_bytes_; }

  void load(Tiles tiles) override {
    if (tiles.count > 0 && tiles.count * tiles.tile_bytes() + max_batch_bytes > memory_bytes_)
      throw std::logic_error("a device was given more points than its memory holds");
    tiles_ = tiles;
  }

  void start(const Batch& batch) override {
    if (batch.bytes() > max_batch_bytes) throw std::logic_error("a batch is larger than its buffer");
    batch_ = &batch;
  }

  void finish(std::span<uint64_t> sums) override {
    constexpr size_t gap = 32;  // 128 bytes keep two threads' counts off one cache line and its neighbour
    const size_t stride = sums.size() + gap;
    counts_.assign(stride * team_.size(), 0);
    team_.deal(tiles_.count, 1 + pairs_per_run / batch_->queries.size(), [&](ItemRange run, int member) {
      count_tiles(tiles_.part(run.first, run.size()), *batch_, &counts_[stride * member]);
    });
    for (int member = 0; member < team_.size(); ++member) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += counts_[stride * member + i];
    }
  }

 private:
  Team& team_;
  size_t memory_bytes_;
  Tiles tiles_;
  const Batch* batch_ = nullptr;
  std::vector<uint32_t> counts_;  // of each thread
};

}  // namespace

std::unique_ptr<CountingDevice> make_cpu_device(Team& team, size_t memory_bytes) {
  return std::make_unique<CpuCountingDevice>(team, memory_bytes);
}

}  // namespace perfcast::workloads::bsp
