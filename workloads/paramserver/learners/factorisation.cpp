#include "workloads/paramserver/learners/factorisation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "workloads/paramserver/learners/keys.h"

namespace perfcast::workloads::paramserver {
namespace {

// A row is its bias, then its factors.
enum FactorTable : size_t { users, items };

// Factors must start apart, and short enough to be outgrown. This is a row's expected length.
constexpr double start_length = 0.25;
// A row with few ratings in a batch steps as if it had this many: a tenth of each error, at a rate of 1.
constexpr double least_curvature = 10;
// Of one rating along a row: the partner's squared length is about 1, and its own move doubles the effect.
constexpr double rating_curvature = 2;
// Beyond this many deviations the loss grows in a line (Huber), so that an outlier cannot blow a row up.
constexpr double max_error = 4;

double predict(std::span<const double> user, std::span<const double> item) {
  return std::inner_product(user.begin() + 1, user.end(), item.begin() + 1, user[0] + item[0]);
}

std::vector<uint64_t> ids_of(const std::vector<Rating>& ratings, uint64_t Rating::* side) {
  std::vector<uint64_t> ids(ratings.size());
  std::ranges::transform(ratings, ids.begin(), [&](const Rating& rating) { return rating.*side; });
  return ids;
}

// The users or the items of the training ratings.
class Side {
 public:
  Side(const std::vector<uint64_t>& ids, size_t width, double batches) : keys_(ids, slots_), width_(width) {
    load_.resize(keys_.slot_count());
    for (const Index slot : slots_) ++load_[slot];
    load_ = keys_.sum_by_row(load_, 1);
    for (double& load : load_) load /= batches;
    pull_.resize(keys_.slot_count() * width);
    ratings_.resize(keys_.slot_count());
  }

  const Keys& keys() const { return keys_; }
  Index slot(size_t rating) const { return slots_[rating]; }

  void gather(Index slot, double error, std::span<const double> partner) {
    if (ratings_[slot]++ == 0) touched_.push_back(slot);
    double* const pull = &pull_[slot * width_];
    pull[0] += error;
    for (size_t i = 1; i < width_; ++i) pull[i] += error * partner[i];
  }

  // Gives the batch's share of the penalty.
  double descend(ParameterServer& server, size_t table, const Stride& stride, double penalty) {
    double loss = 0;
    for (const Index slot : touched_) {
      const std::span<const double> row = server.get(table, slot);
      const std::span<double> pull(&pull_[slot * width_], width_);
      const double shrink = penalty * std::exchange(ratings_[slot], 0);
      const double curvature = least_curvature + stride.caution * rating_curvature * load_[slot];
      const double step = stride.rate / (curvature * (1 + penalty));
      loss += shrink * std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
      for (size_t i = 0; i < width_; ++i) pull[i] = step * (pull[i] - shrink * row[i]);
      server.add(table, slot, pull);
      std::ranges::fill(pull, 0);
    }
    touched_.clear();
    return loss;
  }

 private:
  std::vector<Index> slots_;  // of each rating
  Keys keys_;
  size_t width_;
  std::vector<double> load_;  // by slot: its ratings in a batch, over all ranks and on average
  std::vector<double> pull_;  // by slot: the batch's gradient, negated
  std::vector<uint32_t> ratings_;
  std::vector<Index> touched_;
};

class Factorisation : public SgdLearner {
 public:
  Factorisation(const std::vector<Rating>& train, std::vector<Rating> test, const Factoring& factoring,
                const Batching& batching);

  ProblemSize problem() const override { return problem_; }
  std::vector<TableShape> shapes() const override {
    return {sides_[users].keys().shape("users", width_), sides_[items].keys().shape("items", width_)};
  }
  void start(std::span<ParameterTable> tables) const override;
  double step(ParameterServer& server, uint64_t batch, const Stride& stride) override;
  std::vector<Score> test(std::span<ParameterTable> tables) const override;
  std::vector<ModelPart> model(std::span<ParameterTable> tables) const override;

 private:
  void scale(const std::vector<Rating>& ratings);

