#include "workloads/paramserver/learners/logistic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "workloads/paramserver/learners/conditioning.h"

namespace perfcast::workloads::paramserver {
namespace {

// The intercept is that of the centred features.
enum LogisticTable : size_t { weights, intercept };
constexpr double max_second_derivative = 0.25;

struct RowLoss {
  double value;
  double slope;  // by the score
};

RowLoss log_loss(double label, double score) {
  const double margin = label * score;
  const double odds = std::exp(-std::abs(margin));
  return {std::log1p(odds) + std::max(-margin, 0.0), -label * (margin > 0 ? odds : 1) / (1 + odds)};
}

class Logistic : public SgdLearner {
 public:
  Logistic(Samples train, Samples test, double cost, const Batching& batching);

  ProblemSize problem() const override { return problem_; }
  std::vector<TableShape> shapes() const override {
    return {keys_->shape("weights", 1), {"intercept", IndexPartition::even(1), 1, {0}}};
  }
  void start(std::span<ParameterTable> /*tables*/) const override {}
  double step(ParameterServer& server, uint64_t batch, const Stride& stride) override;
  std::vector<Score> test(std::span<ParameterTable> tables) const override;
  std::vector<ModelPart> model(std::span<ParameterTable> tables) const override;

 private:
  struct Gradient {
    double sum = 0;
    double weight = 0;  // as it was first read in this batch
    uint32_t rows = 0;  // of this batch that have the feature
    bool touched = false;
  };

  // Rows are centred through an offset, so a push that lands inside a batch must not change a weight that has
  // gone into it.
  double read(ParameterServer& server, Index slot) {
    Gradient& gradient = gradient_[slot];
    if (!gradient.touched) {
      gradient = {.weight = server.get(weights, slot)[0], .touched = true};
      touched_.push_back(slot);
    }
    return gradient.weight;
  }
  std::vector<uint64_t> take_rows(Samples train, const Batching& batching);
  double descend(ParameterServer& server, Index slot, const Stride& stride);
  double raw_intercept(std::span<ParameterTable> tables) const;

