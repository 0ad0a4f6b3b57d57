// A process's place in its job, as its launcher's variables give it.
#pragma once

namespace perfcast::runtime {

// The number of ranks, where a launcher such as torchrun or srun has started several of a program without
// MPI. Else 0.
int ranks_without_mpi();

}  // namespace perfcast::runtime
