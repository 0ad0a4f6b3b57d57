#include "workloads/paramserver/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/duration.h"
#include "base/error.h"
#include "base/number.h"
#include "workloads/program/flags.h"

namespace perfcast::workloads::paramserver {
namespace {

constexpr const char* usage_examples = R"(  mpirun -np 4 paramserver --train a9a --test a9a.t
  mpirun -np 4 paramserver --model factorisation --train ratings.csv --out factors.txt
  mpirun -np 4 paramserver --rows 1e5 --delay 2ms --staleness adaptive --json
  mpirun -np 2 paramserver --rows 1e6 --plan --max-ranks 32 --checkpoint saved)";

constexpr std::array priority_names{"round-robin", "random", "absolute", "relative"};
constexpr uint64_t default_checkpoint_every = 10;

// The flags that take more than storing.
struct Spelt {
  std::string model = "logistic";
  std::string staleness = "2";
  WorkerClock max_staleness = max_heeded_staleness;
  double megabytes_per_second = 0;
  std::string updates = "tick";
  std::string broadcast = "burst";
  std::string priority = "absolute";
  std::string delay;
  std::string slow_rank = "rotating";
  uint64_t checkpoint_every = default_checkpoint_every;
  bool plan = false;
  PlanRequest question;
  std::string failure_every;
};

void add_data_flags(ProgramFlags& flags, ParamServerOptions& options, Spelt& spelt) {
  flags.text("--train", "FILE", options.train,
             "Rows to learn from, plain or compressed: LIBSVM, or USER ITEM RATING");
  flags.text("--test", "FILE", options.test, "Rows to score the model on");
  flags.number("--rows", options.recipe.rows, 1, 1e12, "Make data with this many rows, or users");
  flags.number("--columns", options.recipe.columns, 1, 1e15, "Its features, or items");
  flags.number("--nonzeros", options.recipe.nonzeros, 1, 1e7, "Its entries in a row");
  flags.number("--seed", options.batching.seed, 0, 1e15,
               "Of made data, the batches and the starting factors");
  for (const char* name : {"--rows", "--columns", "--nonzeros"}) flags.exclude(name, "--train");
  flags.need("--test", "--train");
  flags.choice("--model", spelt.model, {"logistic", "factorisation"}, "What to learn");
  flags.number("--cost", options.cost, 1e-12, 1e12, "logistic: liblinear's C; less gives smaller weights");
  flags.number("--factors", options.factoring.factors, 1, 1e4, "factorisation: numbers for a user or item");
  flags.number("--penalty", options.factoring.penalty, 0, 1e3, "factorisation: more gives smaller factors");
}

void add_descent_flags(ProgramFlags& flags, ParamServerOptions& options) {
  TrainingSchedule& schedule = options.schedule;
  flags.number("--max-iterations", schedule.max_iterations, 1, 1e6,
               "Stop after this many passes over the rows");
  flags.number("--tolerance", schedule.tolerance, 0, 1,
               "Stop once passes change the loss by less than this share; 0 runs on");
  flags.number("--target-loss", schedule.target_loss, 1e-12, 1e12, "Stop at this loss instead");
  flags.number("--batch", options.batching.size, 1, 1e12,
               "Rows in a step, over all ranks; by default a 32nd, from 8 to 8192");
  flags.number("--steps", schedule.steps, 1, 1e6, "Steps in a clock");
  flags.number("--rate", schedule.rate, 1e-9, 1e3,
               "Fix the step size; by default it is 1, and less when reads are stale");
}

void add_server_flags(ProgramFlags& flags, ParamServerOptions& options, Spelt& spelt) {
  flags.text("--staleness", "S", spelt.staleness,
             "Clocks that a read may be behind: 0 or more, unbounded or adaptive");
  flags.number("--max-staleness", spelt.max_staleness, 1, 1e6, "The most that adaptive may choose");
  flags.number("--bandwidth", spelt.megabytes_per_second, 0, 1e9,
               "MB/s that a rank may send; 0 is no budget");
  flags.choice("--updates", spelt.updates, {"tick", "continuous"}, "When workers send their deltas");
  flags.choice("--broadcast", spelt.broadcast, {"burst", "time-shared"}, "When servers pass them on");
  flags.choice("--priority", spelt.priority, {priority_names.begin(), priority_names.end()},
               "Which rows go first between ticks");
  flags.text("--delay", "TIME", spelt.delay,
             "Slow a rank on purpose by this much in each clock, such as 5ms");
  flags.text("--slow-rank", "RANK", spelt.slow_rank, "Which one: a number, or rotating");
  flags.number("--slow-turn", options.schedule.straggler.turn, 1, 1e9,
               "Clocks in a rotating straggler's turn");
  for (const char* name : {"--slow-rank", "--slow-turn"}) flags.need(name, "--delay");
}

void add_job_flags(ProgramFlags& flags, ParamServerOptions& options, Spelt& spelt) {
  flags.text("--checkpoint", "DIR", options.checkpoint,
             "Save the model here, and resume from it on any number of ranks");
  flags.number("--checkpoint-every", spelt.checkpoint_every, 1, 1e9, "Iterations between checkpoints");
  flags.need("--checkpoint-every", "--checkpoint");
  flags.toggle("--plan", spelt.plan,
               "Run a few iterations, forecast the rest, and recommend a number of ranks");
  flags.number("--plan-iterations", spelt.question.iterations, least_pilot_iterations, 1e6,
               "How many to run");
  flags.number("--max-ranks", spelt.question.max_ranks, 1, 65536,
               "The most to consider; by default this job's nodes' cores");
  flags.number("--cores", spelt.question.cores, 1, 1e9, "That those ranks share; by default each has one");
  flags.text("--failure-every", "TIME", spelt.failure_every,
             "Mean time between one rank's failures, such as 30d");
  for (const char* name : {"--plan-iterations", "--max-ranks", "--cores", "--failure-every"})
    flags.need(name, "--plan");
  flags.text("--out", "FILE", options.out, "Write the model as text");
  flags.exclude("--out", "--plan");
  flags.toggle("--json", options.json, "Print the result as JSON");
}

int64_t whole_number(const std::string& flag, const std::string& text, int64_t most, std::string_view words) {
  const auto value = base::parse_number(text);
  if (value && *value >= 0 && *value <= static_cast<double>(most) && *value == std::floor(*value)) {
    return static_cast<int64_t>(*value);
  }
  throw base::BadInput(fmt::format("{} cannot be '{}'", flag, text),
                       fmt::format("give a whole number from 0 to {}, or {}", most, words));
}

void read_server_flags(const Spelt& spelt, ParamServerOptions& options) {
  TrainingSchedule& schedule = options.schedule;
  schedule.adaptive = spelt.staleness == "adaptive";
  if (schedule.adaptive) {
    schedule.staleness = spelt.max_staleness;
  } else if (spelt.staleness == "unbounded" || spelt.staleness == "inf") {
    schedule.staleness = unbounded;
  } else {
    schedule.staleness = whole_number("--staleness", spelt.staleness, unbounded, "unbounded, or adaptive");
  }
  const auto priority = std::ranges::find(priority_names, spelt.priority) - priority_names.begin();
  options.policy = {schedule.staleness, spelt.megabytes_per_second * 1e6, spelt.updates == "continuous",
                    spelt.broadcast == "time-shared", static_cast<Priority>(priority)};
  if (!spelt.delay.empty()) schedule.straggler.seconds = base::parse_duration(spelt.delay);
  if (spelt.slow_rank != "rotating") {
    schedule.straggler.rank = whole_number("--slow-rank", spelt.slow_rank, rank_count() - 1, "rotating");
  }
}

void refuse_idle_flags(const ProgramFlags& flags, const ParamServerOptions& options) {
  const auto needs = [&](const char* name, bool met, const char* other) {
    if (flags.given(name) && !met) {
      throw base::BadInput(fmt::format("{} has no effect here", name), fmt::format("it goes with {}", other));
    }
  };
  needs("--cost", !options.factorise, "--model logistic");
  needs("--factors", options.factorise, "--model factorisation");
  needs("--penalty", options.factorise, "--model factorisation");
  needs("--max-staleness", options.schedule.adaptive, "--staleness adaptive");
}

}  // namespace

