#include "workloads/cgc_svm/solver/factor.h"

namespace perfcast::workloads::svm {

LowRankFactor::LowRankFactor(Hardware& hardware, const FactorShape& shape)
    : hardware_(hardware), shape_(shape) {
  const PipelineSettings& pipeline = hardware.pipeline;
  std::vector<size_t> capacities;
  capacities.reserve(hardware.gpus.size());
  for (const auto& gpu : hardware.gpus) capacities.push_back(gpu->capacity());
  std::vector<LanePlan> plans;
  hardware.ranks.together([&] { plans = plan_lanes(shape, pipeline, capacities); });
  scales_ = hardware.host().allocate_on_host(sizeof(double) * shape.rows);
  values_ = hardware.host().allocate_on_host(sizeof(double) * shape.rows);
  const auto on_gpu =
      pipeline.placement == Placement::zero_copy ? Lane::Access::zero_copy : Lane::Access::staged;
  lanes_.resize(plans.size());
  hardware.team.run([&](int i) {
    if (plans[i].rows == 0) return;
    const bool is_cpu = i < pipeline.threads;
    Device& device = is_cpu ? *hardware.cpu : *hardware.gpus[(i - pipeline.threads) / pipeline.streams];
    lanes_[i] = std::make_unique<Lane>(device, *hardware.streams[i], is_cpu ? Lane::Access::cpu : on_gpu,
                                       plans[i], shape);
  });
}

size_t LowRankFactor::rows_on_gpus() const {
  size_t count = 0;
  for (size_t i = hardware_.pipeline.threads; i < lanes_.size(); ++i) {
    if (!lanes_[i]) continue;
    for (const Tile& tile : lanes_[i]->tiles()) count += tile.resident ? tile.rows : 0;
  }
  return count;
}

void LowRankFactor::on_lanes(const std::function<void(Lane&)>& pass) {
  hardware_.team.run([&](int i) {
    if (!lanes_[i]) return;
    pass(*lanes_[i]);
    lanes_[i]->finish();
  });
}

void LowRankFactor::start(const SampleRows& rows, std::span<const int32_t> slots, int columns) {
  on_lanes([&](Lane& lane) {
    const int32_t* sent = lane.send_panel(slots);
    for (const Tile& tile : lane.tiles()) {
      lane.stream.spread(rows.from(tile.first_row), sent, lane.edit(tile, 0).slice(0, columns));
      lane.write_back(tile, 0, columns);
    }
  });
  columns_ = columns;
}

void LowRankFactor::extend(const SampleRows& rows, const Panel& panel, std::span<const double> lower) {
  on_lanes([&](Lane& lane) {
    const PanelView sent{panel.kernel, lane.send_panel<int32_t>(panel.slots),
                         lane.send_panel<double>(panel.table), lane.send_panel<double>(panel.squares)};
    const double* sent_lower = lane.send_panel(lower);
    for (const Tile& tile : lane.tiles()) {
      const DenseBlock block = lane.edit(tile, columns_);
      const DenseBlock fresh = block.slice(columns_, panel.size());
      lane.stream.kernel_columns(rows.from(tile.first_row), sent, fresh);
      lane.stream.scale_rows(fresh, block.column(0), fresh.data);  // by the labels
      lane.stream.eliminate(block.slice(1, columns_ - 1), sent_lower, fresh);
      lane.stream.row_squares(fresh, lane.rows_out(tile, values()));
      lane.fetch_rows(tile, values());
      lane.write_back(tile, columns_, panel.size());
    }
  });
  columns_ += panel.size();
}

void LowRankFactor::multiply(std::span<const double> x) {
  on_lanes([&](Lane& lane) {
    const double* sent = lane.send_columns(x);
    for (const Tile& tile : lane.tiles()) {
      lane.stream.multiply(lane.read(tile, columns_), sent, lane.rows_out(tile, values()));
      lane.fetch_rows(tile, values());
    }
  });
}

std::vector<double> LowRankFactor::multiply_transposed() {
  on_lanes([&](Lane& lane) {
    for (const Tile& tile : lane.tiles()) {
      const double* sent = lane.send_rows(tile, values());
      lane.stream.multiply_transposed(lane.read(tile, columns_), sent, !lane.is_first(tile), lane.sums());
    }
    lane.fetch_sums(columns_);
  });
  std::vector<double> product(columns_);
  for (const auto& lane : lanes_) {
    for (int j = 0; lane && j < columns_; ++j) product[j] += lane->fetched_sums()[j];
  }
  hardware_.ranks.sum(product);
  return product;
}

std::vector<double> LowRankFactor::syrk() {
  const size_t width = columns_ + 1;
  on_lanes([&](Lane& lane) {
    for (const Tile& tile : lane.tiles()) {
      // The short copies go first: after the block, they would queue behind another stream's block.
      const DenseBlock scaled = lane.scratch(tile, columns_ + 1);
      const double* sent = lane.send_rows(tile, scales());
      lane.stream.copy(scaled.column(columns_), values() + tile.first_row, sizeof(double) * tile.rows);
      lane.stream.scale_rows(lane.read(tile, columns_), sent, scaled.data);
      lane.stream.syrk(scaled, !lane.is_first(tile), lane.sums());
    }
    lane.fetch_sums(width * width);
  });
  std::vector<double> packed(width * (width + 1) / 2);
  hardware_.for_each(width, [&](size_t turn) {
    const size_t j = turn % 2 == 0 ? turn / 2 : width - 1 - turn / 2;  // long and short columns alternate
    double* column = &packed[j * width - j * (j + 1) / 2];
    for (const auto& lane : lanes_) {
      if (!lane) continue;
      const double* part = lane->fetched_sums() + j * width;
      for (size_t i = j; i < width; ++i) column[i] += part[i];
    }
  });
  hardware_.ranks.sum(packed);
  return packed;
}

}  // namespace perfcast::workloads::svm
