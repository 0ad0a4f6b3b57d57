#include "workloads/program/world.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string>

#include "base/error.h"

namespace perfcast::workloads {
namespace {

bool without_mpi = false;
double mapped_at_start = 0;  // bytes, by the libraries and MPI

double mapped_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

int abort_job(const char* what) {
  fmt::print(stderr, "error: rank {}: {}\n", my_rank(), what);
  if (!without_mpi) MPI_Abort(MPI_COMM_WORLD, 1);
  return 1;
}

int exit_status_of(const std::function<void()>& work) {
  try {
    work();
    return 0;
  } catch (const base::Error& error) {
    if (my_rank() == 0) fmt::print(stderr, "error: {}\n", error.what());
    if (my_rank() == 0 && !error.fix().empty()) fmt::print(stderr, "  {}\n", error.fix());
    return dynamic_cast<const base::BadInput*>(&error) ? 2 : 1;
  } catch (const std::bad_alloc&) {
    return abort_job("out of memory; use more nodes or a smaller input");
  } catch (const std::exception& error) {
    return abort_job(error.what());
  }
}

}  // namespace

int run_job(const std::function<void()>& work, int thread_support) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, thread_support, &provided);
  mapped_at_start = mapped_bytes();
  const int status = exit_status_of([&] {
    if (provided < thread_support) throw base::Error("this MPI lacks the support for threads that is needed");
    work();
  });
  MPI_Finalize();
  return status;
}

int run_on_one_rank(const std::function<void()>& work) {
  // Open MPI, MPICH and Slurm each set one of the two.
  without_mpi = !std::getenv("PMIX_RANK") && !std::getenv("PMI_RANK");
  if (without_mpi) return exit_status_of(work);
  return run_job([&] { on_rank_0(work); });
}

int my_rank() {
  int rank = 0;
  if (!without_mpi) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

void together(const std::function<void()>& step) {
  const int nobody = rank_count();
  int failed = nobody;
  int bad_input = 0;
  std::string what;
  std::string fix;
  try {
    step();
  } catch (const base::Error& error) {
    failed = my_rank();
    bad_input = dynamic_cast<const base::BadInput*>(&error) != nullptr;
    what = error.what();
    fix = error.fix();
  } catch (const std::bad_alloc&) {
    failed = my_rank();
    bad_input = 1;
    what = fmt::format("this input does not fit in the memory of rank {}", failed);
    fix = "give it more memory, or a smaller input";
  }
  int first_failed = nobody;
  MPI_Allreduce(&failed, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (first_failed == nobody) return;
  broadcast_list(what, first_failed);
  broadcast_list(fix, first_failed);
  MPI_Bcast(&bad_input, 1, MPI_INT, first_failed, MPI_COMM_WORLD);
  if (bad_input) throw base::BadInput(what, fix);
  throw base::Error(what, fix);
}

void on_rank_0(const std::function<void()>& step) {
  together([&] {
    if (my_rank() == 0) step();
  });
}

void require_memory(double bytes, const char* fix) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  double needed = 0;
  MPI_Allreduce(&bytes, &needed, 1, MPI_DOUBLE, MPI_SUM, node);
  MPI_Comm_free(&node);
  const auto present = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  rlimit cap{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &cap);
  together([&] {
    if (const double allowed = static_cast<double>(cap.rlim_cur) - mapped_at_start; bytes > allowed) {
      throw base::BadInput(
          fmt::format("this input needs about {:.1f} GB on a rank to which ulimit -v leaves {:.1f} GB",
                      bytes / 1e9, allowed / 1e9),
          fix);
    }
    if (needed <= present) return;
    throw base::BadInput(fmt::format("this input needs about {:.1f} GB on a node that has {:.1f} GB",
                                     needed / 1e9, present / 1e9),
                         fix);
  });
}

void broadcast_bytes(std::span<std::byte> bytes, int from) {
  constexpr size_t most_at_once = 1 << 30;  // MPI counts in int
  for (size_t done = 0; done < bytes.size(); done += most_at_once) {
    MPI_Bcast(&bytes[done], static_cast<int>(std::min(most_at_once, bytes.size() - done)), MPI_BYTE, from,
              MPI_COMM_WORLD);
  }
}

double sum_over_ranks(double value) {
  double sum = 0;
  MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

uint64_t sum_over_ranks(uint64_t value) {
  uint64_t sum = 0;
  MPI_Allreduce(&value, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

}  // namespace perfcast::workloads
