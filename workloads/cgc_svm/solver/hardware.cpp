#include "workloads/cgc_svm/solver/hardware.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace perfcast::workloads::svm {

Devices open_gpus(const Ranks& ranks, int wanted) {
  [[maybe_unused]] const std::vector<Gpu> chosen = choose_gpus(ranks, wanted);
  Devices devices;
#ifdef PERFCAST_WITH_CUDA
  // Ranks that share a GPU all read its free memory here, before any of them goes on to allocate.
  ranks.together([&] {
    for (const Gpu& gpu : chosen) devices.push_back(open_gpu(gpu));
  });
#endif
  return devices;
}

Hardware::Hardware(const Ranks& job, const PipelineSettings& settings, Devices devices)
    : ranks(job),
      pipeline(settings),
      cpu(open_cpu()),
      gpus(std::move(devices)),
      team(settings.threads + settings.streams * static_cast<int>(gpus.size())) {
  for (int i = 0; i < pipeline.threads; ++i) streams.push_back(cpu->open_stream());
  for (const auto& gpu : gpus) {
    for (int i = 0; i < pipeline.streams; ++i) streams.push_back(gpu->open_stream());
  }
}

void Hardware::share_out(size_t items, const std::function<void(size_t, size_t, int)>& step) {
  const int threads = pipeline.threads;
  if (threads == 1) return step(0, items, 0);
  team.run([&](int member) {
    if (member < threads) step(items * member / threads, items * (member + 1) / threads, member);
  });
}

void Hardware::spread_from_leader(std::span<double> numbers) const {
  if (!leads()) std::ranges::fill(numbers, 0.0);
  ranks.sum(numbers);
}

std::vector<uint64_t> Hardware::gather(const std::vector<uint64_t>& words) const {
  const RankPlace place = ranks.in_job();
  std::vector<uint64_t> starts(place.count + 1);
  starts[place.rank + 1] = words.size();
  ranks.sum(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint64_t> all(starts.back());
  std::ranges::copy(words, all.data() + starts[place.rank]);
  ranks.sum(all);
  return all;
}

}  // namespace perfcast::workloads::svm
