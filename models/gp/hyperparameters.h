// Fits a kernel's hyperparameters by the maximum of their posterior: the marginal likelihood (Rasmussen and
// Williams, 2006, chapter 5) times log-normal priors.
#pragma once

#include <vector>

#include "models/gp/kernel.h"
#include "models/gp/observation.h"

namespace perfcast::models {

struct KernelPrior {
  MaternKernel median;
  // Standard deviations of the logarithms. A hyperparameter without one is not fitted.
  double amplitude = 0;
  double signal = 0;
  double noise = 0;
  double lengths = 0;  // stretches and jumps
  double slopes = 0;
};

// Resilient propagation (Riedmiller and Braun, 1993) follows only the gradient's signs, so it needs no line
// search. Each logarithm has a stride of its own, which grows until its sign changes and is then halved.
struct Rprop {
  int steps = 0;
  double first_stride = 0;
  double growth = 1.2;
  double longest_stride = 1;
};

struct KernelFit {
  MaternKernel last;         // after the last step, from which a later fit may go on
  MaternKernel best;         // of those before it
  double log_posterior = 0;  // of `best`: its log evidence, less half its squared deviations from the prior
};

struct LogEvidence {
  double value = 0;       // the log marginal likelihood, without its term in 2 pi
  MaternKernel gradient;  // by the logarithm of each hyperparameter
};

// Those that can be fitted, in one order for all kernels with as many axes.
std::vector<double*> hyperparameters_of(MaternKernel& kernel);

// For both, the prior mean is 0, and each observation has a value, which counts as it stands. `Real` is as
// for GaussianProcess.
template <typename Real>
LogEvidence log_evidence_of(const MaternKernel& kernel, const std::vector<GpObservation>& observations);
template <typename Real>
KernelFit fit_kernel(const std::vector<GpObservation>& observations, const KernelPrior& prior,
                     const MaternKernel& start, const Rprop& rprop);

}  // namespace perfcast::models
