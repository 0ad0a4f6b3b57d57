// The drop-in compilers. Each is Clang or Flang with the plugin; the MPI ones go through the MPI's own
// wrapper, which knows its flags, and have it call the plain one. So does the CUDA one, with nvcc.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "instrument/compiler/arguments.h"
#include "instrument/trace/environment.h"

namespace perfcast::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view program = PROGRAM_NAME;
constexpr bool for_mpi = program.starts_with("perfcast-mpi");
constexpr bool for_cuda = program == "perfcast-nvcc";
constexpr bool for_fortran = program.ends_with("fort") || program.ends_with("fortran");
constexpr bool for_cxx = program.ends_with("++") || program.ends_with("xx");

[[noreturn]] void fail(const std::string& what, const std::string& fix) {
  std::fprintf(stderr, "%s: error: %s\n  %s\n", PROGRAM_NAME, what.c_str(), fix.c_str());
  std::exit(1);
}

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

[[noreturn]] void become(const std::string& command, const CompilerArguments& arguments,
                         const std::string& fix) {
  std::vector<const char*> words = {command.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execvp(words[0], const_cast<char* const*>(words.data()));
  fail("cannot run " + command + ": " + std::strerror(errno), fix);
}

// A plugin works only in the LLVM that it was built for; in another it crashes.
void check_version(const std::string& clang, const std::string& variable) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(("\"$" + variable + "\" -dumpversion").c_str(), "r"),
                                                   pclose);
  std::array<char, 32> text{};
  if (!pipe || !std::fgets(text.data(), text.size(), pipe.get())) return;
  const std::string version(text.data(), std::strcspn(text.data(), ".\n"));
  if (version == LLVM_MAJOR) return;
  fail(clang + " is version " + version + ", and Perfcast's pass was built for Clang " LLVM_MAJOR,
       "unset " + variable + ", or build Perfcast with -DPERFCAST_LLVM_VERSION=" + version);
}

[[noreturn]] void run_mpi_wrapper(const CompilerArguments& user, const fs::path& programs) {
  // The wrappers split these at spaces, so they get a bare name and the folder goes on PATH.
  setenv("PATH", (programs.string() + ":" + setting("PATH", "")).c_str(), 1);
  for (const char* name : {"OMPI_CC", "MPICH_CC", "I_MPI_CC"}) setenv(name, "perfcast-cc", 1);
  for (const char* name : {"OMPI_CXX", "MPICH_CXX", "I_MPI_CXX"}) setenv(name, "perfcast-c++", 1);
  for (const char* name : {"OMPI_FC", "MPICH_FC", "I_MPI_FC", "I_MPI_F90"})
    setenv(name, "perfcast-fortran", 1);
  const std::string variable = for_fortran ? "PERFCAST_MPIFORT"
                               : for_cxx   ? "PERFCAST_MPICXX"
                                           : "PERFCAST_MPICC";
  become(setting(variable.c_str(), for_fortran ? "mpifort"
                                   : for_cxx   ? "mpicxx"
                                               : "mpicc"),
         user, "install or load an MPI, or name its compiler in " + variable);
}

// nvcc keeps the device code, and hands the host code to a compiler of our choice.
[[noreturn]] void run_nvcc(CompilerArguments user, const fs::path& programs) {
  const std::string asked = take_host_compiler(user).value_or(setting("NVCC_CCBIN", ""));
  const std::string name = fs::path(asked).filename();
  if (name.starts_with("mpi")) setenv("PERFCAST_MPICXX", asked.c_str(), 1);
  const bool with_mpi = name.starts_with("mpi") || name.starts_with("perfcast-mpi");
  user.insert(user.begin(), {"-ccbin", programs / (with_mpi ? "perfcast-mpicxx" : "perfcast-c++")});
  become(setting("PERFCAST_NVCC", "nvcc"), user,
         "install or load the CUDA toolkit, or name its nvcc in PERFCAST_NVCC");
}

[[noreturn]] void run_clang(const CompilerArguments& user, const fs::path& programs) {
  const std::string keep = setting(trace::keep_variable, "");
  if (!keep.empty() && access(keep.c_str(), R_OK) != 0) {
    fail("cannot read " + keep + ", named by " + trace::keep_variable + ": " + std::strerror(errno),
         "give the absolute path of the file from: perfcast train APP --keep-list FILE");
  }
  const std::string variable = for_fortran ? "PERFCAST_FC" : for_cxx ? "PERFCAST_CXX" : "PERFCAST_CC";
  const std::string chosen = setting(variable.c_str(), "");
  if (!chosen.empty()) check_version(chosen, variable);
  if (for_fortran) {
    become(chosen.empty() ? CLANG_FOLDER "/flang-new" : chosen,
           instrumenting_fortran(user, programs.parent_path() / LIBRARY_FOLDER),
           "install Flang " LLVM_MAJOR " (Debian: flang-" LLVM_MAJOR "), or name it in " + variable);
  }
  become(chosen.empty() ? CLANG_FOLDER + std::string(for_cxx ? "/clang++" : "/clang") : chosen,
         instrumenting(user, programs.parent_path() / LIBRARY_FOLDER),
         "install Clang " LLVM_MAJOR ", or name it in " + variable);
}

}  // namespace
}  // namespace perfcast::compiler

int main(int argc, char** argv) {
  using namespace perfcast::compiler;
  std::error_code ignored;
  const std::filesystem::path programs =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const CompilerArguments user(argv + 1, argv + argc);
  if (for_cuda) run_nvcc(user, programs);
  if (for_mpi) run_mpi_wrapper(user, programs);
  run_clang(user, programs);
}
