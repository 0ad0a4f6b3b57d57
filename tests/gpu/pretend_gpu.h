// A device for the SVM that computes on the CPU and is as strict as a GPU, so that faults of the logic show
// without one. Work waits until finish(), fresh memory holds NaN, and it throws std::logic_error if it is
// asked for more than its capacity, or to compute on memory that a GPU could not reach.
#pragma once

#include "workloads/cgc_svm/solver/hardware.h"

namespace perfcast::gpu_check {

workloads::svm::Devices pretend_gpus(int count, size_t capacity);

}  // namespace perfcast::gpu_check
