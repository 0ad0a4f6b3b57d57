// One thread's or one stream's rows of the factor, with its buffers. It hides where a block lies.
#pragma once

#include <span>
#include <vector>

#include "workloads/cgc_svm/solver/device.h"
#include "workloads/cgc_svm/solver/plan.h"

namespace perfcast::workloads::svm {

struct Tile {
  size_t first_row;  // among the rank's
  int rows;
  double* home;  // with room for all columns
  bool resident;
};

// The same buffers serve every tile, which is safe because the stream keeps order. On the CPU nothing is
// copied.
class Lane {
 public:
  enum class Access { cpu, staged, zero_copy };

  Lane(Device& device, DeviceStream& queue, Access access, const LanePlan& plan, const FactorShape& shape);

  DeviceStream& stream;
  const std::vector<Tile>& tiles() const { return tiles_; }
  bool is_first(const Tile& tile) const { return &tile == tiles_.data(); }

  // The tile's first columns, where the device can read them.
  DenseBlock read(const Tile& tile, int columns);
  // Likewise, where the device can add further columns. write_back() then takes those home.
  DenseBlock edit(const Tile& tile, int columns);
  void write_back(const Tile& tile, int first_column, int count);
  // Room for a tile and one more column. read() and edit() may give this too.
  DenseBlock scratch(const Tile& tile, int columns) const {
    return {items_of<double>(scratch_), tile.rows, columns};
  }

  // `all` has a number for each of the rank's rows. One of these is in use at a time.
  const double* send_rows(const Tile& tile, const double* all);
  double* rows_out(const Tile& tile, double* all) const;
  void fetch_rows(const Tile& tile, double* all);

  // Each stays on the device, and must stay on the host, until finish().
  const double* send_columns(std::span<const double> x);
  template <typename T>
  const T* send_panel(std::span<const T> items) {
    return static_cast<const T*>(send_bytes(items.data(), items.size_bytes()));
  }

  // Where a pass sums over its tiles, and where the host finds that after fetch_sums() and finish().
  double* sums() const { return items_of<double>(sums_); }
  void fetch_sums(size_t count);
  const double* fetched_sums() const { return items_of<double>(access_ == Access::cpu ? sums_ : host_sums_); }

  void finish();

 private:
  const void* send_bytes(const void* bytes, size_t count);

  Device& device_;
  Access access_;
  Memory resident_, on_host_, scratch_, by_row_, by_column_, sums_, host_sums_;
  std::vector<Memory> panel_;
  std::vector<Tile> tiles_;
};

}  // namespace perfcast::workloads::svm
