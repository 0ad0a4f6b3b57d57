#include "models/trees.h"

#include <fmt/format.h>
#include <omp.h>
#include <xgboost/c_api.h>

#include <cmath>
#include <string_view>

#include "base/error.h"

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

using Matrix = std::unique_ptr<void, decltype(&XGDMatrixFree)>;

Matrix make_matrix(const std::vector<Row>& rows) {
  std::vector<float> values;
  for (const Row& row : rows) values.insert(values.end(), row.begin(), row.end());
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromMat(values.data(), rows.size(), rows.front().size(), NAN, &handle));
  return {handle, XGDMatrixFree};
}

}  // namespace

Trees::Trees(const std::vector<void*>& matrices) {
  BoosterHandle handle = nullptr;
  check(XGBoosterCreate(matrices.data(), matrices.size(), &handle));
  booster_.reset(handle, XGBoosterFree);
  set("nthread", "1");
}

void Trees::set(const std::string& name, const std::string& value) {
  check(XGBoosterSetParam(booster_.get(), name.c_str(), value.c_str()));
}

Trees Trees::fit(const std::vector<Row>& rows, const std::vector<double>& targets, const Boosting& boosting) {
  const OneQuietThread guard;
  const Matrix matrix = make_matrix(rows);
  const std::vector<float> labels(targets.begin(), targets.end());
  check(XGDMatrixSetFloatInfo(matrix.get(), "label", labels.data(), labels.size()));
  Trees trees({matrix.get()});
  for (const auto& [name, value] : boosting.parameters) trees.set(name, value);
  for (int round = 0; round < boosting.rounds; ++round) {
    check(XGBoosterUpdateOneIter(trees.booster_.get(), round, matrix.get()));
  }
  return trees;
}

Trees Trees::fit(std::span<const float> values, size_t columns, const Objective& objective,
                 const Boosting& boosting) {
  const OneQuietThread guard;
  const size_t rows = values.size() / columns;
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromMat(values.data(), rows, columns, NAN, &handle));
  const Matrix matrix(handle, XGDMatrixFree);
  Trees trees({handle});
  for (const auto& [name, value] : boosting.parameters) trees.set(name, value);
  const char* config =
      R"({"type": 1, "training": true, "iteration_begin": 0, "iteration_end": 0, "strict_shape": false})";
  std::vector<float> gradients(rows);
  std::vector<float> hessians(rows);
  for (int round = 0; round < boosting.rounds; ++round) {
    const bst_ulong* shape = nullptr;
    bst_ulong dimensions = 0;
    const float* scores = nullptr;
    check(XGBoosterPredictFromDMatrix(trees.booster_.get(), handle, config, &shape, &dimensions, &scores));
    objective({scores, rows}, gradients, hessians);
    check(XGBoosterBoostOneIter(trees.booster_.get(), handle, gradients.data(), hessians.data(), rows));
  }
  return trees;
}

Trees Trees::from_ubjson(const std::vector<uint8_t>& bytes) {
  const OneQuietThread guard;
  Trees trees(std::vector<void*>{});
  check(XGBoosterLoadModelFromBuffer(trees.booster_.get(), bytes.data(), bytes.size()));
  return trees;
}

std::vector<double> Trees::predict(const std::vector<Row>& rows) const {
  if (rows.empty()) return {};
  const OneQuietThread guard;
  const Matrix matrix = make_matrix(rows);
  const char* config =
      R"({"type": 0, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": false})";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* values = nullptr;
  check(XGBoosterPredictFromDMatrix(booster_.get(), matrix.get(), config, &shape, &dimensions, &values));
  return {values, values + rows.size()};
}

std::vector<std::string> Trees::to_text() const {
  const OneQuietThread guard;
  bst_ulong count = 0;
  const char** trees = nullptr;
  check(XGBoosterDumpModelEx(booster_.get(), "", 0, "text", &count, &trees));
  return {trees, trees + count};
}

std::vector<uint8_t> Trees::to_ubjson() const {
  const OneQuietThread guard;
  bst_ulong size = 0;
  const char* bytes = nullptr;
  check(XGBoosterSaveModelToBuffer(booster_.get(), R"({"format": "ubj"})", &size, &bytes));
  return {bytes, bytes + size};
}

}  // namespace perfcast::models
