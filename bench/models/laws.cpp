#include "bench/models/laws.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <string>

#include "base/text.h"

namespace perfcast::bench {
namespace {

constexpr int questions_per_multiple = 3;

class Law {
 public:
  Law(std::string_view family, uint64_t seed) : random_(seed ^ base::stable_hash(family)) {
    runs_ = static_cast<int>(one_of({10, 20, 40}));
    noise_ = one_of({0.01, 0.03, 0.08});
    range_ = log_uniform(4, 30);
    is_geometric_ = uniform(0, 1) < 0.5;
    knobs_ = uniform(0, 1) < 0.4 ? 1 : 0;
    const std::map<std::string_view, void (Law::*)()> makers = {{"clean power", &Law::clean_power},
                                                                {"power", &Law::power},
                                                                {"sum", &Law::sum},
                                                                {"sum of inputs", &Law::sum_of_inputs},
                                                                {"exponential", &Law::exponential},
                                                                {"cliff", &Law::cliff},
                                                                {"start-up", &Law::start_up},
                                                                {"few runs", &Law::few_runs},
                                                                {"scaling", &Law::scaling},
                                                                {"unseen cliff", &Law::unseen_cliff}};
    (this->*makers.at(family))();
  }

  std::vector<models::Example> training_runs() {
    std::vector<models::Example> examples;
    for (int index = 0; index < runs_; ++index) {
      double place = index / (runs_ - 1.0);
      if (levels_ > 0) place = (index % levels_) / (levels_ - 1.0);
      examples.push_back(
          run_at(is_geometric_ ? std::pow(range_, place - 1) : std::lerp(1 / range_, 1.0, place)));
    }
    return examples;
  }

  // `size` is a multiple of the largest trained one.
  models::Example run_at(double size) {
    Knobs knobs;
    models::Example example{{{{"n", as_given_(size)}}}};
    for (int knob = 0; knob < knobs_; ++knob) {
      knobs.push_back(one_of({1, 2, 4, 8}));
      example.question.inputs["k" + std::to_string(knob)] = knobs.back();
    }
    // Box and Muller's, as the library's distributions differ between its makers.
    const double radius = std::sqrt(-2 * std::log(1 - uniform(0, 1)));
    example.seconds = 10 * seconds_(size, knobs) * std::exp(noise_ * radius * std::cos(uniform(0, 2 * M_PI)));
    return example;
  }

 private:
  using Knobs = std::vector<double>;

  double uniform(double low, double high) {
    return std::lerp(low, high, std::ldexp(static_cast<double>(random_() >> 11U), -53));
  }
  double log_uniform(double low, double high) { return std::exp(uniform(std::log(low), std::log(high))); }
  double one_of(std::initializer_list<double> choices) { return choices.begin()[random_() % choices.size()]; }
  static double steps(const Knobs& knobs) { return knobs.empty() ? 1 : knobs.front() / 4; }

  // Its times span a factor of ten or more along n.
  void clean_power() {
    const double exponent = one_of({1, 1.5, 2, 3});
    range_ = std::pow(log_uniform(10, 100), 1 / exponent);
    noise_ = one_of({0.01, 0.03});
    seconds_ = [=](double n, const Knobs& knobs) { return steps(knobs) * std::pow(n, exponent); };
  }

  void power() {
    const double exponent = one_of({1, 1.5, 2, 2.6, 3});
    const double logs = one_of({0, 0, 1});
    const double start = log_uniform(0.001, 0.3);
    seconds_ = [=](double n, const Knobs& knobs) {
      return start + steps(knobs) * std::pow(n, exponent) * std::pow(std::log(1000 * n) / 7, logs);
    };
  }

  // The steeper term has from 3% to 60% of the largest run.
  void sum() {
    const double first = one_of({1, 1, 2});
    const double second = first == 1 ? one_of({2, 3}) : 3;
    const double share = log_uniform(0.03, 0.6);
    seconds_ = [=](double n, const Knobs& knobs) {
      return steps(knobs) * ((1 - share) * std::pow(n, first) + share * std::pow(n, second));
    };
  }

  // A set-up that does not depend on the steps.
  void sum_of_inputs() {
    knobs_ = 1;
    const double setup = one_of({1, 2, 3});
    const double step = one_of({0, 1, 2});
    const double share = log_uniform(0.1, 0.8);
    seconds_ = [=](double n, const Knobs& knobs) {
      return share * std::pow(n, setup) + (1 - share) * steps(knobs) * std::pow(n, step);
    };
  }

