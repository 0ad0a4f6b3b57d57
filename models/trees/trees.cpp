#include "models/trees/trees.h"

#include <fmt/format.h>
#include <omp.h>
#include <xgboost/c_api.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <string_view>

#include "base/error.h"
#include "base/number.h"

namespace perfcast::models {
namespace {

void check(int status) {
  if (status == 0) return;
  const std::string_view message = XGBGetLastError();
  throw base::Error(fmt::format("XGBoost failed: {}", message.substr(0, message.find('\n'))));
}

// Some of XGBoost's loops ignore `nthread`, and their threads spin against each other on a busy or
// restricted machine. The caller's own setting comes back afterwards.
class OneQuietThread {
 public:
  OneQuietThread() {
    check(XGBSetGlobalConfig(R"({"verbosity": 0})"));
    omp_set_num_threads(1);
  }
  ~OneQuietThread() { omp_set_num_threads(threads_); }
  OneQuietThread(const OneQuietThread&) = delete;
  OneQuietThread& operator=(const OneQuietThread&) = delete;

 private:
  int threads_ = omp_get_max_threads();
};

using DMatrix = std::unique_ptr<void, decltype(&XGDMatrixFree)>;

DMatrix make_matrix(std::span<const float> values, size_t columns) {
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromMat(values.data(), values.size() / columns, columns, NAN, &handle));
  return {handle, XGDMatrixFree};
}

using Booster = std::unique_ptr<void, decltype(&XGBoosterFree)>;

Booster make_booster(DMatrixHandle matrix, const Boosting& boosting) {
  BoosterHandle handle = nullptr;
  check(XGBoosterCreate(&matrix, 1, &handle));
  Booster booster(handle, XGBoosterFree);
  check(XGBoosterSetParam(handle, "nthread", "1"));
  for (const auto& [name, value] : boosting.parameters)
    check(XGBoosterSetParam(handle, name.c_str(), value.c_str()));
  return booster;
}

Trees trees_of(const Booster& booster) {
  bst_ulong size = 0;
  const char* bytes = nullptr;
  check(XGBoosterSaveModelToBuffer(booster.get(), R"({"format": "ubj"})", &size, &bytes));
  return Trees::from_ubjson({reinterpret_cast<const uint8_t*>(bytes), size});
}

std::vector<TreeNode> nodes_of(const nlohmann::json& tree) {
  const std::vector<int> left = tree.at("left_children");
  const std::vector<int> right = tree.at("right_children");
  const std::vector<uint32_t> columns = tree.at("split_indices");
  const std::vector<int> missing_left = tree.at("default_left");
  const std::vector<float> values = tree.at("split_conditions");
  std::vector<TreeNode> nodes(left.size());
  for (size_t place = 0; place < nodes.size(); ++place) {
    if (left[place] > 0) {
      nodes[place] = {static_cast<uint32_t>(left[place]), static_cast<uint32_t>(right.at(place)),
                      columns.at(place), missing_left.at(place) != 0};
    }
    nodes[place].value = values.at(place);
  }
  return nodes;
}

}  // namespace

Trees Trees::fit(const std::vector<FeatureRow>& rows, const std::vector<double>& targets,
                 const Boosting& boosting) {
  const OneQuietThread guard;
  std::vector<float> values;
  for (const FeatureRow& row : rows) values.insert(values.end(), row.begin(), row.end());
  const DMatrix matrix = make_matrix(values, rows.front().size());
  const std::vector<float> labels(targets.begin(), targets.end());
  check(XGDMatrixSetFloatInfo(matrix.get(), "label", labels.data(), labels.size()));
  const Booster booster = make_booster(matrix.get(), boosting);
  for (int round = 0; round < boosting.rounds; ++round)
    check(XGBoosterUpdateOneIter(booster.get(), round, matrix.get()));
  return trees_of(booster);
}

Trees Trees::fit(std::span<const float> values, size_t columns, const Objective& objective,
                 const Boosting& boosting) {
  const OneQuietThread guard;
  const size_t rows = values.size() / columns;
  const DMatrix matrix = make_matrix(values, columns);
  const Booster booster = make_booster(matrix.get(), boosting);
  const char* config =
      R"({"type": 1, "training": true, "iteration_begin": 0, "iteration_end": 0, "strict_shape": false})";
  std::vector<float> gradients(rows);
  std::vector<float> hessians(rows);
  for (int round = 0; round < boosting.rounds; ++round) {
    const bst_ulong* shape = nullptr;
    bst_ulong dimensions = 0;
    const float* scores = nullptr;
    check(XGBoosterPredictFromDMatrix(booster.get(), matrix.get(), config, &shape, &dimensions, &scores));
    objective({scores, rows}, gradients, hessians);
    check(XGBoosterBoostOneIter(booster.get(), matrix.get(), gradients.data(), hessians.data(), rows));
  }
  return trees_of(booster);
}

Trees Trees::from_ubjson(std::span<const uint8_t> bytes) {
  const nlohmann::json learner = nlohmann::json::from_ubjson(bytes.begin(), bytes.end()).at("learner");
  // "5E-1" up to XGBoost 3.0, and a list of one, "[5E-1]", since.
  std::string base_score = learner.at("learner_model_param").at("base_score");
  std::erase_if(base_score, [](char c) { return c == '[' || c == ']'; });
  const std::optional<double> score = base::parse_number(base_score);
  if (!score) throw base::Error(fmt::format("XGBoost's base_score {} cannot be read", base_score));
  Trees plain{static_cast<float>(*score)};
  for (const nlohmann::json& tree : learner.at("gradient_booster").at("model").at("trees"))
    plain.trees.push_back(nodes_of(tree));
  return plain;
}

bool Trees::fits(size_t columns) const {
  return std::ranges::all_of(trees, [&](const std::vector<TreeNode>& tree) {
    for (size_t place = 0; place < tree.size(); ++place) {
      const TreeNode& node = tree[place];
      if (node.left > 0 && (std::min(node.left, node.right) <= place ||
                            std::max(node.left, node.right) >= tree.size() || node.column >= columns))
        return false;
    }
    return !tree.empty();
  });
}

// In single precision, as XGBoost chose the thresholds.
std::vector<double> Trees::predict(const std::vector<FeatureRow>& rows) const {
  std::vector<double> scores;
  scores.reserve(rows.size());
  for (const FeatureRow& row : rows) {
    float score = base_score;
    for (const std::vector<TreeNode>& tree : trees) {
      const TreeNode* node = tree.data();
      while (node->left > 0) {
        const auto value = static_cast<float>(row[node->column]);
        const bool left = std::isnan(value) ? node->missing_goes_left : value < node->value;
        node = &tree[left ? node->left : node->right];
      }
      score += node->value;
    }
    scores.push_back(score);
  }
  return scores;
}

}  // namespace perfcast::models
