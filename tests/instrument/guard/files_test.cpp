// A probed job sees its own changes to files, and makes none.
#include <rapidcheck.h>

#include "tests/instrument/guard/guard_test.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class GuardedFiles : public GuardTest {};

TEST_F(GuardedFiles, AShellJobSeesItsOwnChangesAndLeavesNone) {
  EXPECT_THAT(probe_and_compare(R"(set -e
    echo new > results; echo more >> log; mv checkpoint checkpoint.old; rm input; touch -d 2001-01-01 out/a
    echo linked >> latest/../b; ln out/b hard; echo twice >> hard; chmod 700 out; mkfifo pipe
    cp -a out kept; rm -rf out; mkdir out; cd out; /bin/pwd; echo fresh > a; cd ..
    sed -i s/old/edited/ log; tar cf - kept | tar xf - -C out; stat -c %y kept/a; echo * */*; ls -F)"),
              HasSubstr("./kept/b 644 old out/b\nlinked\ntwice\n"));
}

TEST_F(GuardedFiles, AWorkingFolderFollowsItsRename) {
  EXPECT_THAT(
      probe_and_compare("cd out/deep; mv ../../out ../../moved; mkdir ../../out; echo new >> c; /bin/pwd"),
      HasSubstr("user/moved/deep\n"));
}

TEST_F(GuardedFiles, AFolderShowsWhenItsEntriesChanged) {
  box.output("touch -d 2001-01-01 user/out");
  EXPECT_THAT(probe_and_compare("rm out/a; [ out -nt /bin/sh ] && echo newer"), HasSubstr("newer"));
}

TEST_F(GuardedFiles, AJobCanLeaveTheFolderThatItHasRemoved) {
  EXPECT_THAT(probe_and_compare("cd out/deep; rm -r ../../out; touch lost; cd -P ../..; echo back > log"),
              HasSubstr("./log 644 back"));
}

TEST_F(GuardedFiles, AFileWithTwoNamesChangesUnderBoth) {
  box.output("ln user/log user/out/same");
  EXPECT_THAT(probe_and_compare("echo more >> log; cat out/same"), StartsWith("old log\nmore\n"));
}

TEST_F(GuardedFiles, ALargeFolderIsEmptiedWhileItIsRead) {
  box.output("cd user/out; touch real-{1..3000}");
  EXPECT_THAT(probe_and_compare(R"(touch out/made-{1..3000}; ls out | wc -l
    perl -e 'opendir F, "out"; $n += unlink "out/$_" while $_ = readdir F; rewinddir F; print "$n ", scalar(@left = readdir F), "\n"')"),
              StartsWith("6003\n6002 3\n"));
}

TEST_F(GuardedFiles, ADescriptorThatWasOpenAtTheStartLeadsToACopy) {
  box.write("job.sh",
            "echo third >&3; echo fourth >&4; read -r line <&5; echo piped >&6; cat log results; echo $line; "
            "exit 9");
  setup = "exec 3>> log 4<> results 5< input 6> >(cat > ../piped); ";
  EXPECT_THAT(predict("-- bash ../job.sh; cat <&5 >&2").err,
              testing::AllOf(StartsWith("old log\nthird\nfourth\nults\nold input\n"),
                             testing::EndsWith("probe\nold input\n")));
  EXPECT_EQ(box.read("piped"), "");
}

TEST_F(GuardedFiles, AListingOutlastsThoseOfItsSubfolders) {
  box.output("mkdir user/many; cd user/many; mkdir {1..1100}");
  box.write("scan.py", R"(import os
open("many/new", "w").close()
count = 0
for entry in os.scandir("many"):
    count += 1
    if entry.is_dir(): open(entry.path + "/x", "w").close(), next(os.scandir("many")), os.listdir(entry.path)
print(count)
)");
  EXPECT_THAT(probe("/usr/bin/python3 ../scan.py; rm -r many"), StartsWith("1101\n"));
}

TEST_F(GuardedFiles, AReaderSeesWhatIsWrittenAfterItHasOpenedTheFile) {
  EXPECT_THAT(probe_and_compare(R"(exec 5< log; read -r line <&5; echo more >> log; cat <&5
    mkfifo seen; tail -f results > seen 2> /dev/null & exec 6< seen; read -r line <&6; echo READY >> results; read -t 20 -r line <&6
    kill $!; echo $line)"),
              StartsWith("more\nREADY\n"));
}

TEST_F(GuardedFiles, ReadersGoOnSharingTheirPlaceInAFileThatIsCopied) {
  box.write("user/queue", "1\n2\n3\n");
  EXPECT_THAT(probe_and_compare("{ read a; (echo 4 >> queue; read b); cat; } < queue"), StartsWith("3\n4\n"));
}

TEST_F(GuardedFiles, ADescriptorDoesNotLeadToTheFileThatTookItsName) {
  EXPECT_THAT(
      probe_and_compare(
          R"(perl -e 'open OLD, "<", "log"; system "echo new > draft; mv draft log"; chmod 0700, \*OLD')"),
      HasSubstr("./log 644 new"));
}

TEST_F(GuardedFiles, ALockKeepsExcludingOnceItsFileIsWritten) {
  box.write("user/counter", "0\n");
  EXPECT_THAT(probe("seq 20 | xargs -P8 -I{} flock counter sh -c 'n=$(cat counter); sleep .01; echo $((n + "
                    "1)) > counter'; cat counter"),
              StartsWith("20\n"));
}

TEST_F(GuardedFiles, ACrashDumpsNoCore) {
  EXPECT_THAT(probe("ulimit -c unlimited; sh -c 'kill -SEGV $$'; echo $?"), HasSubstr("139\n"));
}

TEST_F(GuardedFiles, ACheckpointTornBySigkillIsNotTheUsers) {
  build("cc -w", "checkpoint_job.c");
  EXPECT_THAT(probe("../program"), HasSubstr("./checkpoint 644 torn\n./checkpoint.old 644 old checkpoint"));
}

TEST_F(GuardedFiles, ProcessesThatRaceForAFileShareOneCopy) {
  box.output("head -c 30000000 /dev/zero | tr '\\0' x > user/log");
  EXPECT_THAT(probe("for i in {1..16}; do echo >> log & done; wait; wc -c log"), HasSubstr("30000016 log"));
}

TEST_F(GuardedFiles, OneOfManyProcessesCreatesARemovedName) {
  EXPECT_THAT(probe("rm -r out; for i in {1..16}; do mkdir out 2>/dev/null && echo won & done | wc -l"),
              StartsWith("1\n"));
}

TEST_F(GuardedFiles, TruncatingAndRenamingCopyNothing) {
  box.output("for name in results checkpoint out/a; do head -c 3000000 < <(yes) > user/$name; done");
  launcher = "prlimit --fsize=2000000 ";
  EXPECT_THAT(probe("echo new > results && mv checkpoint out && mv out moved && wc -c moved/checkpoint"),
              HasSubstr("3000000 moved/checkpoint"));
}

TEST_F(GuardedFiles, AWriteFailsWhenTheCopyDoesNotFit) {
  box.output("head -c 3000000 < <(yes) > user/log");
  launcher = "prlimit --fsize=2000000 ";
  EXPECT_THAT(probe("echo more >> log; wc -c log"), HasSubstr("log: File too large\n3000000 log"));
}

TEST_F(GuardedFiles, AStoreAmongTheUsersFilesSurvivesTheJob) {
  box.output("cd user; perfcast run -- true");
  EXPECT_THAT(probe("ls -A .perfcast | grep probe; rm -r .perfcast && echo new > log && ls -A"),
              StartsWith("checkpoint\ninput\n"));
}

TEST_F(GuardedFiles, PermissionsHoldForAnOrdinaryUser) {
  box.output("chmod 444 user/input; chmod 555 user/out");
  become_an_ordinary_user();
  if (geteuid() == 0) box.output("chown 0 user/results");
  EXPECT_THAT(probe_and_compare(R"(echo new > input; rm out/a; mkdir out/new; mv out/b b; chmod 600 results
    echo more >> out/a; chmod u+w input out; echo new > input; rm out/b; chmod 0 out/deep; cat out/deep/c
    chmod 700 out/deep; mkdir -p made/inner; chmod 0 made/inner; chmod 500 made; ls made/inner; chmod -R 700 made)"),
              HasSubstr("cannot remove 'out/a': Permission denied"));
  EXPECT_EQ(answer_for("mkdir -p locked/inner; chmod 0 locked/inner locked")["complete"], true);
}

TEST_F(GuardedFiles, DevicesAndPipesWork) {
  EXPECT_THAT(
      probe_and_compare(
          "echo x > /dev/null; mkfifo pipe; echo piped > pipe & cat pipe <(echo read) > /dev/stdout | cat"),
      StartsWith("piped\nread\n"));
}

TEST_F(GuardedFiles, AUsersFileInSharedMemoryIsProtected) {
  setup = "export FILE=$(mktemp -p /dev/shm); echo old > $FILE; ";
  const Outcome outcome = predict("-- sh -c 'echo new >> $FILE; cat $FILE; exit 9'; cat $FILE; rm $FILE");
  EXPECT_THAT(outcome.err, StartsWith("old\nnew\n"));
  EXPECT_EQ(outcome.out, "old\n");
}

TEST_F(GuardedFiles, RunsProgramsAndScriptsThatTheJobMade) {
  EXPECT_THAT(probe_and_compare(R"(mkdir bin; cp /bin/sh bin/shell
    printf '#!%s -e\necho $0 $1; cat $(dirname $0)/../log\n' $PWD/bin/shell > bin/script
    echo 'echo no first line' > bin/plain; chmod +x bin/*
    bin/script one; PATH=$PWD/bin:$PATH; env script two; env plain; rm bin/shell)"),
              HasSubstr("bin/script one\nold log\n"));
}

TEST_F(GuardedFiles, AContainerIsRefusedBeforeItHidesAnything) {
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  const Outcome outcome = predict("-- unshare --mount sh -c 'mount --bind out $TOP; echo lost > $TOP/a'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("container"), HasSubstr("--in-place")));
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
      "home", "rmdir", "rmdir", "rename", "rename", "rename", "rename", "exchange", "keep", "touch", "mark",
      "marks", "access", "fifo", "hold", "held");
  const auto line = [](const std::string& what, std::string one, std::string other) {
    // Kernels disagree on which error comes first when a rename is wrong in two ways.
    for (std::string* path : {&one, &other}) {
      if ((what == "rename" || what == "exchange") && path->ends_with('/')) path->pop_back();
    }
    return what + " " + one + " " + other + "\n";
  };
  return rc::gen::resize(rc::kNominalSize, rc::gen::apply(line, verb, any_path(), any_path()));
}

class RandomOperations : public GuardTest {
 protected:
  void check() {
    EXPECT_TRUE(rc::check([&] {
      std::string script;
      for (const auto& line :
           *rc::gen::scale(3, rc::gen::container<std::vector<std::string>>(any_operation())))
        script += line;
      box.write("operations", script);
      box.write("compare.sh",
                R"(chmod -R u+rwx tree 2> /dev/null; rm -rf tree; mkdir -p tree/{a/a,a/d,b}; cd tree
        for name in c a/b a/a/a a/a/c b/c; do echo $name > $name; done; ln -s a/a d; ln -s b a/c
        list() { find . -printf '%p %s %m %T@ %C@\n'; }
        job='$TOP/program < $TOP/operations; find . -printf "%p %y %m %l\n" | sort; grep -r "" . | sort; exit 99'
        before=$(list)
        perfcast predict --store $TOP/store --max-probe 200s -- sh -c "$job" 2>&1 | sed '/^error: .* 99 /,$d' > $TOP/seen
        diff <(echo "$before") <(list) && sh -c "$job" 2>&1 | diff - $TOP/seen)");
      const Outcome outcome = in_folder(launcher + "bash ../compare.sh");
      RC_ASSERT(outcome.out + outcome.err == "");
    }));
  }
};

TEST_F(RandomOperations, GiveWhatTheRealFilesWouldInAStaticProgram) {
  build("cc -w -static", "operations.c");
  check();
}

TEST_F(RandomOperations, GiveWhatTheRealFilesWouldForAnOrdinaryUser) {
  build("cc -w", "operations.c");
  become_an_ordinary_user();
  check();
}

}  // namespace
}  // namespace perfcast::tests