  // The size is given as its logarithm, a whole number in training.
  void exponential() {
    const double base = one_of({2, 2, 4, 8});
    levels_ = static_cast<int>(one_of({4, 5, 6}));
    const double top = base == 2 ? one_of({12, 19, 24}) : levels_ - one_of({0, 1});
    range_ = std::pow(base, levels_ - 1);
    is_geometric_ = true;
    const double logs = base == 2 ? one_of({0, 1}) : 0;
    const double start = log_uniform(0.001, 0.3);
    as_given_ = [=](double n) { return std::round(1e6 * (top + std::log(n) / std::log(base))) / 1e6; };
    seconds_ = [=](double n, const Knobs& knobs) {
      return start + steps(knobs) * n * std::pow(1 + std::log2(n) / top, logs);
    };
  }

  void cliff_at(double size, double height) {
    const double exponent = one_of({1, 2, 3});
    seconds_ = [=](double n, const Knobs& knobs) {
      return steps(knobs) * std::pow(n, exponent) * (n > size ? height : 1);
    };
  }

  // Anywhere among the runs, also between the largest two.
  void cliff() {
    const double size = log_uniform(1.5 / range_, 0.99);
    cliff_at(size, log_uniform(1.5, 4));
  }

  // No run shows it.
  void unseen_cliff() {
    const double size = log_uniform(1, 100);
    cliff_at(size, log_uniform(1.2, 2.5));
  }

  // The work is from 1% to 50% of the largest run.
  void start_up() {
    const double exponent = one_of({1, 2, 3});
    const double share = log_uniform(0.01, 0.5);
    seconds_ = [=](double n, const Knobs& knobs) {
      return 1 - share + share * steps(knobs) * std::pow(n, exponent);
    };
  }

  void few_runs() {
    runs_ = static_cast<int>(one_of({9, 9, 12}));
    knobs_ = 5;
    const double exponent = one_of({1, 2, 3});
    const Knobs exponents = {one_of({0, 1}), one_of({-1, 0}), uniform(-0.3, 0.3), uniform(-0.3, 0.3), 0};
    seconds_ = [=](double n, const Knobs& knobs) {
      double seconds = std::pow(n, exponent);
      for (size_t knob = 0; knob < knobs.size(); ++knob) seconds *= std::pow(knobs[knob], exponents[knob]);
      return seconds;
    };
  }

  // n counts ranks: the work is shared, and a serial part and communication are not.
  void scaling() {
    const double serial = log_uniform(0.02, 0.5);
    const double talk = log_uniform(0.005, 0.2);
    const double exponent = one_of({0.5, 1});
    seconds_ = [=](double n, const Knobs& knobs) {
      return steps(knobs) * (1 / n + serial + talk * std::pow(n, exponent));
    };
  }

  std::mt19937_64 random_;
  int runs_ = 0;
  int levels_ = 0;  // of the size, where runs repeat them
  int knobs_ = 0;
  double noise_ = 0;
  double range_ = 0;  // the largest size over the smallest
  bool is_geometric_ = false;
  std::function<double(double)> as_given_ = [](double n) { return 1000 * n; };
  std::function<double(double, const Knobs&)> seconds_;
};

}  // namespace

void Tally::add(const models::Prediction& prediction, double seconds) {
  ++asked;
  inside += prediction.low <= seconds && seconds <= prediction.high ? 1 : 0;
  errors.push_back(std::max(prediction.seconds / seconds, seconds / prediction.seconds));
  widths.push_back(prediction.high / prediction.low);
  if (!std::isfinite(prediction.limit)) return;
  held += seconds <= prediction.limit ? 1 : 0;
  limits.push_back(prediction.limit / seconds);
}

void Tally::add(const Tally& other) {
  asked += other.asked;
  inside += other.inside;
  held += other.held;
  for (const auto values : {&Tally::errors, &Tally::widths, &Tally::limits})
    std::ranges::copy(other.*values, std::back_inserter(this->*values));
}

void try_law(std::string_view family, uint64_t seed, Tallies& tallies) {
  Law law(family, seed);
  const auto model = models::Regression::fit(law.training_runs(), {.seed = seed});
  for (size_t place = 0; place < asked_multiples.size(); ++place) {
    for (int question = 0; question < questions_per_multiple; ++question) {
      const models::Example run = law.run_at(asked_multiples[place]);
      tallies[place].add(model.predict({run.question}, 0.9).front(), run.seconds);
    }
  }
}

}  // namespace perfcast::bench
