// What to request: a study's options as a model sees them, by time and by cost.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forecast/memory/memory.h"
#include "models/model.h"
#include "study/file/study.h"

namespace perfcast::tuner {

struct CostedOption {
  base::Params params;
  models::Prediction time;
  double cores = 1;
  double cost = 0;  // at the predicted time, and at the ends of its interval
  double cost_low = 0;
  double cost_high = 0;
  std::optional<forecast::Memory> memory;
};

// How far it pays to raise a parameter that counts ranks, threads or GPUs.
struct Scaling {
  std::string parameter;
  double pays_up_to = 0;
  double largest = 0;         // of its values; the same as `pays_up_to` if it pays all the way
  double further_saving = 0;  // the share of the time that the best larger value would still save
};

struct ResourceAdvice {
  size_t considered = 0;
  size_t too_large = 0;  // for a node's memory, and so left out; of those considered
  // Fastest first: the Pareto front of time and cost, and the pick.
  std::vector<CostedOption> front;
  // The cheapest, and with a deadline the cheapest that has a limit and its whole interval within it; absent
  // if none has.
  std::optional<size_t> pick;
  std::vector<Scaling> scaling;
};

// The model's parameters, which `--param` may give though a study lacks them. Throws BadInput if it has none.
std::set<std::string> parameter_names(const models::Model& model);

// `node_bytes` leaves out the options whose request would not fit a node. Throws BadInput, and Error where
// none does.
ResourceAdvice advise(const models::Model& model, const study::Study& study,
                      std::optional<double> deadline_seconds, double confidence, uint64_t seed,
                      const base::Warn& warn, std::optional<double> node_bytes = std::nullopt);

}  // namespace perfcast::tuner
