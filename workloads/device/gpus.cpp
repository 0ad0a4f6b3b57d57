#include "workloads/device/gpus.h"

#include <algorithm>
#include <string_view>

#include "base/error.h"
#ifdef PERFCAST_WITH_CUDA
#include "workloads/device/cuda_handles.h"
#endif

namespace perfcast::workloads {

#ifdef PERFCAST_WITH_CUDA
std::vector<Gpu> visible_gpus() {
  const char* fix = "run on a node with an NVIDIA GPU, or use --device cpu";
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw base::Error("no GPU: NVIDIA's driver is not installed", fix);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw base::Error(std::string("no GPU: ") + cudaGetErrorString(status), fix);
  if (count == 0) throw base::Error("no GPU: the driver lists none", fix);
  std::vector<Gpu> gpus;
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp facts{};
    check_cuda(cudaGetDeviceProperties(&facts, id), "cudaGetDeviceProperties");
    const uint64_t identity = std::hash<std::string_view>()({facts.uuid.bytes, sizeof facts.uuid.bytes}) | 1;
    gpus.push_back({id, facts.name, facts.totalGlobalMem, facts.multiProcessorCount, identity});
  }
  return gpus;
}
#else
std::vector<Gpu> visible_gpus() {
  throw base::Error("this program was not built with CUDA",
                    "use --device cpu, or build where nvcc is, with -DPERFCAST_WITH_CUDA=ON");
}
#endif

std::vector<Gpu> gpus_of_rank(const std::vector<Gpu>& visible, RankPlace on_node, int wanted) {
  const auto present = static_cast<int>(visible.size());
  if (wanted > present) {
    throw base::BadInput(
        "a rank wants " + std::to_string(wanted) + " GPUs and its node shows " + std::to_string(present),
        "lower --devices, or look at CUDA_VISIBLE_DEVICES");
  }
  const int each = wanted > 0 ? wanted : std::max(1, present / on_node.count);
  std::vector<Gpu> mine;
  for (int turn = each * on_node.rank; turn < each * (on_node.rank + 1); ++turn)
    mine.push_back(visible[turn % present]);
  return mine;
}

void count_sharers(const Ranks& ranks, std::vector<Gpu>& mine) {
  auto most = static_cast<double>(mine.size());
  ranks.max({&most, 1});
  const auto each = static_cast<size_t>(most);
  std::vector<uint64_t> identities(each * ranks.in_job().count);
  for (size_t i = 0; i < mine.size(); ++i) identities[each * ranks.in_job().rank + i] = mine[i].identity;
  ranks.sum(identities);
  for (Gpu& gpu : mine) gpu.sharers = static_cast<int>(std::ranges::count(identities, gpu.identity));
}

std::vector<Gpu> choose_gpus(const Ranks& ranks, int wanted) {
  std::vector<Gpu> mine;
  ranks.together([&] { mine = gpus_of_rank(visible_gpus(), ranks.on_node(), wanted); });
  count_sharers(ranks, mine);
  return mine;
}

}  // namespace perfcast::workloads
