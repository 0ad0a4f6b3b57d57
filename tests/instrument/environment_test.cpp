// Jobs whose scripts change the environment, or start many programs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

class ScriptedJob : public testing::Test {
 protected:
  ScriptedJob() {
    box.write("count.c", R"(#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  for (int i = 0; i < 5 * argc; i++) usleep(argc > 1 ? atoi(argv[1]) : 1);
})");
    box.output("perfcast-cc -O2 count.c -o count");
  }

  std::vector<double> counts_of(const std::string& job) const {
    const Outcome outcome = box.run("perfcast run -- " + job);
    EXPECT_EQ(std::tuple(outcome.status, outcome.err), std::tuple(0, "")) << job;
    return sums_at(box.json("perfcast show --json"), "loop", 4);
  }

  Sandbox box;
};

TEST_F(ScriptedJob, IsCountedWhateverItDoesToTheEnvironment) {
  for (const char* job :
       {"sh -c 'export LD_PRELOAD=libm.so.6; ./count'", "bash -c 'LD_PRELOAD= ./count; :'",
        "bash -c 'unset LD_PRELOAD; sh -c ./count'", "env -i ./count",
        "env LD_PRELOAD=libm.so.6 nice ./count",
        R"(python3 -c 'import subprocess; subprocess.run("./count", env={})')",
        R"(python3 -c 'import os; os.environ["LD_PRELOAD"] = "libm.so.6"; os.system("./count")')"})
    EXPECT_THAT(counts_of(job), testing::ElementsAre(5)) << job;
}

TEST_F(ScriptedJob, IsCountedByWhicheverCallItIsStarted) {
  box.write("start.c", R"(#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char** argv) {
  char *name = "./count", *words[] = {name, "1", NULL}, *own[] = {"LD_PRELOAD=libm.so.6", NULL};
  clearenv();
  switch (atoi(argv[1])) {
    case 0: return execl(name, name, "1", NULL);
    case 1: return execlp(name, name, "1", NULL);
    case 2: return execle(name, name, "1", NULL, own);
    case 3: return execv(name, words);
    case 4: return execvpe(name, words, own);
    case 5: return fexecve(open(name, O_RDONLY), words, own);
    case 6: return posix_spawn(NULL, name, NULL, NULL, words, own) || wait(NULL) < 0;
    case 7: return posix_spawnp(NULL, name, NULL, NULL, words, NULL) || wait(NULL) < 0;
    default: return pclose(popen("./count 1", "r"));
  }
})");
  box.output("cc -w start.c -o start");
  for (int call = 0; call <= 8; ++call)
    EXPECT_THAT(counts_of("./start " + std::to_string(call)), testing::ElementsAre(10)) << call;
}

TEST_F(ScriptedJob, KeepsItsOwnPreloadsAndCanOptOut) {
  EXPECT_THAT(box.output("perfcast run -- env LD_PRELOAD=libm.so.6 printenv LD_PRELOAD"),
              testing::StartsWith("libm.so.6:"));
  EXPECT_EQ(box.output("perfcast run -- env PERFCAST_TRACE_DIR= LD_PRELOAD= printenv LD_PRELOAD"), "\n");
  EXPECT_THAT(counts_of("env PERFCAST_TRACE_DIR= ./count"), testing::IsEmpty());
  EXPECT_EQ(
      box.output("cp /usr/bin/printenv apptainer; perfcast run -- env LD_PRELOAD= ./apptainer LD_PRELOAD"),
      "\n");
}

TEST_F(ScriptedJob, MaySetTheSanitizersOptions) {
  box.write("bad.c", "#include <stdlib.h>\nint main(int n) { char* p = malloc(1); free(p); return p[n]; }");
  box.output("gcc -w -fsanitize=address bad.c -o bad");
  EXPECT_EQ(box.run("perfcast run -- sh -c 'export ASAN_OPTIONS=exitcode=42:symbolize=0; ./bad'").status, 42);
}

TEST_F(ScriptedJob, IsProbedAfterManyOtherPrograms) {
  box.write("main.c",
            "#include <unistd.h>\nint main(int n) { for (int i = 0; i < 6000 * n; i++) usleep(10000); }");
  box.write("job.sh", "for i in $(seq 60); do ./count; done; ./main");
  box.output("perfcast-cc -w -O2 main.c -o main");
  const Json answer = box.json("perfcast predict --max-probe 20s --json -- sh job.sh");
  EXPECT_GT(answer["seconds"], 55);
  EXPECT_LT(answer["seconds"], 200);
}

TEST_F(ScriptedJob, KeepsTheTraceOfItsLongestProgram) {
  box.write("job.sh",
            "short() { for i in $(seq 30); do ./count; done; }; short; cp count long; ./long 40000; short");
  box.output("perfcast run -- sh job.sh && perfcast show --trace trace.json");
  EXPECT_THAT(box.read("trace.json"), testing::HasSubstr("long"));
}

TEST_F(ScriptedJob, HasNoValueWhereTheLastIsNaN) {
  box.write("diverge.c", R"(#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  double loss = atof("0.5") * argc;
  usleep(200000);
  loss = atof(argv[1]);
  return loss == 7;
})");
  const auto has_loss = [&](const std::string& last) {
    box.output("perfcast run -- ./diverge " + last);
    return !feature_named(box.json("perfcast show --json"), "diverge.c:main:loss").is_null();
  };
  box.output("perfcast-cc -O2 diverge.c -o diverge");
  EXPECT_TRUE(has_loss("0.1"));
  EXPECT_FALSE(has_loss("nan"));
  EXPECT_FALSE(has_loss("inf"));
}

}  // namespace
}  // namespace perfcast::tests