  double cost_;
  ProblemSize problem_;
  BatchedRows rows_;
  Samples test_;
  std::optional<Keys> keys_;
  std::vector<Centre> centres_;
  Conditioning conditioning_;
  std::vector<Gradient> gradient_;
  std::vector<Index> touched_;
};

Logistic::Logistic(Samples train, Samples test, double cost, const Batching& batching)
    : cost_(cost),
      problem_{train.total, count_batches(train.total, batching),
               mix(fingerprint(train), std::bit_cast<uint64_t>(cost))},
      test_(std::move(test)) {
  std::vector<uint64_t> ids = take_rows(std::move(train), batching);
  keys_.emplace(ids, rows_.slots);
  centres_ = find_centres(*keys_, rows_, problem_.rows);

  // Number again, with the centred features that this rank's rows may lack.
  ids.resize(keys_->slot_count());
  for (Index slot = 0; slot < ids.size(); ++slot) ids[slot] = keys_->id_of_slot(slot);
  for (const Centre& centre : centres_) ids.push_back(centre.id);
  std::vector<Index> slots;
  keys_.emplace(ids, slots);
  for (Index& slot : rows_.slots) slot = slots[slot];
  for (size_t i = 0; i < centres_.size(); ++i) centres_[i].slot = slots[slots.size() - centres_.size() + i];

  conditioning_ = measure_conditioning(*keys_, rows_, centres_, problem_.rows);
  gradient_.resize(keys_->slot_count());
}

// Gives the ids of the rows' features.
std::vector<uint64_t> Logistic::take_rows(Samples train, const Batching& batching) {
  std::vector<uint64_t> places(train.size());
  const uint64_t ranks = rank_count();
  for (uint64_t row = 0, place = my_rank(); row < places.size(); ++row, place += ranks) places[row] = place;
  Batches batches = make_batches(places, train.total, batching);
  rows_.batch_starts = std::move(batches.starts);
  std::vector<uint64_t> ids;
  ids.reserve(train.features.size());
  rows_.values.reserve(train.values.size());
  for (const size_t row : batches.order) {
    const size_t first = train.starts[row];
    const size_t last = train.starts[row + 1];
    ids.insert(ids.end(), train.features.begin() + first, train.features.begin() + last);
    rows_.values.insert(rows_.values.end(), train.values.begin() + first, train.values.begin() + last);
    rows_.starts.push_back(ids.size());
    rows_.labels.push_back(train.labels[row]);
  }
  return ids;
}

double Logistic::step(ParameterServer& server, uint64_t batch, const Stride& stride) {
  double offset = server.get(intercept, 0)[0];
  for (const Centre& centre : centres_) offset -= centre.mean * read(server, centre.slot);
  double loss = 0;
  double slopes = 0;
  for (size_t row = rows_.batch_starts[batch]; row < rows_.batch_starts[batch + 1]; ++row) {
    double score = offset;
    for (size_t i = rows_.starts[row]; i < rows_.starts[row + 1]; ++i) {
      score += rows_.values[i] * read(server, rows_.slots[i]);
    }
    const RowLoss fit = log_loss(rows_.labels[row], score);
    for (size_t i = rows_.starts[row]; i < rows_.starts[row + 1]; ++i) {
      Gradient& gradient = gradient_[rows_.slots[i]];
      gradient.sum += fit.slope * rows_.values[i];
      ++gradient.rows;
    }
    loss += fit.value;
    slopes += fit.slope;
    if (row % rows_between_serving == 0) server.serve_if_due();
  }
  for (const Centre& centre : centres_) gradient_[centre.slot].sum -= slopes * centre.mean;
  for (const Index slot : touched_) loss += descend(server, slot, stride);
  touched_.clear();

  const Curvature& along = conditioning_.intercept;
  const double curvature = max_second_derivative * (stride.caution * along.shared + along.noise);
  const double size = static_cast<double>(problem_.rows) / static_cast<double>(problem_.batches);
  server.add(intercept, 0, std::array{-stride.rate * slopes / size / curvature});
  return loss;
}

// A feature's penalty is shared among its rows, so a step touches only its batch's features. Gives that
// share.
double Logistic::descend(ParameterServer& server, Index slot, const Stride& stride) {
  const Gradient gradient = std::exchange(gradient_[slot], {});
  const Curvature& along = conditioning_.features[slot];
  const auto total = static_cast<double>(problem_.rows);
  const double size = total / static_cast<double>(problem_.batches);
  const double row_penalty = 1 / (cost_ * along.rows);
  const double curvature = max_second_derivative * (stride.caution * along.shared + along.noise) +
                           (stride.caution * along.rows / total + 1 / size) * row_penalty;
  const double pull = gradient.rows * row_penalty * gradient.weight;
  server.add(weights, slot, std::array{-stride.rate * (gradient.sum + pull) / (size * curvature)});
  return pull * gradient.weight / 2;
}

double Logistic::raw_intercept(std::span<ParameterTable> tables) const {
  double value = tables[intercept].get(0)[0];
  for (const Centre& centre : centres_) value -= centre.mean * tables[weights].get(centre.slot)[0];
  return value;
}

std::vector<Score> Logistic::test(std::span<ParameterTable> tables) const {
  if (test_.total == 0) return {};
  const Distinct features = find_distinct(test_.features);
  const std::vector<double> weight_of = keys_->look_up(tables[weights], features.ids);
  const double offset = raw_intercept(tables);
  double right = 0;
  double loss = 0;
  for (size_t row = 0; row < test_.size(); ++row) {
    double score = offset;
    for (size_t i = test_.starts[row]; i < test_.starts[row + 1]; ++i) {
      score += test_.values[i] * weight_of[features.places[i]];
    }
    right += (score > 0) == (test_.labels[row] > 0);
    loss += log_loss(test_.labels[row], score).value;
  }
  const auto total = static_cast<double>(test_.total);
  return {{"test_accuracy", sum_over_ranks(right) / total}, {"test_loss", sum_over_ranks(loss) / total}};
}

std::vector<ModelPart> Logistic::model(std::span<ParameterTable> tables) const {
  const std::span<const double> shard = tables[weights].shard();
  ModelPart constant{"intercept"};
  if (my_rank() == 0) constant = {constant.kind, {0}, {raw_intercept(tables)}};
  return {constant, {"weight", keys_->shard_ids(), {shard.begin(), shard.end()}}};
}

}  // namespace

std::unique_ptr<SgdLearner> make_logistic(Samples train, Samples test, double cost,
                                          const Batching& batching) {
  return std::make_unique<Logistic>(std::move(train), std::move(test), cost, batching);
}

}  // namespace perfcast::workloads::paramserver
