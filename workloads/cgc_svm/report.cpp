#include "workloads/cgc_svm/report.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/program/output.h"
#include "workloads/program/world.h"

namespace perfcast::workloads::svm {
namespace {

std::string outcome_as_json(const SvmResult& outcome, const SvmOptions& options) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  if (outcome.test_rows > 0) {
    json.update({{"test_accuracy", outcome.test_accuracy},
                 {"test_rows", outcome.test_rows},
                 {"test_seconds", outcome.test_seconds}});
  }
  if (const auto& training = outcome.training) {
    const DualSolution& solution = training->solution;
    json.update({{"duality_gap", solution.duality_gap},
                 {"iterations", solution.iterations},
                 {"dual_objective", solution.dual_objective},
                 {"rows", outcome.rows},
                 {"features", outcome.features},
                 {"rank", training->rank},
                 {"residual", training->residual},
                 {"seconds", training->factor_seconds + training->solve_seconds},
                 {"factor_seconds", training->factor_seconds},
                 {"syrk_seconds", solution.syrk_seconds},
                 {"share_on_gpus", training->share_on_gpus}});
  }
  json["kernel"] = outcome.kernel.rbf ? "rbf" : "linear";
  if (outcome.kernel.rbf) json["gamma"] = outcome.kernel.gamma;
  json.update({{"device", options.device},
               {"ranks", rank_count()},
               {"threads", options.pipeline.threads},
               {"blas", blas::core_name()},
               {"peak_bytes", outcome.peak_bytes}});
  return base::json_line(json) + "\n";
}

std::string outcome_as_text(const SvmResult& outcome, const SvmOptions& options) {
  std::string text;
  if (const auto& training = outcome.training) {
    const DualSolution& solution = training->solution;
    text += fmt::format("data    {} rows, {} features\n", outcome.rows, outcome.features);
    text += fmt::format("factor  rank {} in {:.2f}s, {}\n", training->rank, training->factor_seconds,
                        training->residual == 0
                            ? "exact"
                            : fmt::format("with {:.1f}% of the kernel's trace; --rank sets it",
                                          100 * (1 - training->residual)));
    text += fmt::format("solver  {} iterations in {:.2f}s: dual objective {:.8g}, gap {:.1e}\n",
                        solution.iterations, training->solve_seconds, solution.dual_objective,
                        solution.duality_gap);
  }
  if (outcome.test_rows > 0)
    text +=
        fmt::format("test    {:.2f}% of {} rows are right\n", 100 * outcome.test_accuracy, outcome.test_rows);
  if (!options.save.empty())
    text += fmt::format("predict with: cgc-svm --model {} --test LIBSVM\n", base::shell_word(options.save));
  return text;
}

void warn_of_weaknesses(const SvmTraining& training, const SvmProblem& problem) {
  if (problem.rank == 0 && training.residual > 0.5) {
    warn_once(fmt::format("a factor of rank {} holds only {:.0f}% of the kernel's trace; raise --rank{}",
                          training.rank, 100 * (1 - training.residual),
                          problem.kernel.rbf ? ", lower --gamma, or scale the features to about 1" : ""));
  }
  const DualSolution& solution = training.solution;
  if (problem.solver.tolerance == 0 || solution.duality_gap <= problem.solver.tolerance) return;
  warn_once(fmt::format("the duality gap is still {:.2g} after {} iterations; {}", solution.duality_gap,
                        solution.iterations,
                        solution.iterations == problem.solver.max_iterations
                            ? "raise --max-iterations or --tolerance"
                            : "rounding allows no more: scale the features to about 1, or lower --cost"));
}

}  // namespace

void print_outcome(const SvmResult& outcome, const SvmOptions& options) {
  if (outcome.training) warn_of_weaknesses(*outcome.training, options.problem);
  print_once(options.json ? outcome_as_json(outcome, options) : outcome_as_text(outcome, options));
}

}  // namespace perfcast::workloads::svm
