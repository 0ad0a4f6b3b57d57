#include "workloads/cgc_svm/solver/rows.h"

#include <algorithm>

namespace perfcast::workloads::svm {

FeatureIndex::FeatureIndex(const std::vector<uint64_t>& occurrences) {
  if (occurrences.empty()) return;
  const uint64_t last = std::ranges::max(occurrences);
  if (last >= occurrences.size()) {
    ids_ = occurrences;
    std::ranges::sort(ids_);
    ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
    ids_.shrink_to_fit();
    return;
  }
  by_id_.assign(last + 1, no_slot);
  for (const uint64_t id : occurrences) by_id_[id] = 0;
  for (uint64_t id = 0; id <= last; ++id) {
    if (by_id_[id] == no_slot) continue;
    by_id_[id] = static_cast<int32_t>(ids_.size());
    ids_.push_back(id);
  }
}

int32_t FeatureIndex::find(uint64_t id) const {
  if (id < by_id_.size()) return by_id_[id];
  const auto place = std::ranges::lower_bound(ids_, id);
  return place != ids_.end() && *place == id ? static_cast<int32_t>(place - ids_.begin()) : no_slot;
}

SampleRows::SampleRows(const Samples& samples, Hardware& hardware, Device& reader)
    : size_(samples.size()),
      index_(samples.features),
      starts_(reader.allocate_on_host(sizeof(uint64_t) * (size_ + 1))),
      features_(reader.allocate_on_host(sizeof(int32_t) * samples.features.size())),
      values_(reader.allocate_on_host(sizeof(double) * samples.values.size())),
      squares_(reader.allocate_on_host(sizeof(double) * size_)),
      labels_(reader.allocate_on_host(sizeof(double) * size_)) {
  std::ranges::copy(samples.starts, items_of<uint64_t>(starts_));
  std::ranges::copy(samples.labels, items_of<double>(labels_));
  hardware.for_each(size_, [&](size_t row) {
    double square = 0;
    for (size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i) {
      items_of<int32_t>(features_)[i] = index_.find(samples.features[i]);
      items_of<double>(values_)[i] = samples.values[i];
      square += samples.values[i] * samples.values[i];
    }
    items_of<double>(squares_)[row] = square;
  });
}

RowsView SampleRows::from(size_t row) const {
  return {items_of<uint64_t>(starts_) + row, items_of<int32_t>(features_), items_of<double>(values_),
          items_of<double>(squares_) + row, items_of<double>(labels_) + row};
}

Panel make_panel(SvmKernel kernel, std::span<const SparseVector> points, const FeatureIndex& index) {
  Panel panel{kernel, std::vector<int32_t>(index.ids().size(), no_slot)};
  panel.squares.resize(std::min<size_t>(points.size(), panel_width));
  for (int j = 0; j < panel.size(); ++j) {
    for (const auto& [id, value] : points[j]) {
      panel.squares[j] += value * value;
      const int32_t feature = index.find(id);
      if (feature == no_slot) continue;
      int32_t& slot = panel.slots[feature];
      if (slot == no_slot) {
        slot = static_cast<int32_t>(panel.table.size() / panel_width);
        panel.table.resize(panel.table.size() + panel_width);
      }
      panel.table[static_cast<size_t>(slot) * panel_width + j] = value;
    }
  }
  return panel;
}

}  // namespace perfcast::workloads::svm
