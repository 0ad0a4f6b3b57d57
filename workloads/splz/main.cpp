// The splz program: picks the subcommand.
#include <string>

#include "base/error.h"
#include "base/input.h"
#include "workloads/program/output.h"
#include "workloads/program/world.h"
#include "workloads/splz/commands.h"

namespace {

constexpr const char* usage = R"(Shortest paths on road networks, from the compressed trees of all sources.
Usage: splz COMMAND [OPTIONS]

Commands, each with its own --help:
  build    Make the index of a graph
  query    The shortest paths from one source
  check    Compare an index with Dijkstra's algorithm
  bench    Time an index against Dijkstra's algorithm

Examples:
  mpirun -np 4 splz build rome99.gr --out rome.splz
  splz query rome.splz --source 1 --target 3000
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace perfcast::workloads;
  const std::string command = argc > 1 ? argv[1] : "";
  if (command == "build") return run_job([&] { splz::build(argc - 1, argv + 1); }, MPI_THREAD_FUNNELED);
  if (command == "check") return run_job([&] { splz::check(argc - 1, argv + 1); });
  return run_on_one_rank([&] {
    if (command == "query") return splz::query(argc - 1, argv + 1);
    if (command == "bench") return splz::bench(argc - 1, argv + 1);
    if (command == "--help" || command == "-h") return print_once(usage);
    throw perfcast::base::BadInput(
        command.empty() ? "a command is missing" : perfcast::base::excerpt(command) + " is not a command",
        "start with build, query, check or bench; see: splz --help");
  });
}
