// The compilers over each MPI, and on Fortran.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

class Compiling : public testing::Test {
 protected:
  Compiling() {
    box.output(
        R"(cp "$SOURCE"/tests/{packaging/install_programs/*.f90,instrument/mpi_programs/allreduce.*} .)");
  }

  bool without_flang() const { return box.run("perfcast-fortran --version").status != 0; }

  // Of the last run: "LINE NAME" and the sum over ranks, without the loops' own bounds and cursors.
  std::map<std::string, double> features(const std::string& kind) const {
    std::map<std::string, double> found;
    const Json run = box.json("perfcast show --json");
    for (const auto& feature : run.at("features")) {
      const std::string name = feature.at("name");
      const std::string what = name.substr(name.find(':') + 1);
      if (feature.at("kind") == kind && what.find('.') == std::string::npos)
        found[feature.at("line").dump() + " " + what] = feature.at("sum");
    }
    return found;
  }

  void expect_allreduce_counted(const std::string& launcher) const {
    box.output("perfcast run -- " + launcher + " -np 2 ./job");
    EXPECT_EQ(box.json("perfcast show --json").at("mpi").at("MPI_Allreduce").at("bytes"), 2 * 5 * 3 * 8);
    EXPECT_THAT(features("loop"), testing::ElementsAre(testing::Pair(testing::_, 2 * 5)));
  }

  static constexpr const char* mpich_launcher = "mpirun.mpich -launcher fork -hosts 127.0.0.1";
  Sandbox box;
};

TEST_F(Compiling, TheCAndCxxCompilersGoThroughMpichsWrappers) {
  if (box.run("command -v mpicc.mpich").status != 0) GTEST_SKIP() << "MPICH is not installed";
  for (const char* compiler : {"PERFCAST_MPICC=mpicc.mpich perfcast-mpicc allreduce.c",
                               "cp allreduce.c a.cpp; PERFCAST_MPICXX=mpicxx.mpich perfcast-mpicxx a.cpp"}) {
    EXPECT_THAT(box.output(std::string(compiler) + " -O0 -o job && ldd job"), testing::HasSubstr("libmpich"));
    expect_allreduce_counted(mpich_launcher);
  }
}

TEST_F(Compiling, FortranLoopsAreCountedAsTheSourceReadsAndInputsAreRecorded) {
  if (without_flang()) GTEST_SKIP() << "Flang is not installed";
  const std::map<std::string, double> loops = {{"11 main:do(i=1,n)", 50},
                                               {"12 main:do(j=n,1,-2)", 50 * 25},
                                               {"17 main:while(k<n)", 17},
                                               {"21 main:do", 51},
                                               {"26 main:do(i=1,2*n)", 55},
                                               {"31 main:concurrent(i=1:n,j=1:n)", 50 * 50},
                                               {"34 main:do(i=1,sum(int(0*u(1:n))+3))", 150},
                                               {"38 main:do(i=1,7*n)", 350}};
  const std::string plain = box.output("perfcast-fortran -O0 loops.f90 -o job && ./job 50,1.5");
  for (const std::string flags : {"-O0", "-O3", "-O2 -fopenmp"}) {
    SCOPED_TRACE(flags);
    EXPECT_EQ(box.output("perfcast-fortran " + flags + " loops.f90 -o job && perfcast run -- ./job 50,1.5"),
              plain);
    EXPECT_EQ(features("loop"), loops);
    EXPECT_EQ(features("value"), (std::map<std::string, double>{{"9 main:n", 50}, {"9 main:scale", 1.5}}));
  }
}

TEST_F(Compiling, AFortranJobIsProbed) {
  if (without_flang()) GTEST_SKIP() << "Flang is not installed";
  const Json said = box.json(R"(perfcast-fortran -O2 sleeper.f90 -o sleeper
      for steps in 20 30 45 64; do for pause in 10 16 25; do perfcast run -- ./sleeper $steps $pause & done; done
      wait; perfcast train sleeper > /dev/null && perfcast predict sleeper --json -- ./sleeper 3000 20)");
  // A busy machine oversleeps, in the recorded runs too. The job sleeps 37 times as long as the longest.
  const Json runs = box.json("perfcast runs --json")["runs"];
  const Json longest = std::ranges::max(runs, {}, [](const Json& run) -> double { return run["seconds"]; });
  EXPECT_GT(said.at("seconds"), 30);
  EXPECT_LT(said.at("seconds"), 150 * longest["seconds"].get<double>());
  EXPECT_EQ(said.at("finished"), false);
}

TEST_F(Compiling, FortranUsesEitherMpiThroughItsHeaderOrAModuleMadeOfIt) {
  if (without_flang()) GTEST_SKIP() << "Flang is not installed";
  box.output("perfcast-mpifort allreduce.F90 -o job");
  expect_allreduce_counted("mpirun");
  if (box.run("command -v mpifort.mpich").status != 0) GTEST_SKIP() << "MPICH is not installed";
  box.write("mpi.f90", "module mpi\ninclude 'mpif.h'\nend module\n");
  box.output("PERFCAST_MPIFORT=mpifort.mpich perfcast-mpifort -O0 -DMODULE=mpi mpi.f90 allreduce.F90 -o job");
  expect_allreduce_counted(mpich_launcher);
}

}  // namespace
}  // namespace perfcast::tests