std::optional<ParamServerOptions> parse_options(int argc, const char* const* argv) {
  ParamServerOptions options;
  Spelt spelt;
  ProgramFlags flags("paramserver",
                     "Learns a logistic regression or a matrix factorisation with bounded staleness.",
                     usage_examples);
  add_data_flags(flags, options, spelt);
  add_descent_flags(flags, options);
  add_server_flags(flags, options, spelt);
  add_job_flags(flags, options, spelt);
  if (!flags.parse(argc, argv)) return std::nullopt;

  if (options.train.empty() && options.recipe.rows == 0) {
    throw base::BadInput("there is nothing to learn from",
                         "read rows with --train FILE, or make them with --rows N");
  }
  if (options.train == "-" && options.test == "-") {
    throw base::BadInput("--train and --test cannot both be standard input", "name a file for one of them");
  }
  options.factorise = spelt.model == "factorisation";
  options.recipe.nonzeros = std::min(options.recipe.nonzeros, options.recipe.columns);
  options.recipe.seed = options.batching.seed;
  options.batching.steps = options.schedule.steps;
  if (flags.given("--target-loss") && !flags.given("--tolerance")) options.schedule.tolerance = 0;
  if (!options.checkpoint.empty()) options.schedule.checkpoint_every = spelt.checkpoint_every;
  read_server_flags(spelt, options);
  refuse_idle_flags(flags, options);
  if (!spelt.failure_every.empty())
    spelt.question.failure_seconds = base::parse_duration(spelt.failure_every);
  if (spelt.plan) options.plan = spelt.question;
  return options;
}

}  // namespace perfcast::workloads::paramserver
