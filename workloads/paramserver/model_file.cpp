#include "workloads/paramserver/model_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace perfcast::workloads::paramserver {
namespace {

constexpr size_t bytes_per_write = 1 << 20;

void write_part(OutputFile& file, const ModelPart& part) {
  std::vector<size_t> order(part.ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t row) { return part.ids[row]; });
  std::string text;
  for (const size_t row : order) {
    const size_t width = part.numbers.size() / order.size();
    text += fmt::format("{} {}", part.kind, part.ids[row]);
    for (size_t i = 0; i < width; ++i) text += fmt::format(" {}", part.numbers[row * width + i]);
    text += '\n';
    if (text.size() < bytes_per_write && row != order.back()) continue;
    file.append(text);
    text.clear();
  }
}

}  // namespace

void write_model(OutputFile* file, const std::string& comment, const std::vector<ModelPart>& parts) {
  on_rank_0([&] { file->append(fmt::format("# paramserver model, format 1: {}\n", comment)); });
  for (const ModelPart& part : parts) {
    const ModelPart whole{part.kind, joined(to_rank_0(part.ids)), joined(to_rank_0(part.numbers))};
    on_rank_0([&] { write_part(*file, whole); });
  }
  on_rank_0([&] { file->publish(); });
}

}  // namespace perfcast::workloads::paramserver
