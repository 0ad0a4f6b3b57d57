#include "workloads/libsvm/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/input.h"
#include "base/number.h"
#include "workloads/libsvm/dealing.h"
#include "workloads/program/random.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {
namespace {

constexpr const char* libsvm_form = "write a row as LABEL FEATURE:VALUE..., such as: +1 3:0.5 17:1";
constexpr std::string_view blanks = " \t";

// One spelling for +1, 1 and 1.0.
std::string canonical_label(std::string_view text) {
  if (const auto number = base::parse_number(text)) return fmt::format("{}", *number + 0.0);  // -0 is 0
  if (text.find(':') != std::string_view::npos) {
    throw base::BadInput(fmt::format("the row starts with {}, not with a label", base::excerpt(text)),
                         libsvm_form);
  }
  if (text.find_first_of(",;") != std::string_view::npos) {
    throw base::BadInput(fmt::format("{} is not one label", base::excerpt(text)), libsvm_form);
  }
  return std::string(text);
}

// The record: the label's class, the number of features, then each one's id and value.
void parse_features(std::string_view rest, Words& hand) {
  std::vector<std::pair<uint64_t, double>> features;
  while (!rest.empty()) {
    const std::string_view field = take_field(rest, blanks);
    const size_t colon = field.find(':');
    if (colon == std::string_view::npos) {
      throw base::BadInput(fmt::format("{} is not FEATURE:VALUE", base::excerpt(field)), libsvm_form);
    }
    // Numbers of fixed width have blanks in front ("3: .50"), which LIBSVM itself passes over.
    const bool is_padded = colon + 1 == field.size();
    const std::string_view value = is_padded ? take_field(rest, blanks) : field.substr(colon + 1);
    if (value.empty() || (is_padded && value.find(':') != std::string_view::npos))
      throw base::BadInput(fmt::format("{} has no value", base::excerpt(field)), libsvm_form);
    if (field.starts_with("qid:")) continue;  // SVMlight's query ids
    const uint64_t id = parse_id(field.substr(0, colon), "feature", libsvm_form);
    features.emplace_back(id, parse_value(value, libsvm_form));
  }
  std::sort(features.begin(), features.end());
  const auto twice = std::ranges::adjacent_find(features, {}, &std::pair<uint64_t, double>::first);
  if (twice != features.end()) {
    throw base::BadInput(fmt::format("feature {} is there twice", twice->first), "give it one value");
  }
  std::erase_if(features, [](const auto& feature) { return feature.second == 0; });
  hand.push_back(features.size());
  for (const auto& [id, value] : features) hand.insert(hand.end(), {id, std::bit_cast<uint64_t>(value)});
}

// `class_of` gives 0 for -1 and 1 for +1.
Samples read_samples(const std::string& path, const std::function<uint64_t(const std::string&)>& class_of) {
  Samples samples;
  const auto parse = [&](std::string_view line, Words& hand) {
    const std::string label = canonical_label(take_field(line, blanks));
    const size_t place = hand.size();
    hand.push_back(0);
    parse_features(line, hand);
    hand[place] = class_of(label);
  };
  samples.total = deal_records(path, libsvm_form, parse, [&](const Words& hand) {
    for (auto word = hand.begin(); word != hand.end();) {
      samples.labels.push_back(*word++ ? 1 : -1);
      for (uint64_t left = *word++; left > 0; --left) {
        samples.features.push_back(*word++);
        samples.values.push_back(std::bit_cast<double>(*word++));
      }
      samples.starts.push_back(samples.features.size());
    }
  });
  return samples;
}

bool is_greater_label(const std::string& label, const std::string& other) {
  const auto number = base::parse_number(label);
  const auto other_number = base::parse_number(other);
  return number && other_number ? *number > *other_number : label > other;
}

}  // namespace

TrainingSet read_training_set(const std::string& path) {
  Classes met;  // in the order of the file
  Samples samples = read_samples(path, [&](const std::string& label) -> uint64_t {
    if (met.negative.empty()) met.negative = label;
    if (label == met.negative) return 0;
    if (met.positive.empty()) met.positive = label;
    if (label == met.positive) return 1;
    throw base::BadInput(fmt::format("{} is a third label, after {} and {}", base::excerpt(label),
                                     base::excerpt(met.negative), base::excerpt(met.positive)),
                         "keep two classes, and start any line that is not a row with #");
  });
  broadcast_list(met.negative);
  broadcast_list(met.positive);
  if (met.positive.empty()) {
    throw base::BadInput(fmt::format("every row of {} has the label {}", path, base::excerpt(met.negative)),
                         "train on rows of two classes");
  }
  if (is_greater_label(met.negative, met.positive)) {
    std::swap(met.negative, met.positive);
    for (double& label : samples.labels) label = -label;
  }
  return {std::move(samples), met};
}

Samples read_test_set(const std::string& path, const Classes& classes) {
  const auto means_no = [](const std::string& label) { return label == "0" || label == "-1"; };
  return read_samples(path, [&](const std::string& label) -> uint64_t {
    if (label == classes.positive) return 1;
    if (label == classes.negative || (means_no(label) && means_no(classes.negative))) return 0;
    throw base::BadInput(
        fmt::format("the label {} is not in the training rows", base::excerpt(label)),
        fmt::format("use {} and {}", base::excerpt(classes.negative), base::excerpt(classes.positive)));
  });
}

uint64_t fingerprint(const Samples& samples) {
  const uint64_t ranks = rank_count();
  uint64_t sum = 0;
  for (uint64_t row = 0, place = my_rank(); row < samples.size(); ++row, place += ranks) {
    uint64_t hash = mix(place, samples.labels[row] > 0);
    for (size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i) {
      hash = mix(mix(hash, samples.features[i]), std::bit_cast<uint64_t>(samples.values[i]));
    }
    sum += hash;
  }
  return sum_over_ranks(sum);
}

}  // namespace perfcast::workloads
