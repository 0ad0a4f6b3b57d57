// The overlay, preloaded as a probe preloads it. The oracle is the same job, run afterwards on the real
// files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

// The user's files are in user/, and the job starts there.
class Overlay : public testing::Test {
 protected:
  Overlay() {
    for (const std::string name : {"results", "log", "checkpoint", "input", "out/a", "out/b", "out/deep/c"}) {
      box.write("user/" + name, "old " + name + "\n");
    }
    box.output(
        "ln -s out/deep user/latest && mkdir scratch && cp $BUILD/lib/perfcast/libperfcast_overlay.so .");
  }

  void build(const std::string& compiler, const std::string& source) const {
    box.output(compiler + " $SOURCE/tests/instrument/overlay_programs/" + source + " -o program");
  }

  std::string snapshot() const {
    return box.output(
        R"(find user -printf '%p %y %m %U %s %n %T@ %C@ %l\n' -type f -exec cksum {} + | sort)");
  }

  // The job's output, and then the files as the job sees them.
  std::string run(const std::string& job, const std::string& prefix) const {
    box.write("job.sh", "(" + job + R"(
) 2>&1
find . -type f -printf '%p %m ' -exec head -c 200 {} \; -printf '\0' -o -printf '%p %y %m %l\0' | sort -z | tr '\0' '\n')");
    return box.output("TOP=$PWD; cd user; " + launcher + " env " + prefix + " bash ../job.sh");
  }

  std::string probe(const std::string& job) const {
    const std::string before = snapshot();
    std::string seen =
        run(job, "LD_LIBRARY_PATH=$TOP LD_PRELOAD=libperfcast_overlay.so PERFCAST_OVERLAY_DIR=$TOP/scratch");
    EXPECT_EQ(snapshot(), before);
    return seen;
  }

  std::string probe_and_compare(const std::string& job) const {
    std::string seen = probe(job);
    EXPECT_EQ(seen, run(job, ""));
    return seen;
  }

  Sandbox box;
  std::string launcher;
};

