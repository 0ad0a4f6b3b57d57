// A model that is learnt by mini-batch descent on the parameter server, with this rank's share of its data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/paramserver/server/server.h"

namespace perfcast::workloads::paramserver {

// How far a step goes.
struct Stride {
  double rate = 1;  // 1 suits the sharpest direction of the loss
  // From 1 up: shortens the steps of rows that many batches touch, for others move them unseen meanwhile.
  double caution = 1;
};

struct Score {
  std::string_view name;
  double value;
};

// A part of a learnt model: `width` numbers for each id of this rank's shard.
struct ModelPart {
  std::string_view kind;
  std::vector<uint64_t> ids;
  std::vector<double> numbers;
};

struct ProblemSize {
  uint64_t rows = 0;         // to train on, over all ranks
  uint64_t batches = 0;      // in a pass
  uint64_t fingerprint = 0;  // of the rows and of the settings that give the tables their meaning
};

class SgdLearner {
 public:
  virtual ~SgdLearner() = default;

  virtual ProblemSize problem() const = 0;
  virtual std::vector<TableShape> shapes() const = 0;
  // Fills this rank's shards for a fresh start.
  virtual void start(std::span<ParameterTable> tables) const = 0;
  // Reads, then adds this rank's part of the batch's step. Gives its rows' summed loss before the step.
  virtual double step(ParameterServer& server, uint64_t batch, const Stride& stride) = 0;

  // Collective, on settled tables. There is no score without test rows.
  virtual std::vector<Score> test(std::span<ParameterTable> tables) const = 0;
  virtual std::vector<ModelPart> model(std::span<ParameterTable> tables) const = 0;
};

// A look at the time costs about as much as a short row, so learners offer to serve only after this many.
constexpr size_t rows_between_serving = 32;

}  // namespace perfcast::workloads::paramserver
