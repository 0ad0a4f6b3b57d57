#include "collector/installation.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "collector/job/environment.h"
#include "collector/job/job.h"
#include "collector/probe/probed_job.h"
#include "collector/profile/profile.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/guard_protocol.h"
#include "instrument/trace/meter.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr double longest_step_seconds = 60;
constexpr const char* counting_program = "int main(void) { for (int i = 0; i < 7; i++) {} }\n";

struct ToolAnswer {
  bool ok = false;
  std::string first_line;
};

ToolAnswer ask(base::Command command, const fs::path& folder) {
  command.output = folder / "output";
  fs::remove(command.output);
  try {
    ChildJob job(command);
    const auto ending = job.wait(longest_step_seconds);
    job.stop(0);
    const std::string output = base::read_file(command.output);
    return {ending && ending->status == base::Status::ok, output.substr(0, output.find('\n'))};
  } catch (const base::Error& fault) {
    return {false, fault.what()};
  }
}

InstallationCheck check_library(const char* name, const char* file) {
  const fs::path path = base::library_folder() / file;
  return {name, fs::exists(path), path, "build and install Perfcast again", true};
}

InstallationCheck check_store(const fs::path& store) {
  fs::path existing = fs::absolute(store).lexically_normal();
  std::error_code ignored;
  while (!fs::exists(existing, ignored)) existing = existing.parent_path();
  const bool ok = fs::is_directory(existing, ignored) && access(existing.c_str(), W_OK) == 0 &&
                  fs::space(existing, ignored).available > 0;
  return {"store", ok, fs::absolute(store).lexically_normal().string() + (ok ? "" : " cannot be written"),
          "name another folder with --store or PERFCAST_STORE"};
}

InstallationCheck check_guard(const fs::path& folder) {
  try {
    const auto ending = ProbedJob({"true"}, folder, ProbeMode::guarded).wait(longest_step_seconds);
    if (!ending || ending->status != base::Status::ok) throw base::Error("a trial job did not run under it");
    return {"guard", true, "keeps a probed job from your files"};
  } catch (const base::Error& fault) {
    return {"guard", false, fault.what(), "probe with --in-place, on a copy of the job's folder"};
  }
}

void check_recording(const fs::path& programs, const fs::path& folder,
                     std::vector<InstallationCheck>& checks) {
  base::write_file(folder / "count.c", counting_program);
  const std::string compiler = programs / "perfcast-cc";
  ToolAnswer answer = ask({{compiler, folder / "count.c", "-o", folder / "count"}}, folder);
  Profile profile;
  if (answer.ok) {
    answer = ask({{folder / "count"}, job_environment(folder, {{trace::folder_variable, folder}})}, folder);
    profile = read_profile(folder, {}, true);
  }
  const bool counted = std::ranges::any_of(
      profile.features, [](const Feature& f) { return f.kind == trace::Kind::loop && f.sum == 7; });
  checks.push_back({"compilers", counted,
                    counted     ? ask({{compiler, "--version"}}, folder).first_line
                    : answer.ok ? "a test program's loop was not counted"
                                : answer.first_line,
                    "install Clang and LLVM (Debian: clang-" LLVM_MAJOR " llvm-" LLVM_MAJOR
                    "-dev), then build Perfcast again"});
  if (!counted) return;

  base::write_file(folder / "threads.c",
                   "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n");
  answer = ask({{compiler, "-fopenmp", folder / "threads.c", "-o", folder / "threads"}}, folder);
  checks.push_back({"OpenMP", answer.ok, answer.ok ? "-fopenmp builds" : answer.first_line,
                    "install LLVM's OpenMP library (Debian: libomp-" LLVM_MAJOR "-dev)"});

  std::vector<std::string> counters;
  for (const Feature& feature : profile.features) {
    if (feature.kind == trace::Kind::counter) counters.push_back(feature.name);
  }
  checks.push_back(
      {"counters", !counters.empty(),
       counters.empty() ? "PAPI gives none" : fmt::to_string(fmt::join(counters, ", ")),
       "build Perfcast with PAPI (Debian: libpapi-dev), and set kernel.perf_event_paranoid to 2 or less"});
}

InstallationCheck check_cuda_compiler(const fs::path& programs, const fs::path& folder) {
  base::write_file(folder / "kernel.cu", "__global__ void kernel() {}\n");
  const ToolAnswer answer =
      ask({{programs / "perfcast-nvcc", "-c", folder / "kernel.cu", "-o", folder / "kernel.o"}}, folder);
  return {"CUDA compiler", answer.ok, answer.ok ? "perfcast-nvcc builds" : answer.first_line,
          "for CUDA programs, install or load a CUDA toolkit that accepts Clang " LLVM_MAJOR};
}

InstallationCheck check_gpu(const fs::path& folder) {
  if (!fs::exists(base::library_folder() / trace::injection_library))
    return {"GPU", false, "Perfcast was built without CUDA",
            "for GPU jobs, build it where the toolkit and CUPTI's headers are"};
  const ToolAnswer answer =
      ask({{"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"}}, folder);
  return {"GPU", answer.ok, answer.first_line, "for GPU jobs, try this on a node with NVIDIA's driver"};
}

InstallationCheck check_fortran_compiler(const fs::path& programs, const fs::path& folder) {
  base::write_file(folder / "empty.f90", "end\n");
  const ToolAnswer answer =
      ask({{programs / "perfcast-fortran", folder / "empty.f90", "-o", folder / "empty"}}, folder);
  return {"Fortran compiler", answer.ok, answer.ok ? "perfcast-fortran builds" : answer.first_line,
          "for Fortran programs, install Flang " LLVM_MAJOR " (Debian: flang-" LLVM_MAJOR ")"};
}

}  // namespace

std::vector<InstallationCheck> check_installation(const fs::path& store) {
  std::vector<InstallationCheck> checks = {
      check_library("runtime", trace::runtime_library), check_library("probe", trace::guard::program),
      check_library("memory meter", trace::meter_program), check_store(store)};
  const fs::path folder = fs::temp_directory_path() / ("perfcast-doctor-" + base::new_run_id());
  fs::create_directory(folder);
  const fs::path programs = (base::library_folder() / "../../bin").lexically_normal();
  checks.push_back(check_guard(folder));
  check_recording(programs, folder, checks);
  const char* install_mpi = "install or load an MPI (Debian: libopenmpi-dev openmpi-bin)";
  const ToolAnswer launcher = ask({{"mpirun", "--version"}}, folder);
  checks.push_back({"MPI launcher", launcher.ok, launcher.first_line, install_mpi});
  const auto wrapper = base::find_program("mpicc");
  checks.push_back(
      {"MPI compiler", wrapper.has_value(), wrapper.value_or("mpicc is not on PATH"), install_mpi});
  checks.push_back(check_fortran_compiler(programs, folder));
  checks.push_back(check_cuda_compiler(programs, folder));
  checks.push_back(check_gpu(folder));
  fs::remove_all(folder);
  for (InstallationCheck& check : checks) {
    if (check.ok) check.fix.clear();
  }
  return checks;
}

}  // namespace perfcast::collector