TEST_F(Overlay, AShellJobSeesItsOwnChangesAndLeavesNone) {
  EXPECT_THAT(probe_and_compare(R"(set -e
    echo new > results; echo more >> log; mv checkpoint checkpoint.old; rm input; touch -d 2001-01-01 out/a
    echo linked >> latest/../b; ln out/b hard; echo twice >> hard; chmod 700 out; mkfifo pipe
    cp -a out kept; rm -rf out; mkdir out; cd out; /bin/pwd; echo fresh > a; cd ..
    sed -i s/old/edited/ log; tar cf - kept | tar xf - -C out; stat -c %y kept/a; echo * */*; ls -F)"),
              HasSubstr("./kept/b 644 old out/b\nlinked\ntwice\n"));
}

TEST_F(Overlay, AWorkingFolderFollowsItsRename) {
  EXPECT_THAT(
      probe_and_compare("cd out/deep; mv ../../out ../../moved; mkdir ../../out; echo new >> c; /bin/pwd"),
      HasSubstr("user/moved/deep\n"));
}

TEST_F(Overlay, AFolderShowsWhenItsEntriesChanged) {
  box.output("touch -d 2001-01-01 user/out");
  EXPECT_THAT(probe_and_compare("rm out/a; [ out -nt /bin/sh ] && echo newer"), HasSubstr("newer"));
}

TEST_F(Overlay, CoversTheCallsThatLibcMakesToItself) {
  build("cc -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -w", "libc_job.c");
  EXPECT_THAT(probe_and_compare("../program && echo passed"), HasSubstr("plugin says 42\npassed"));
}

TEST_F(Overlay, CoversTheCxxLibrary) {
  build("c++ -std=c++17", "filesystem_job.cpp");
  EXPECT_THAT(probe_and_compare("../program"), HasSubstr("5 removed"));
}

TEST_F(Overlay, CoversFortran) {
  build("gfortran", "fortran_job.f90");
  EXPECT_THAT(probe_and_compare("../program"), HasSubstr("./log 644 old log\nappended\n"));
}

TEST_F(Overlay, RanksShareTheirChangesWhileMpiKeepsItsOwnFiles) {
  build("mpicc", "mpi_job.c");
  EXPECT_THAT(probe_and_compare("mpirun -np 2 -x LD_PRELOAD=libm.so.6 ../program"),
              HasSubstr("./checkpoint 644 ABd checkpoint"));
  EXPECT_EQ(box.output("find scratch -name 'ompi.*' -o -name shm"), "");
}

TEST_F(Overlay, ACheckpointTornBySigkillIsNotTheUsers) {
  build("cc -w", "checkpoint_job.c");
  EXPECT_THAT(probe("../program"), HasSubstr("./checkpoint 644 torn\n./checkpoint.old 644 old checkpoint"));
}

TEST_F(Overlay, ProcessesThatRaceForAFileShareOneCopy) {
  box.output("head -c 30000000 /dev/zero | tr '\\0' x > user/log");
  EXPECT_THAT(probe("for i in {1..16}; do echo >> log & done; wait; wc -c log"), HasSubstr("30000016 log"));
}

TEST_F(Overlay, OneOfManyProcessesCreatesARemovedName) {
  EXPECT_THAT(probe("rm -r out; for i in {1..16}; do mkdir out 2>/dev/null && echo won & done | wc -l"),
              testing::StartsWith("1\n"));
}

TEST_F(Overlay, TruncatingAndRenamingCopyNothing) {
  box.output("for name in results checkpoint out/a; do yes | head -c 1000000 > user/$name; done");
  EXPECT_THAT(
      probe(
          "ulimit -f 100; echo new > results && mv checkpoint out && mv out moved && wc -c moved/checkpoint"),
      HasSubstr("1000000 moved/checkpoint"));
}

TEST_F(Overlay, AWriteFailsWhenTheCopyDoesNotFit) {
  box.output("yes | head -c 1000000 > user/log");
  EXPECT_THAT(probe("trap '' XFSZ; ulimit -f 100; echo more >> log; wc -c log"),
              HasSubstr("log: File too large\n1000000 log"));
}

TEST_F(Overlay, ChangesFailOnceTheScratchFolderIsGone) {
  box.output("rmdir scratch");
  EXPECT_THAT(probe("echo new > results || rm log || mkdir new || mv out moved || echo all failed"),
              HasSubstr("all failed"));
  EXPECT_NE(box.run("test -e scratch").status, 0);
}

TEST_F(Overlay, AScratchFolderAmongTheUsersFilesIsNotListed) {
  box.output("rmdir scratch && mkdir user/out/scratch && ln -s user/out/scratch scratch");
  EXPECT_THAT(run("ls out; echo new > log; ls out",
                  "LD_PRELOAD=$TOP/libperfcast_overlay.so PERFCAST_OVERLAY_DIR=$TOP/scratch"),
              testing::StartsWith("a\nb\ndeep\na\nb\ndeep\n"));
}

TEST_F(Overlay, PermissionsHoldForAnOrdinaryUser) {
  box.output("chmod 444 user/input; chmod 555 user/out");
  if (geteuid() == 0) {
    box.output("chmod 755 .. && chown -R 65534 . && chown 0 user/results");
    launcher = "setpriv --reuid=65534 --regid=65534 --clear-groups";
  }
  EXPECT_THAT(probe_and_compare(R"(echo new > input; rm out/a; mkdir out/new; mv out/b b; chmod 600 results
    echo more >> out/a; chmod u+w input out; echo new > input; rm out/b)"),
              HasSubstr("cannot remove 'out/a': Permission denied"));
}

TEST_F(Overlay, DevicesPipesAndTracesAreLeftAlone) {
  box.output("mkfifo pipe; mkdir traces");
  box.write("writer.sh",
            "echo x > /dev/null; echo piped > pipe; echo traced > traces/0; echo shown >> /dev/stdout");
  EXPECT_EQ(box.output(
                "cat pipe > received & LD_PRELOAD=./libperfcast_overlay.so PERFCAST_OVERLAY_DIR=$PWD/scratch "
                "PERFCAST_TRACE_DIR=$PWD/traces sh writer.sh > output; wait; cat output received traces/0; "
                "ls scratch"),
            "shown\npiped\ntraced\n");
}

TEST_F(Overlay, AUsersFileInSharedMemoryIsProtected) {
  EXPECT_EQ(box.output(R"(export FILE=$(mktemp -p /dev/shm); echo old > $FILE
    LD_PRELOAD=./libperfcast_overlay.so PERFCAST_OVERLAY_DIR=$PWD/scratch sh -c 'echo new >> $FILE; cat $FILE'
    cat $FILE; rm $FILE)"),
            "old\nnew\nold\n");
}

TEST_F(Overlay, WithoutAScratchFolderCallsPassThrough) {
  run("echo new > results; mv out moved; env -i rm log", "LD_PRELOAD=$TOP/libperfcast_overlay.so");
  EXPECT_EQ(box.output("cd user; cat results; ls"), "new\ncheckpoint\ninput\nlatest\nmoved\nresults\n");
}

TEST_F(Overlay, RunsProgramsAndScriptsThatTheJobMade) {
  EXPECT_THAT(probe_and_compare(R"(mkdir bin; cp /bin/sh bin/shell
    printf '#!%s -e\necho $0 $1; cat $(dirname $0)/../log\n' $PWD/bin/shell > bin/script
    echo 'echo no first line' > bin/plain; chmod +x bin/*
    bin/script one; PATH=$PWD/bin:$PATH; env script two; env plain; rm bin/shell)"),
              HasSubstr("bin/script one\nold log\n"));
}

TEST_F(Overlay, AChildWithAnotherEnvironmentStaysCovered) {
  EXPECT_THAT(probe("env -i /bin/rm results; LD_PRELOAD=libm.so.6 LD_LIBRARY_PATH=/none sh -c 'rm log; echo "
                    "$LD_PRELOAD'"),
              HasSubstr("libm.so.6:libperfcast_overlay.so\n"));
}

TEST_F(Overlay, RefusesAProgramThatItCannotEnter) {
  box.write("main.c", "int remove(const char*); int main(void) { return remove(\"results\"); }");
  box.write("go.c", "__attribute__((section(\".go.buildinfo\"))) char information[] = \"go\";");
  box.output(R"(cc -static main.c -o static && cc -static-pie main.c -o pie && cc main.c go.c -o go
    cc main.c -o narrow && printf '\1' | dd of=narrow bs=1 seek=4 conv=notrunc
    echo "#!$PWD/static" > script && chmod +x script)");
  const std::string top = std::filesystem::canonical(box.folder());
  for (const auto& [program, refusal] :
       {std::pair{"static", "/static\nit is statically linked"},
        {"pie", "/pie\nit is statically linked"},
        {"script", "/static\nit is statically linked"},
        {"narrow", "/narrow\nit is built for another architecture"},
        {"go", "/go\nit is a Go program, which makes its own system calls"}}) {
    EXPECT_THAT(probe(std::string("env ../") + program), HasSubstr("Operation not permitted"));
    EXPECT_EQ(box.output("cat scratch/refused; rm scratch/refused"), top + refusal);
  }
}

TEST_F(Overlay, LetsLdconfigPrintItsCache) {
  EXPECT_THAT(probe("/sbin/ldconfig -p"), HasSubstr("libc.so.6"));
  EXPECT_THAT(box.output("ls scratch"), Not(HasSubstr("refused")));
}

// ".." only ever follows a name, and every path ends in a name, so that none leads out of the sandbox.
rc::Gen<std::string> any_path() {
  const auto start = rc::gen::weightedElement<std::string>({{8, ""},
                                                            {3, "/"},
                                                            {3, "a/"},
                                                            {2, "b/"},
                                                            {2, "/a/"},
                                                            {1, "c/"},
                                                            {1, "a/a/"},
                                                            {1, "d/../"},
                                                            {1, "./d//"}});
  const auto end = rc::gen::weightedElement<std::string>({{15, ""}, {1, "/"}});
  return rc::gen::apply([](const auto&... parts) { return (parts + ...); }, start,
                        rc::gen::element<std::string>("a", "b", "c", "d", "e"), end);
}

rc::Gen<std::string> any_operation() {
  const auto verb = rc::gen::element<std::string>(
      "write", "append", "update", "create", "truncate", "read", "stat", "lstat", "list", "chmod", "fchmod",
      "mkdir", "mkdir", "unlink", "unlink", "unlink", "link", "symlink", "readlink", "realpath", "chdir",
      "home", "rmdir", "rmdir", "rename", "rename", "rename", "rename");
  const auto line = [](const std::string& what, std::string one, std::string other) {
    // Kernels disagree on which error comes first when a rename is wrong in two ways.
    for (std::string* path : {&one, &other}) {
      if (what == "rename" && path->ends_with('/')) path->pop_back();
    }
    return what + " " + one + " " + other + "\n";
  };
  return rc::gen::resize(rc::kNominalSize, rc::gen::apply(line, verb, any_path(), any_path()));
}

TEST_F(Overlay, AnySequenceOfOperationsGivesWhatTheRealFilesWould) {
  build("cc -w", "operations.c");
  EXPECT_TRUE(rc::check([&] {
    std::string script;
    for (const auto& line :
         *rc::gen::scale(3, rc::gen::container<std::vector<std::string>>(any_operation()))) {
      script += line;
    }
    box.write("operations", script);
    const Outcome outcome = box.run(R"(rm -rf user scratch; mkdir -p scratch user/{a/a,a/d,b}; cd user
      for name in c a/b a/a/a a/a/c b/c; do echo $name > $name; done; ln -s a/a d; ln -s b a/c
      list() { find . -printf '%p %s %m %T@ %C@\n'; }
      job='../program < ../operations; find . -printf "%p %y %m %l\n" | sort; grep -r "" . | sort'
      before=$(list)
      LD_PRELOAD=$PWD/../libperfcast_overlay.so PERFCAST_OVERLAY_DIR=$PWD/../scratch sh -c "$job" > ../seen 2>&1
      diff <(echo "$before") <(list) && sh -c "$job" 2>&1 | diff - ../seen)");
    RC_ASSERT(outcome.out + outcome.err == "");
  }));
}

}  // namespace
}  // namespace perfcast::tests
