#include "workloads/paramserver/server/outbox.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

double squared_length(std::span<const double> row) {
  return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
}

}  // namespace

std::vector<Index> Outbox::take(const OutboxSelection& selection, const ValueOf& value_of,
                                SeededRandom& random) {
  const auto count = static_cast<size_t>(std::ceil(std::min(selection.share, 1.0) * queue_.size()));
  if (count < queue_.size() && selection.priority != Priority::round_robin) {
    move_to_front(count, [&](Index entry) {
      if (selection.priority == Priority::random) return random.uniform();
      const double size = squared_length(delta(entry));
      if (selection.priority == Priority::absolute) return size;
      return size / (squared_length(value_of(entry)) + std::numeric_limits<double>::min());
    });
  }
  std::vector<Index> taken(queue_.begin(), queue_.begin() + count);
  queue_.erase(queue_.begin(), queue_.begin() + count);
  for (const Index entry : taken) queued_[entry] = 0;
  return taken;
}

void Outbox::move_to_front(size_t count, const std::function<double(Index)>& urgency) {
  std::vector<std::pair<double, Index>> order;
  order.reserve(queue_.size());
  for (const Index entry : queue_) {
    const double value = urgency(entry);
    order.emplace_back(std::isnan(value) ? 0 : -value, entry);  // a diverged model must still sort
  }
  std::nth_element(order.begin(), order.begin() + count, order.end());
  for (size_t i = 0; i < order.size(); ++i) queue_[i] = order[i].second;
}

}  // namespace perfcast::workloads::paramserver
