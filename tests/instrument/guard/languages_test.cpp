// The guard holds whatever a job is written in, and however it is linked.
#include "tests/instrument/guard/guard_test.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class GuardedPrograms : public GuardTest {};

TEST_F(GuardedPrograms, C) {
  build("cc -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -w", "libc_job.c");
  EXPECT_THAT(probe_and_compare("../program && echo passed"), HasSubstr("plugin says 42\npassed"));
}

TEST_F(GuardedPrograms, Cxx) {
  build("c++ -std=c++17", "filesystem_job.cpp");
  EXPECT_THAT(probe_and_compare("../program"), HasSubstr("5 removed"));
}

TEST_F(GuardedPrograms, Fortran) {
  build("gfortran", "fortran_job.f90");
  EXPECT_THAT(probe_and_compare("../program"), HasSubstr("./log 644 old log\nappended\n"));
}

TEST_F(GuardedPrograms, FreePascal) {
  box.output("fpc -FU. -oprogram -FE. $SOURCE/tests/instrument/guard/guard_programs/pascal_job.pas");
  EXPECT_THAT(probe_and_compare("../program"), HasSubstr("./results 644 from Pascal"));
}

TEST_F(GuardedPrograms, Go) {
  box.write("main.go", R"(package main
import ("fmt"; "os"; "os/exec"; "sync")
func main() {
  var all sync.WaitGroup
  for i := 0; i < 50; i++ {
    all.Add(1)
    go func(name string) { os.WriteFile(name, []byte("go"), 0644); os.Rename(name, "results"); all.Done() }(fmt.Sprint(i))
  }
  all.Wait()
  fmt.Println(os.RemoveAll("out"), exec.Command("rm", "log").Run())
})");
  box.output("GOCACHE=$PWD/cache GOPATH=$PWD/go CGO_ENABLED=0 go build -o program main.go");
  EXPECT_THAT(probe_and_compare("../program"),
              AllOf(HasSubstr("<nil> <nil>"), HasSubstr("./results 644 go")));
}

