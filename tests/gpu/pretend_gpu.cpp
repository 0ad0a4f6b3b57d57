#include "tests/gpu/pretend_gpu.h"

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace perfcast::gpu_check {
namespace {

namespace svm = workloads::svm;

// The live allocations of all pretend GPUs. Page-locked ones have no owner.
class Allocations {
 public:
  void add(const void* start, size_t bytes, const void* owner) {
    const std::lock_guard held(lock_);
    live_[reinterpret_cast<uintptr_t>(start)] = {bytes, owner};
  }
  void remove(const void* start) {
    const std::lock_guard held(lock_);
    live_.erase(reinterpret_cast<uintptr_t>(start));
  }
  void require(const void* start, size_t bytes, const void* reader) {
    const std::lock_guard held(lock_);
    const auto address = reinterpret_cast<uintptr_t>(start);
    auto found = live_.upper_bound(address);
    if (found != live_.begin()) {
      const auto [size, owner] = (--found)->second;
      if (address + bytes <= found->first + size && (!owner || owner == reader)) return;
    }
    throw std::logic_error("a GPU was given memory that it cannot reach");
  }

 private:
  std::mutex lock_;
  std::map<uintptr_t, std::pair<size_t, const void*>> live_;
};

class PretendStream : public svm::DeviceStream {
 public:
  PretendStream(svm::Device& cpu, Allocations& allocations)
      : owner_(&cpu), allocations_(allocations), cpu_(cpu.open_stream()) {}

  void copy(void* to, const void* from, size_t bytes) override {
    queue({{to, bytes}}, [=, this] { cpu_->copy(to, from, bytes); });
  }
  void spread(svm::RowsView rows, const int32_t* slots, svm::DenseBlock out) override {
    queue({{rows.values}, {slots}, of(out)}, [=, this] { cpu_->spread(rows, slots, out); });
  }
  void kernel_columns(svm::RowsView rows, svm::PanelView panel, svm::DenseBlock out) override {
    queue({{rows.values}, {panel.slots}, {panel.table}, of(panel.squares, out.columns), of(out)},
          [=, this] { cpu_->kernel_columns(rows, panel, out); });
  }
  void eliminate(svm::DenseBlock known, const double* lower, svm::DenseBlock fresh) override {
    queue({of(known), of(lower, fresh.columns, known.columns + fresh.columns), of(fresh)},
          [=, this] { cpu_->eliminate(known, lower, fresh); });
  }
  void row_squares(svm::DenseBlock block, double* out) override {
    queue({of(block), of(out, block.rows)}, [=, this] { cpu_->row_squares(block, out); });
  }
  void scale_rows(svm::DenseBlock block, const double* scales, double* out) override {
    queue({of(block), of(scales, block.rows), of(out, block.rows, block.columns)},
          [=, this] { cpu_->scale_rows(block, scales, out); });
  }
  void syrk(svm::DenseBlock block, bool add, double* out) override {
    queue({of(block), of(out, block.columns, block.columns)}, [=, this] { cpu_->syrk(block, add, out); });
  }
  void multiply(svm::DenseBlock block, const double* x, double* out) override {
    queue({of(block), of(x, block.columns), of(out, block.rows)},
          [=, this] { cpu_->multiply(block, x, out); });
  }
  void multiply_transposed(svm::DenseBlock block, const double* x, bool add, double* out) override {
    queue({of(block), of(x, block.rows), of(out, block.columns)},
          [=, this] { cpu_->multiply_transposed(block, x, add, out); });
  }

  void finish() override {
    for (const auto& [operands, work] : std::exchange(waiting_, {})) {
      for (const Operand& operand : operands) allocations_.require(operand.start, operand.bytes, owner_);
      work();
    }
  }

 private:
  struct Operand {
    const void* start;
    size_t bytes = 0;
  };

  static Operand of(const double* start, size_t rows, size_t columns = 1) {
    return {start, sizeof(double) * rows * columns};
  }
  static Operand of(svm::DenseBlock block) { return of(block.data, block.size()); }

  void queue(std::vector<Operand> operands, std::function<void()> work) {
    waiting_.emplace_back(std::move(operands), std::move(work));
  }

  const void* owner_;
  Allocations& allocations_;
  std::unique_ptr<svm::DeviceStream> cpu_;
  std::vector<std::pair<std::vector<Operand>, std::function<void()>>> waiting_;
};

class PretendGpu : public svm::Device {
 public:
  PretendGpu(size_t capacity, std::shared_ptr<Allocations> allocations)
      : capacity_(capacity), allocations_(std::move(allocations)) {}

  size_t capacity() const override { return capacity_; }
  svm::Memory allocate(size_t bytes) override {
    used_ += bytes;
    if (used_ > capacity_) throw std::logic_error("a GPU was asked for more than its capacity");
    return track(bytes, cpu_.get());
  }
  svm::Memory allocate_on_host(size_t bytes) override { return track(bytes, nullptr); }
  std::unique_ptr<svm::DeviceStream> open_stream() override {
    return std::make_unique<PretendStream>(*cpu_, *allocations_);
  }

 private:
  svm::Memory track(size_t bytes, const void* owner) {
    void* start = std::memset(::operator new(bytes), 0xFF, bytes);
    allocations_->add(start, bytes, owner);
    return {start, [=, this](void* memory) {
              allocations_->remove(memory);
              used_ -= owner ? bytes : 0;
              ::operator delete(memory);
            }};
  }

  size_t capacity_;
  std::atomic<size_t> used_ = 0;
  std::shared_ptr<Allocations> allocations_;
  std::unique_ptr<svm::Device> cpu_ = svm::open_cpu();
};

}  // namespace

svm::Devices pretend_gpus(int count, size_t capacity) {
  const auto allocations = std::make_shared<Allocations>();
  svm::Devices devices;
  for (int i = 0; i < count; ++i) devices.push_back(std::make_unique<PretendGpu>(capacity, allocations));
  return devices;
}

}  // namespace perfcast::gpu_check
