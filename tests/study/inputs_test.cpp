// A study resumes only on times that its present inputs gave.
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

class StudyInputs : public testing::Test {
 protected:
  void write(const std::string& command, const std::string& more = "") const {
    box.write("s.toml",
              "command = '''echo {n} >> ran; " + command + "'''\n" + more + "\n[parameters]\nn = [1, 2, 3]");
  }
  // The trials that a sweep runs after the line.
  std::string run_after(const std::string& line) const {
    return box.output(line + "\n: > ran; perfcast sweep s.toml > log 2> err; tr -d '\\n' < ran");
  }

  Sandbox box;
};

TEST_F(StudyInputs, AChangedInputRunsTheTrialsAgainHoweverItIsNamed) {
  box.write("run.sh", "cat data/in.txt # notes.txt");
  box.write("main.py", "import part");
  box.write("part.py", "open('data/in.txt')");
  box.write("deck", "read_data data/in.txt");
  box.output("mkdir data");
  for (const auto& [command, more] :
       std::vector<std::pair<std::string, std::string>>{{"cat data/in.txt", ""},
                                                        {"cat <data/in.txt", ""},
                                                        {"true --input=\"data/in.txt\"", ""},
                                                        {"cd data && cat in.txt", ""},
                                                        {"cat data/*.txt", ""},
                                                        {"ls data/", ""},
                                                        {"cat $PWD/data/in.txt", ""},
                                                        {"cat $F", "env = { F = 'data/in.txt' }"},
                                                        {"sh -c 'cat data/in.txt' sh", ""},
                                                        {"sh run.sh", ""},
                                                        {"true main.py", ""},
                                                        {"true -in deck", ""},
                                                        {"true", "inputs = ['data/*']"}}) {
    write(command, more);
    EXPECT_EQ(run_after("echo old > data/in.txt"), "123") << command;
    EXPECT_EQ(run_after("echo x >> notes.txt"), "") << command;
    EXPECT_EQ(run_after("echo new > data/in.txt"), "123") << command;
    EXPECT_THAT(box.read("err"), HasSubstr("has changed, so 3 earlier trials are set aside"));
  }
}

TEST_F(StudyInputs, OnlyItsOwnTrialsRunAgainAndOnlyForOtherBytes) {
  write("cat in{n}", "objective = { pattern = '\\d+' }");
  EXPECT_EQ(run_after("for n in 1 2 3; do echo 1$n > in$n; done"), "123");
  EXPECT_EQ(run_after("touch in1 s.toml"), "");
  EXPECT_EQ(run_after("echo 77 > new; touch -r in2 new; mv new in2"), "2");
  EXPECT_EQ(box.json("perfcast sweep s.toml --json")["trials"].back()["value"], 77);
  EXPECT_EQ(run_after("echo 12 > in2"), "");
  EXPECT_EQ(box.json("perfcast sweep s.toml --json")["trials"][1]["value"], 12);
}

TEST_F(StudyInputs, WhatTheTrialsWriteIsNoInput) {
  write("cp ran result; cp ran result{n}; cp ran out/{n}; date +%N > stamp; ls out");
  EXPECT_EQ(run_after("mkdir out; touch result2"), "123");
  EXPECT_EQ(run_after(""), "");
  EXPECT_EQ(run_after("echo x >> result; rm result1; echo x > stamp"), "");
}

TEST_F(StudyInputs, AnEditDuringAStudySetsTheTrialsBeforeItAside) {
  write("cat in; if [ {n} = 2 ]; then eval \"$EDIT\"; fi");
  EXPECT_EQ(run_after("echo old > in; export EDIT='truncate -s 2 in'"), "123");
  EXPECT_EQ(run_after(""), "12");
}

TEST_F(StudyInputs, ARebuiltProgramCountsAndWithABuildItsSourcesDo) {
  box.write("src/app.c",
            "#include <stdio.h>\nint main(void) { return !fopen(\"mesh.dat\", \"r\") + N * 0; }");
  write("./app");
  EXPECT_EQ(run_after("touch mesh.dat; cc -DN=1 src/app.c -o app"), "123");
  EXPECT_EQ(run_after("cc -O2 -DN=1 src/app.c -o app"), "123");
  EXPECT_EQ(run_after("echo finer > mesh.dat"), "123");
  box.write("Makefile", "app:\n\tcc -include config.h src/app.c -o app");
  write("./app", "build = \"echo '#define N {n}' | cp /dev/stdin config.h; make -B\"");
  EXPECT_EQ(run_after(""), "123");
  EXPECT_EQ(run_after("touch plot.py"), "");
  EXPECT_EQ(run_after("echo >> src/app.c"), "123");
}

TEST_F(StudyInputs, TheListAddsAndExcludesFilesAtAnyTime) {
  box.write("main.py", "open('table.dat')  # see notes.txt\nprint('see README.md')");
  write("true main.py");
  EXPECT_EQ(run_after("touch table.dat notes.txt README.md hidden"), "123");
  EXPECT_EQ(run_after("echo x | tee notes.txt README.md hidden > /dev/null"), "");
  write("true main.py", "inputs = ['hidden', '!table.dat']");
  EXPECT_EQ(run_after("echo x > table.dat"), "123");
  EXPECT_EQ(run_after("echo y > table.dat"), "");
}

TEST_F(StudyInputs, TrialsThatAreSetAsideTrainNoModel) {
  box.write("s.toml", "command = 'cat in; true {n}'\nparameters = { n = { min = 1, max = 9 } }");
  box.output("for text in old new; do echo $text > in; perfcast sweep s.toml; done");
  EXPECT_EQ(box.json("perfcast train s --json")["runs"], 9);
}

TEST_F(StudyInputs, ADriverThatHasLostItsStudyStartsNoMoreTrials) {
  write("ln -sfn elsewhere .perfcast/studies/*.lock");
  EXPECT_THAT(box.run("perfcast sweep s.toml").err, HasSubstr("another command took over this study"));
  EXPECT_EQ(box.read("ran"), "1\n");
}

}  // namespace
}  // namespace perfcast::tests