TEST_F(GuardedPrograms, NodeFindsTheFileThatItHasMade) {
  EXPECT_THAT(probe_and_compare(R"(node -e 'const fs = require("fs"); fs.writeFileSync("new", "four")
    console.log(fs.statSync("new").size); fs.promises.rename("new", "results")')"),
              AllOf(testing::StartsWith("4\n"), HasSubstr("./results 644 four")));
}

TEST_F(GuardedPrograms, PythonWithCtypesAndWorkers) {
  box.write("job.py", R"(import ctypes, importlib, multiprocessing, sys
ctypes.CDLL("libc.so.6").unlink(b"results")
sys.path.insert(0, ".")
sys.dont_write_bytecode = True
with open("made.py", "w") as module: module.write("answer = 42")
with multiprocessing.Manager() as manager: print(manager.list([importlib.import_module("made").answer])))");
  EXPECT_THAT(probe_and_compare("/usr/bin/python3 ../job.py"), HasSubstr("[42]"));
}

TEST_F(GuardedPrograms, AVirtualEnvironmentThatTheJobMakes) {
  EXPECT_THAT(probe_and_compare(R"(/usr/bin/python3 -m venv --without-pip env
    printf '#!%s/env/bin/python\nimport sys; print(sys.prefix, __file__)' $PWD > tool; chmod +x tool; ./tool; rm -r env)"),
              HasSubstr("/user/env "));
}

TEST_F(GuardedPrograms, RawCallsAndIoUringInAStaticProgram) {
  build("cc -w -static -pthread", "raw_job.c", "&& ln -s $PWD/user/input user/outer");
  EXPECT_THAT(probe_and_compare("../program"),
              AllOf(HasSubstr("passed"), HasSubstr("./checkpoint 644 saved")));
}

TEST_F(GuardedPrograms, AStaticProgramThroughTheLoader) {
  build("cc -w -static-pie -pthread", "raw_job.c", "&& ln -s $PWD/user/input user/outer");
  EXPECT_THAT(probe_and_compare("$(ldd /bin/true | grep -o '/.*/ld-linux[^ ]*') ../program"),
              HasSubstr("passed"));
}

TEST_F(GuardedPrograms, ThreadsThatRaceAnExecOrAnExitAndAnIgnoredSignal) {
  build("cc -w -pthread", "racing_job.c");
  EXPECT_THAT(probe("for i in {1..150}; do ../program exec || echo killed; x=$(../program exit); done; "
                    "../program wait"),
              testing::StartsWith("waited 1\n"));
}

TEST_F(GuardedPrograms, AProgramLinkedAgainstMusl) {
  build("musl-gcc -w", "checkpoint_job.c");
  EXPECT_THAT(probe("../program"), HasSubstr("./checkpoint 644 torn"));
}

TEST_F(GuardedPrograms, ADeeplyBoundLibrary) {
  build("cc -shared -fPIC", "deep_bound_job.c", "&& mv program library.so");
  build("cc", "deep_bound_job.c");
  EXPECT_THAT(probe_and_compare("../program ../library.so"), HasSubstr("./results 644 deeply bound"));
}

TEST_F(GuardedPrograms, AProfilersOutput) {
  box.write("user/gmon.out", "an earlier profile\n");
  build("cc -w -pg", "reading_loop.c");
  EXPECT_THAT(probe("../program 1; head -c 4 gmon.out; rm gmon.out"), testing::StartsWith("gmon"));
}

TEST_F(GuardedPrograms, MpiIoUnderOpenMpi) {
  build("mpicc.openmpi", "mpi_job.c");
  EXPECT_THAT(probe_and_compare("mpirun.openmpi -np 2 -x LD_PRELOAD=libm.so.6 ../program"),
              HasSubstr("./checkpoint 644 ABd checkpoint"));
}

TEST_F(GuardedPrograms, MpiIoUnderMpich) {
  build("mpicc.mpich", "mpi_job.c");
  EXPECT_THAT(probe_and_compare("mpirun.mpich -np 2 ../program"),
              HasSubstr("./checkpoint 644 ABd checkpoint"));
}

TEST_F(GuardedPrograms, LeakSanitizerDoesNotFailTheJob) {
  for (const std::string sanitizer : {"address", "leak"}) {
    build("cc -fsanitize=" + sanitizer, "reading_loop.c");
    EXPECT_EQ(answer_for("ASAN_OPTIONS=detect_leaks=1 ../program 1")["complete"], true) << sanitizer;
  }
}

TEST_F(GuardedPrograms, ASetUidHelperIsNamedWhenTheJobFails) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  become_an_ordinary_user();
  box.output("install -m 4755 /bin/cat nvidia-modprobe; install -m 600 /dev/null secret");
  EXPECT_THAT(
      predict("-- ../nvidia-modprobe ../secret").err,
      HasSubstr("the probe may be the cause: nvidia-modprobe is set-uid, and ran without its rights"));
}

TEST_F(GuardedPrograms, ADebuggerIsToldWhyItFails) {
  box.write("main.c",
            "#include <sys/ptrace.h>\nint main(void) { return ptrace(PTRACE_TRACEME, 0, 0, 0) != 0; }");
  box.output("cc main.c -o debugger");
  EXPECT_THAT(predict("-- ../debugger").err, HasSubstr("debugger was denied ptrace"));
}

#ifdef __x86_64__
TEST_F(GuardedPrograms, A32BitCallIsRefused) {
  box.write(
      "main.c",
      R"(int main(void) { int result; asm volatile("int $0x80" : "=a"(result) : "a"(10), "b"("results")); return result; })");
  box.output("cc -no-pie -fno-pie main.c -o narrow");
  if (box.run("./narrow").status > 128 && box.run("./narrow").status < 192)
    GTEST_SKIP() << "the kernel has no such calls";
  EXPECT_THAT(predict("-- ../narrow").err,
              AllOf(HasSubstr("narrow makes the system calls of a 32-bit program"), HasSubstr("--in-place")));
}
#endif

}  // namespace
}  // namespace perfcast::tests