  size_t width_;
  double penalty_;
  uint64_t seed_;
  ProblemSize problem_;
  std::vector<size_t> batch_starts_;
  std::vector<Side> sides_;
  std::vector<double> values_;
  double mean_ = 0;
  double deviation_ = 1;
  std::vector<Rating> test_;
};

Factorisation::Factorisation(const std::vector<Rating>& train, std::vector<Rating> test,
                             const Factoring& factoring, const Batching& batching)
    : width_(factoring.factors + 1),
      penalty_(factoring.penalty),
      seed_(batching.seed),
      test_(std::move(test)) {
  uint64_t hash = 0;
  for (const Rating& rating : train) {
    hash += mix(mix(rating.user, rating.item), std::bit_cast<uint64_t>(rating.value));
  }
  const uint64_t total = sum_over_ranks(uint64_t{train.size()});
  problem_ = {total, count_batches(total, batching),
              mix(mix(sum_over_ranks(hash), width_), std::bit_cast<uint64_t>(penalty_))};
  Batches batches = make_batches(ids_of(train, &Rating::place), total, batching);
  batch_starts_ = std::move(batches.starts);
  std::vector<Rating> ordered(train.size());
  std::ranges::transform(batches.order, ordered.begin(), [&](size_t rating) { return train[rating]; });
  const Distinct own_users = find_distinct(ids_of(ordered, &Rating::user));
  const Distinct own_items = find_distinct(ids_of(ordered, &Rating::item));
  // A number is kept in the copy, the shard, the gradient, and four buffers of deltas.
  require_memory(7.0 * sizeof(double) * width_ * (own_users.ids.size() + own_items.ids.size()),
                 "use more nodes or fewer --factors");
  sides_.emplace_back(ids_of(ordered, &Rating::user), width_, problem_.batches);
  sides_.emplace_back(ids_of(ordered, &Rating::item), width_, problem_.batches);
  scale(ordered);
}

void Factorisation::scale(const std::vector<Rating>& ratings) {
  const auto total = static_cast<double>(problem_.rows);
  double sum = 0;
  for (const Rating& rating : ratings) sum += rating.value;
  mean_ = sum_over_ranks(sum) / total;
  double squares = 0;
  for (const Rating& rating : ratings) squares += (rating.value - mean_) * (rating.value - mean_);
  deviation_ = std::sqrt(sum_over_ranks(squares) / total);
  if (deviation_ == 0) deviation_ = 1;
  for (const Rating& rating : ratings) values_.push_back((rating.value - mean_) / deviation_);
}

void Factorisation::start(std::span<ParameterTable> tables) const {
  const double reach = start_length * std::sqrt(3.0 / static_cast<double>(width_ - 1));
  for (const size_t side : {users, items}) {
    auto number = tables[side].shard().begin();
    for (const uint64_t id : sides_[side].keys().shard_ids()) {
      SeededRandom random(mix(seed_, side), id);
      for (size_t i = 0; i < width_; ++i) *number++ = i == 0 ? 0 : reach * (2 * random.uniform() - 1);
    }
  }
}

double Factorisation::step(ParameterServer& server, uint64_t batch, const Stride& stride) {
  double loss = 0;
  for (size_t rating = batch_starts_[batch]; rating < batch_starts_[batch + 1]; ++rating) {
    const Index user_slot = sides_[users].slot(rating);
    const Index item_slot = sides_[items].slot(rating);
    const std::span<const double> user = server.get(users, user_slot);
    const std::span<const double> item = server.get(items, item_slot);
    const double error = values_[rating] - predict(user, item);
    const double clipped = std::clamp(error, -max_error, max_error);
    loss += clipped * (2 * error - clipped);
    sides_[users].gather(user_slot, clipped, item);
    sides_[items].gather(item_slot, clipped, user);
    if (rating % rows_between_serving == 0) server.serve_if_due();
  }
  for (const size_t side : {users, items}) loss += sides_[side].descend(server, side, stride, penalty_);
  return loss;
}

std::vector<Score> Factorisation::test(std::span<ParameterTable> tables) const {
  const auto total = sum_over_ranks(static_cast<double>(test_.size()));
  if (total == 0) return {};
  const Distinct test_users = find_distinct(ids_of(test_, &Rating::user));
  const Distinct test_items = find_distinct(ids_of(test_, &Rating::item));
  const std::vector<double> user_rows = sides_[users].keys().look_up(tables[users], test_users.ids);
  const std::vector<double> item_rows = sides_[items].keys().look_up(tables[items], test_items.ids);
  double squares = 0;
  for (size_t i = 0; i < test_.size(); ++i) {
    const double scaled = predict({&user_rows[test_users.places[i] * width_], width_},
                                  {&item_rows[test_items.places[i] * width_], width_});
    squares += std::pow(test_[i].value - mean_ - deviation_ * scaled, 2);
  }
  return {{"test_rmse", std::sqrt(sum_over_ranks(squares) / total)}};
}

// In the ratings' own unit.
std::vector<ModelPart> Factorisation::model(std::span<ParameterTable> tables) const {
  std::vector<ModelPart> parts{{"mean"}};
  if (my_rank() == 0) parts[0] = {"mean", {0}, {mean_}};
  for (const size_t side : {users, items}) {
    const std::span<const double> shard = tables[side].shard();
    ModelPart part{
        side == users ? "user" : "item", sides_[side].keys().shard_ids(), {shard.begin(), shard.end()}};
    for (size_t i = 0; i < shard.size(); ++i) {
      part.numbers[i] *= i % width_ == 0 ? deviation_ : std::sqrt(deviation_);
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace

std::unique_ptr<SgdLearner> make_factorisation(const std::vector<Rating>& train, std::vector<Rating> test,
                                               const Factoring& factoring, const Batching& batching) {
  return std::make_unique<Factorisation>(train, std::move(test), factoring, batching);
}

}  // namespace perfcast::workloads::paramserver
