// A model of run time from named inputs: a trend, corrections to it, and a calibrated interval.
#pragma once

#include <cmath>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/data/example.h"

namespace perfcast::models {

// Why a prediction has no ground for a time limit.
struct NoLimit {
  enum class Cause {
    too_far,     // the laws that fit the runs differ too much there
    never_seen,  // no finished run had such a value of `input`
    cut_short,   // a like run was stopped after `low` seconds, and none has finished
  };

  Cause cause = Cause::too_far;
  std::string input;          // empty where no one input is to blame
  double settling_value = 0;  // of `input`, for a run that would tell the laws apart
};

struct Prediction {
  double seconds = 0;  // 0 < low <= seconds <= high
  double low = 0;
  double high = 0;
  double limit = 0;  // a one-sided 99% bound, at least `high` up to a confidence of 0.98; or infinity
  std::vector<std::string> outside;  // inputs beyond the trained range, or with a word never seen
  bool extrapolating = false;        // an input is outside, or together they give a time far from any trained
  std::optional<NoLimit> no_limit;   // where `limit` is infinity

  // An answer that has no limit meets no deadline.
  bool ends_within(double deadline) const { return std::isfinite(limit) && high <= deadline; }
};

// An input's part in the model, for people.
struct Driver {
  std::string input;
  double share = 0;     // of the variation in log time that the model explains
  double exponent = 0;  // time grows about as input^exponent; NaN where no power describes it
};

// What a source, a model of another machine or time, did for a fit.
struct Help {
  double weight = 0;  // from 0, where the examples contradict the source or do as well without it, to 1
  double ratio = 1;   // the examples' typical time over what the source gives for them
  std::optional<double> error_alone;  // error() without the source; none with too few examples for that
  size_t source_examples = 0;
};

// The fewest finished examples that fit() accepts.
inline constexpr size_t minimum_examples = 8;
inline constexpr size_t minimum_examples_with_source = 3;

class Regression {
 public:
  // Throws Error with fewer than minimum_examples finished examples.
  static Regression fit(const std::vector<Example>& examples, const FitOptions& options);
  // Transfer: follows the source as far as the examples bear it out. Their inputs may have other values than
  // the source's, and some of either may be missing from the other. Throws Error with fewer than
  // minimum_examples_with_source finished examples, and BadInput if they have none of the source's inputs.
  static Regression fit(const std::vector<Example>& given, const FitOptions& options,
                        const Regression& source);

  // Words that are sizes, such as 64M and 1024x768, count as numbers, here and in fit().
  // Throws BadInput for another word where the model knows only numbers, or a confidence outside (0, 1).
  std::vector<Prediction> predict(const std::vector<Question>& questions, double confidence) const;

  // Mean relative error, cross-validated. Repeats of one input never straddle folds.
  double error() const;
  size_t examples() const;
  // Whether enough held-out errors stand behind Prediction::limit for it to rest on no assumed distribution.
  bool limit_is_backed() const;
  // Whether its intervals allow for other laws beyond the data, as those of parameters do from format 3 on.
  bool averages_laws() const;
  // None unless it was fitted with a source.
  std::optional<Help> help() const;

  // The inputs that predictions depend on, the largest share first.
  std::vector<Driver> drivers() const;
  // Those of them that every example had, so that the model knows nothing of their absence.
  std::vector<std::string> required() const;

  // May hold binary values, so it is stored as CBOR. from_json throws BadInput if it is damaged.
  nlohmann::json to_json() const;
  static Regression from_json(const nlohmann::json& json);

  // For the rest of this folder; see parts.h.
  struct Parts;
  static Regression of(Parts parts);
  const Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const Parts> parts_;
};

}  // namespace perfcast::models
