#include "instrument/runtime/mpi/abi.h"

#include <dlfcn.h>

#include "instrument/runtime/mpi/binding.h"

namespace perfcast::runtime::mpi {

namespace {

using IntegerQuery = int (*)(Word, int*);

struct {
  int (*initialized)(int*);
  int (*type_size)(Word, int64_t*);
  IntegerQuery rank, size, remote_size, is_inter, topology, dimensions;
  int (*graph_degree)(Word, int, int*);
  int (*distributed_degree)(Word, int*, int*, int*);
} ask;

template <typename Function>
bool load(Function& function, const void* library, const char* name) {
  function = reinterpret_cast<Function>(symbol_seen_from(library, name));
  return function != nullptr;
}

bool load_questions(const void* library) {
  return load(ask.initialized, library, "PMPI_Initialized") &&
         load(ask.type_size, library, "PMPI_Type_size_x") && load(ask.rank, library, "PMPI_Comm_rank") &&
         load(ask.size, library, "PMPI_Comm_size") &&
         load(ask.remote_size, library, "PMPI_Comm_remote_size") &&
         load(ask.is_inter, library, "PMPI_Comm_test_inter") &&
         load(ask.topology, library, "PMPI_Topo_test") && load(ask.dimensions, library, "PMPI_Cartdim_get") &&
         load(ask.graph_degree, library, "PMPI_Graph_neighbors_count") &&
         load(ask.distributed_degree, library, "PMPI_Dist_graph_neighbors_count");
}

// In the library itself: one that translates another ABI has the real MPI among its dependencies.
bool defines(const void* library, const char* name) {
  const void* symbol = symbol_seen_from(library, name);
  return symbol && same_library(symbol, library);
}

// The global scope comes first, since a program holds its own copy of each object that it names.
Word object(const void* library, const char* name) {
  void* global = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Word>(global ? global : symbol_seen_from(library, name));
}

// The constants are those of each family's mpi.h.
Abi recognise(const void* library) {
  if (defines(library, "ompi_mpi_comm_world")) {
    return {.known = true,
            .world = object(library, "ompi_mpi_comm_world"),
            .null_type = object(library, "ompi_mpi_datatype_null"),
            .in_place = 1,
            .root = -4,
            .cartesian = 1,
            .graph = 2};
  }
  if (defines(library, "MPIR_Dup_fn")) {
    return {.known = true,
            .int_handles = true,
            .world = 0x44000000,
            .null_type = 0x0c000000,
            .in_place = ~Word{0},
            .root = -3,
            .cartesian = 2,
            .graph = 1};
  }
  return {};
}

int answer(IntegerQuery question, Word communicator) {
  int value = 0;
  question(communicator, &value);
  return value;
}

}  // namespace

void learn_abi(const void* init, bool has_session) {
  if (abi.known) return;
  // `init` may be a profiling tool's, so the library is told by a function that tools leave alone.
  const void* library = symbol_seen_from(init, "PMPI_Initialized");
  if (!library) library = dlsym(RTLD_NEXT, "PMPI_Initialized");
  int initialized = 0;  // It is not, when a serial stub took the call.
  if (library && load_questions(library) &&
      (has_session || (ask.initialized(&initialized) == 0 && initialized))) {
    abi = recognise(library);
    abi.library = library;
    counts_bytes = abi.known;
  }
  dlerror();
}

std::optional<WorldPlace> place_in_world(Word session) {
  int (*group_of)(Word, const char*, Word*) = nullptr;
  int (*release)(Word*) = nullptr;
  IntegerQuery rank = nullptr;
  IntegerQuery size = nullptr;
  const bool has_all = load(group_of, abi.library, "PMPI_Group_from_session_pset") &&
                       load(release, abi.library, "PMPI_Group_free") &&
                       load(rank, abi.library, "PMPI_Group_rank") &&
                       load(size, abi.library, "PMPI_Group_size");
  dlerror();
  Word group = 0;
  if (!has_all || group_of(session, "mpi://WORLD", &group) != 0) return std::nullopt;
  const Word own = handle_in(reinterpret_cast<Word>(&group), 0);
  const WorldPlace place{answer(rank, own), answer(size, own)};
  release(&group);
  return place;
}

Word handle_in(Word array, int index) {
  return abi.int_handles ? reinterpret_cast<const uint32_t*>(array)[index]
                         : reinterpret_cast<const Word*>(array)[index];
}

uint64_t bytes_of(int64_t count, Word type) {
  if (count <= 0 || handle(type) == abi.null_type) return 0;
  int64_t size = 0;
  ask.type_size(type, &size);
  return size > 0 ? static_cast<uint64_t>(count) * size : 0;
}

int rank_in(Word communicator) { return answer(ask.rank, communicator); }
int size_of(Word communicator) { return answer(ask.size, communicator); }
bool is_inter(Word communicator) { return answer(ask.is_inter, communicator) != 0; }
int peers_in(Word communicator) {
  return answer(is_inter(communicator) ? ask.remote_size : ask.size, communicator);
}

int neighbours_in(Word communicator) {
  const int topology = answer(ask.topology, communicator);
  if (topology == abi.cartesian) return 2 * answer(ask.dimensions, communicator);
  int destinations = 0;
  if (topology == abi.graph) {
    ask.graph_degree(communicator, rank_in(communicator), &destinations);
  } else if (topology > 0) {  // MPI_UNDEFINED is negative.
    int sources = 0;
    int weighted = 0;
    ask.distributed_degree(communicator, &sources, &destinations, &weighted);
  }
  return destinations;
}

}  // namespace perfcast::runtime::mpi
