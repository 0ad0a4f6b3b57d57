// The job's MPI, learnt at run time: its constants, and the questions that sizing a buffer needs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace perfcast::runtime::mpi {

// An argument of an MPI function. Each is an integer, a pointer or a handle, and so takes one register or one
// stack slot under every MPI. The upper half of an int is undefined.
using Word = uintptr_t;

struct Abi {
  bool known = false;
  bool int_handles = false;
  Word world = 0;
  Word null_type = 0;
  Word in_place = 0;
  int root = 0;                   // MPI_ROOT
  int cartesian = 0;              // MPI_CART
  int graph = 0;                  // MPI_GRAPH
  const void* library = nullptr;  // an address in it
};

inline constinit Abi abi;
// `abi.known`, for the thread that takes snapshots while MPI starts.
inline constinit std::atomic<bool> counts_bytes;

// Recognises Open MPI, or MPICH and its relatives, once `init` (the real MPI_Init or MPI_Session_init) has
// returned.
void learn_abi(const void* init, bool has_session);

// The rest needs a known ABI, and handles that MPI has just accepted: a bad one would raise an error.

inline Word handle(Word argument) { return abi.int_handles ? static_cast<uint32_t>(argument) : argument; }
Word handle_in(Word array, int index);

// Does not look at the type when the count is 0.
uint64_t bytes_of(int64_t count, Word type);

struct WorldPlace {
  int rank;
  int ranks;
};

// A session has no MPI_COMM_WORLD, but a set of the same processes.
std::optional<WorldPlace> place_in_world(Word session);

int rank_in(Word communicator);
int size_of(Word communicator);
bool is_inter(Word communicator);
// How many ranks a collective sends to: the other group's on an intercommunicator.
int peers_in(Word communicator);
// How many ranks a neighbourhood collective sends to.
int neighbours_in(Word communicator);

}  // namespace perfcast::runtime::mpi
