#include "workloads/cgc_svm/solver/lane.h"

#include <algorithm>

namespace perfcast::workloads::svm {

// working_bytes() counts what this allocates.
Lane::Lane(Device& device, DeviceStream& queue, Access access, const LanePlan& plan, const FactorShape& shape)
    : stream(queue), device_(device), access_(access) {
  const size_t columns = shape.columns;
  const size_t width = columns + 1;
  resident_ = device.allocate(sizeof(double) * plan.resident_rows * columns);
  scratch_ = device.allocate(sizeof(double) * plan.block_rows * width);
  sums_ = device.allocate(sizeof(double) * width * width);
  if (access != Access::cpu) {
    by_row_ = device.allocate(sizeof(double) * plan.block_rows);
    by_column_ = device.allocate(sizeof(double) * width);
    on_host_ = device.allocate_on_host(sizeof(double) * (plan.rows - plan.resident_rows) * columns);
    host_sums_ = device.allocate_on_host(sizeof(double) * width * width);
  }
  for (size_t row = 0; row < plan.rows; row += plan.block_rows) {
    const bool resident = row < plan.resident_rows;
    double* home = resident ? items_of<double>(resident_) + row * columns
                            : items_of<double>(on_host_) + (row - plan.resident_rows) * columns;
    const auto rows = static_cast<int>(std::min<size_t>(plan.block_rows, plan.rows - row));
    tiles_.push_back({plan.first_row + row, rows, home, resident});
  }
}

DenseBlock Lane::read(const Tile& tile, int columns) {
  return access_ == Access::zero_copy ? DenseBlock{tile.home, tile.rows, columns} : edit(tile, columns);
}

DenseBlock Lane::edit(const Tile& tile, int columns) {
  if (tile.resident) return {tile.home, tile.rows, columns};
  const DenseBlock staged = scratch(tile, columns);
  stream.copy(staged.data, tile.home, sizeof(double) * staged.size());
  return staged;
}

void Lane::write_back(const Tile& tile, int first_column, int count) {
  if (tile.resident) return;
  const DenseBlock changed = scratch(tile, 0).slice(first_column, count);
  stream.copy(DenseBlock{tile.home, tile.rows}.column(first_column), changed.data,
              sizeof(double) * changed.size());
}

const double* Lane::send_rows(const Tile& tile, const double* all) {
  if (access_ == Access::cpu) return all + tile.first_row;
  stream.copy(by_row_.get(), all + tile.first_row, sizeof(double) * tile.rows);
  return items_of<double>(by_row_);
}

double* Lane::rows_out(const Tile& tile, double* all) const {
  return access_ == Access::cpu ? all + tile.first_row : items_of<double>(by_row_);
}

void Lane::fetch_rows(const Tile& tile, double* all) {
  if (access_ != Access::cpu) stream.copy(all + tile.first_row, by_row_.get(), sizeof(double) * tile.rows);
}

const double* Lane::send_columns(std::span<const double> x) {
  if (access_ == Access::cpu) return x.data();
  stream.copy(by_column_.get(), x.data(), x.size_bytes());
  return items_of<double>(by_column_);
}

const void* Lane::send_bytes(const void* bytes, size_t count) {
  if (access_ == Access::cpu) return bytes;
  panel_.push_back(device_.allocate(count));
  stream.copy(panel_.back().get(), bytes, count);
  return panel_.back().get();
}

void Lane::fetch_sums(size_t count) {
  if (access_ != Access::cpu) stream.copy(host_sums_.get(), sums_.get(), sizeof(double) * count);
}

void Lane::finish() {
  stream.finish();
  panel_.clear();
}

}  // namespace perfcast::workloads::svm
