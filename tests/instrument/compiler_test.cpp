#include <gmock/gmock.h>

#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Compiler : public testing::Test {
 protected:
  Compiler() {
    box.write("a.c", "int main(void) { for (volatile int i = 0; i < 7; i++) {} }\n");
    box.write("ranks.c", R"(#include <mpi.h>
int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (volatile int i = 0; i < 7 * (rank + 1); i++) {}
  if (rank == 1) MPI_Wtime();
  MPI_Finalize();
})");
  }

  Json recorded(const std::string& job, const std::string& feature = "a.c:main:for(i<7)") const {
    return feature_named(box.json("perfcast run -- " + job + " && perfcast show --json"), feature);
  }

  Sandbox box;
};

TEST_F(Compiler, QuestionsAndPreprocessingWorkWithoutWarnings) {
  for (const std::string compiler :
       {"perfcast-cc", "perfcast-c++ -x c", "perfcast-mpicc", "perfcast-mpicxx -x c"}) {
    EXPECT_THAT(box.output(compiler + " --version"), HasSubstr("clang version"));
    EXPECT_THAT(box.output(compiler + " -Werror -E a.c 2>&1"),
                AllOf(HasSubstr("int main"), Not(HasSubstr("warning"))));
    EXPECT_EQ(box.output(compiler + " -Werror -M a.c 2>&1"), "a.o: a.c\n");
    EXPECT_EQ(box.output(compiler + " -Werror -c a.c 2>&1"), "");
  }
  EXPECT_EQ(box.output("perfcast-cc -v 2>/dev/null && perfcast-cc -Werror a.o 2>&1 && perfcast-cc -S a.c && "
                       "perfcast-cc -Werror -c a.s 2>&1"),
            "");
}

TEST_F(Compiler, ErrorsAndTheirStatusPassThrough) {
  const Outcome outcome = box.run("echo 'int x = ;' > bad.c; perfcast-cc -c bad.c");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("bad.c:1:9: error"));
}

TEST_F(Compiler, DebugInformationIsThereOnlyWhenAskedFor) {
  EXPECT_THAT(box.output("perfcast-cc -c a.c && readelf -S a.o"), Not(HasSubstr(".debug_")));
  EXPECT_THAT(box.output("perfcast-cc -g -c a.c && readelf -S a.o"), HasSubstr(".debug_info"));
}

TEST_F(Compiler, ResponseFilesAreRead) {
  box.output("echo '-O2 -g0 -static a.c -o \"my job\"' > flags && perfcast-cc @flags");
  EXPECT_EQ(recorded("'./my job'")["sum"], 7);
}

TEST_F(Compiler, StandardInputAndBitcodeAreCountedOnce) {
  box.output(
      "perfcast-cc -O1 -x c - -emit-llvm -c -o a.bc < a.c && perfcast-cc -O2 a.bc -o job && perfcast run -- "
      "./job");
  EXPECT_THAT(sums_at(box.json("perfcast show --json"), "loop", 1), testing::ElementsAre(7));
}

TEST_F(Compiler, MakeTakesTheMpiCompilerAndRanksAreSummed) {
  box.output("make CC=perfcast-mpicc CFLAGS=-O2 ranks");
  const Json loop = recorded("mpirun -np 2 ./ranks", "ranks.c:main:for(i<7*(rank+1))");
  EXPECT_EQ(std::tuple(loop["min"], loop["max"], loop["sum"]), std::tuple(7, 14, 21));
  const Json branch = feature_named(box.json("perfcast show --json"), "ranks.c:main:if(rank==1)");
  EXPECT_EQ(std::tuple(branch["min"], branch["max"]), std::tuple(0, 1));
}

TEST_F(Compiler, CmakeTakesThemAndFindsMpi) {
  box.write("CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nfind_package(MPI REQUIRED)\n"
            "add_executable(job ranks.c)\ntarget_link_libraries(job MPI::MPI_C)\n");
  box.output("CC=perfcast-mpicc CXX=perfcast-c++ cmake -B b && cmake --build b");
  EXPECT_EQ(recorded("b/job", "ranks.c:main:for(i<7*(rank+1))")["sum"], 7);
}

TEST_F(Compiler, AutoconfTakesThem) {
  box.write("configure.ac",
            "AC_INIT([p],[1])\nAC_PROG_CC\nAC_PROG_CPP\nAC_CHECK_FUNCS([MPI_Init no_such_function])\n"
            "AC_CHECK_SIZEOF([long])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
  box.write("Makefile.in", "CC=@CC@\nCFLAGS=@CFLAGS@\n");
  EXPECT_THAT(box.output("autoconf && ./configure CC=perfcast-mpicc && make a"),
              AllOf(HasSubstr("MPI_Init... yes"), HasSubstr("no_such_function... no"),
                    HasSubstr("size of long... 8")));
  EXPECT_EQ(recorded("./a")["sum"], 7);
}

TEST_F(Compiler, AClangOfAnotherVersionIsNamedWithOurs) {
  box.write("old-clang", "#!/bin/sh\necho 14.0.6\n");
  const Outcome outcome = box.run("chmod +x old-clang && PERFCAST_CC=./old-clang perfcast-cc a.c");
  EXPECT_EQ(outcome.status, 1);
  const std::string ours = box.output("perfcast-cc -dumpversion | cut -d. -f1");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("is version 14"), HasSubstr("built for Clang " + ours)));
}

TEST_F(Compiler, AnInstallationWorksFromAFolderWithASpace) {
  box.output(R"(cmake --install "$BUILD" --prefix first && mv first 'my tools'
'my tools/bin/perfcast-mpicc' ranks.c -o job && 'my tools/bin/perfcast' run -- mpirun -np 2 ./job)");
  EXPECT_EQ(feature_named(box.json("perfcast show --json"), "ranks.c:main:for(i<7*(rank+1))")["sum"], 21);
}

}  // namespace
}  // namespace perfcast::tests
