// CUPTI serves one client in a process. The adapter gives way to the job's own, such as torch.profiler.
#pragma once

namespace perfcast::runtime::cuda {

// Ahead of the job's own calls. A job may subscribe and never trace, as older PyTorch does on import.
void give_up_subscription();
void give_up_tracing();

}  // namespace perfcast::runtime::cuda
