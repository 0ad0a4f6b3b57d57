// Progress in a job's output, and the output's way through Perfcast.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/files.h"
#include "collector/output/progress_trace.h"
#include "collector/output/status_line.h"
#include "collector/profile/traces.h"
#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using collector::StatusLine;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The trace of output that comes in these pieces, a second apart.
trace::Trace traced(const std::string& regex, std::optional<double> total,
                    const std::vector<std::string>& pieces) {
  const Sandbox box;
  const collector::ProgressPattern pattern(regex, total);
  collector::ProgressTrace writer(box.folder(), pattern, 1);
  collector::ProgressScanner scanner(pattern, [&](const auto& match) { writer.take(match); });
  uint64_t now_ns = 0;
  for (const std::string& piece : pieces) {
    scanner.scan(piece, now_ns += 1'000'000'000);
    writer.refresh(now_ns);
  }
  scanner.end_line();
  writer.finish();
  return trace::parse(base::read_file(collector::trace_files(box.folder()).at(0)));
}

std::vector<double> of_series(const trace::Trace& process, const std::string& name,
                              double trace::Sample::* field = &trace::Sample::value) {
  std::vector<double> values;
  for (const trace::Series& series : process.series) {
    if (series.name != name) continue;
    for (const trace::Sample& sample : series.changes) values.push_back(sample.*field);
  }
  return values;
}

std::vector<double> positions(const trace::Trace& process) { return of_series(process, "progress.cursor1"); }

TEST(ProgressPattern, ABarsPositionBearsTheTimeOfItsDrawingThoughItsLineEndsLater) {
  const trace::Trace bar =
      traced(R"((\d+)/(\d+))", {}, {"\r\033[32m1\033[0m/50", "\r\033]0;9/9\a2/50", "\r3/50 [", "\n"});
  EXPECT_THAT(positions(bar), ElementsAre(1, 2, 3));
  EXPECT_THAT(of_series(bar, "progress", &trace::Sample::seconds), ElementsAre(1, 2, 3));
  EXPECT_THAT(of_series(bar, "progress.bound1"), ElementsAre(50, 50, 50));
}

TEST(ProgressPattern, ANumberThatArrivesInPiecesIsReadWhole) {
  EXPECT_THAT(positions(traced(R"(^step (\d+))", {}, {"st", "ep 1", "2\r\nnot step 99\nstep 1", "30"})),
              ElementsAre(12, 130));
}

TEST(ProgressPattern, NumbersAreReadAsProgramsPrintThem) {
  EXPECT_THAT(positions(traced("t=(.*);", {}, {"t=  0.5;\n", "t=0.25D+01;\n", "t=****;\n", "t=1,200;\n"})),
              ElementsAre(0.5, 2.5, 1200));
}

TEST(ProgressPattern, WithoutAGroupMatchesAreCounted) {
  EXPECT_EQ(positions(traced(R"(\.)", 9, {"..", ".", ".\n."})).back(), 5);
  EXPECT_EQ(positions(traced(".*", 9, {"one\n", "two", " halves\n"})).back(), 2);
  EXPECT_EQ(positions(traced("x", 9, {std::string(100'000, 'x')})).back(), 100'000);
}

TEST(ProgressPattern, RanksThatPrintTheSameStepOrLagCountOnce) {
  const trace::Trace ranks =
      traced(R"(\d: (\d+))", 100, {"0: 1\n", "0: 2\n1: 1\n", "0: 3\n1: 2\n", "1: 3\n"});
  EXPECT_THAT(positions(ranks), ElementsAre(1, 2, 3));
  EXPECT_EQ(of_series(ranks, "progress.entries").back(), 1);
}

TEST(ProgressPattern, ACounterThatStartsAgainEntersTheLoopAgain) {
  const trace::Trace passes = traced(R"((\d+)/(\d+))", {}, {"1/3\n", "3/3\n", "1/3\n", "2/3\n", "0/80\n"});
  EXPECT_THAT(positions(passes), ElementsAre(1, 3, 1, 2, 0));
  EXPECT_THAT(of_series(passes, "progress.entries"), ElementsAre(1, 1, 2, 2, 3));
}

TEST(ProgressPattern, AResidualFallsTowardsItsTotal) {
  EXPECT_THAT(positions(traced(R"(r=(\S+))", 1e-9, {"r=1\n", "r=1e-2\n", "r=0.5\n", "r=1e-4\n"})),
              ElementsAre(1, 1e-2, 1e-4));
}

TEST(ProgressPattern, BinaryOutputDoesNotHideTheNextLine) {
  const std::string noise = std::string(50'000, '\xff') + std::string("\0\033]", 3);
  EXPECT_THAT(positions(traced(R"(step (\d+))", {}, {noise, "\nstep 7\n"})), ElementsAre(7));
}

TEST(ProgressPattern, ALongRunLeavesFewSnapshotsAndItsLastStep) {
  const trace::Trace days = traced("x", {}, std::vector<std::string>(20'000, "x\n"));
  EXPECT_LT(days.snapshots.size(), 200);
  EXPECT_EQ(positions(days).back(), 20'000);
  EXPECT_EQ(days.series.at(0).ticks.back().value, 16'384);
}

RC_GTEST_PROP(StatusLine, ALogIsTheJobsBytesAndWholeLinesOfOurs, ()) {
  const auto piece =
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab\n\n\r\033[m\xc3\xa9")));
  StatusLine log(false);
  std::string jobs;
  std::string written;
  size_t said = 0;
  for (const std::string& bytes : *rc::gen::container<std::vector<std::string>>(piece)) {
    log.say("OURS", 0);
    ++said;
    written += log.idle(0, 0);
    const std::string twice = fmt::format("{0}\n{0}", bytes);
    written += log.pass(twice, 0);
    jobs += twice;
  }
  written += log.pass("\n", 0);
  written += log.finish();
  for (size_t at = 0; (at = written.find("OURS\n")) != std::string::npos; written.erase(at, 5), --said)
    RC_ASSERT((at == 0U || written[at - 1] == '\n'));  // Its own || would evaluate both sides.
  RC_ASSERT(said == 0U);
  RC_ASSERT(written == jobs + "\n");
}

TEST(StatusLine, InALogALineWaitsForABarToEndButNotForEver) {
  StatusLine log(false);
  log.pass("\r10%", 0);
  log.say("ours", 0);
  EXPECT_EQ(log.pass("\r20%", 1), "\r20%");
  EXPECT_EQ(log.pass("\r30%", 60), "\nours\n\r30%");
}

TEST(StatusLine, OnATerminalItIsWipedBeforeTheJobWritesAndGoesBelowABar) {
  StatusLine terminal(true);
  terminal.keep("ours");
  EXPECT_THAT(terminal.idle(80, 0), testing::StartsWith("\0337"));
  EXPECT_EQ(terminal.idle(80, 0), "");
  EXPECT_EQ(terminal.pass("\r10%", 0), "\033[K\r10%");
  EXPECT_THAT(terminal.idle(80, 0),
              AllOf(HasSubstr("\033[B"), HasSubstr("ours"), testing::EndsWith("\0338")));
  EXPECT_EQ(terminal.finish(), "\0337\033[B\033[2K\0338");
}

TEST(StatusLine, ItKeepsOffPromptsHalfCharactersAndScreensThatTheJobDraws) {
  for (const char* bytes :
       {"Continue? ", "\r\xe2\x96", "\033[3", "\033[?1049h\n", "outer\ninner\033[A\r", "\033[H\n"}) {
    StatusLine terminal(true);
    terminal.keep("ours");
    terminal.say("ours", 0);
    terminal.pass(bytes, 0);
    EXPECT_EQ(terminal.idle(80, 1), "") << bytes;
    terminal.pass("\033[?1049l\n", 1);
    EXPECT_THAT(terminal.idle(80, 1000), HasSubstr("ours")) << bytes;
  }
}

class TappedOutput : public testing::Test {
 protected:
  // `await` waits for a shell line to succeed.
  Outcome run(const std::string& script) const {
    box.write("await", "for _ in $(seq 600); do if eval \"$1\"; then exit; fi; sleep 0.05; done; exit 1\n");
    return box.run(R"(tapped() { perfcast run --progress 'step (\d+)' "$@"; })"
                   "\n" +
                   script);
  }

  Sandbox box;
};

TEST_F(TappedOutput, BothStreamsStdinAndTheStatusPassThrough) {
  const Outcome outcome = run(R"(head -c 3000000 /dev/urandom > noise
tapped -- sh -c 'cat; printf "step 4\nno end" >&2; exit 3' < noise > copy; status=$?; cmp noise copy && exit $status)");
  EXPECT_EQ(std::tuple(outcome.status, outcome.err), std::tuple(3, "step 4\nno end"));
  const Json shown = box.json("perfcast show --json");
  EXPECT_EQ(feature_named(shown, "progress.cursor1")["max"], 4);
  EXPECT_EQ(shown["ranks"], 1);
}

TEST_F(TappedOutput, TwoStreamsToOneFileKeepTheirOrder) {
  EXPECT_EQ(run("tapped -- sh -c 'for i in $(seq 200); do echo $i; echo $i >&2; done' 2>&1").out,
            run("seq 200 | sed p").out);
}

TEST_F(TappedOutput, AClosedPipeReachesTheJobAndAClosedStreamStaysClosed) {
  EXPECT_EQ(run("tapped -- yes | head -1; echo ${PIPESTATUS[0]}").out, "y\n141\n");
  EXPECT_EQ(run("tapped -- sh -c '[ -e /dev/fd/1 ] || echo closed >&2' >&-").err, "closed\n");
}

TEST_F(TappedOutput, AFullDiskFailsTheRunAndDoesNotEndTheJob) {
  const Outcome outcome = run("tapped -- sh -c 'seq 100000; touch done' > /dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("could not be written: No space left"));
  EXPECT_EQ(run("[ -e done ]").status, 0);
  EXPECT_EQ(box.json("perfcast show --json")["status"], "failed");
}

TEST_F(TappedOutput, NoWriteErrorLeavesAnOkRun) {
  const std::vector<std::pair<std::string, int>> lines = {
      {"perfcast run --eta -- sh -c 'echo a >&2' 2> /dev/full", 1},
      {"tapped --eta -- sh -c 'echo a >&2' 2> /dev/full", 1},
      {"tapped -- sh -c 'echo a; exit 3' > /dev/full", 3},
      {"tapped -- echo a 1< await", 1},
      {"ulimit -f 64; tapped -- seq 100000 > log", 1},
      // The reader has gone before the job starts; or after it has ended, with more than a pipe holds unread.
      {"{ sh await '[ -e gone ]'; tapped -- echo a; } | { exec <&-; touch gone; }; exit ${PIPESTATUS[0]}",
       141},
      {"tapped -- sh -c 'head -c 100000 /dev/zero; touch end' | sh await '[ -e end ]'; exit ${PIPESTATUS[0]}",
       141}};
  for (const auto& [line, status] : lines) {
    EXPECT_EQ(run(line).status, status) << line;
    EXPECT_NE(box.json("perfcast show --json")["status"], "ok") << line;
  }
}

TEST_F(TappedOutput, AJobThatMeetsNoWriteErrorOrCopesWithItSucceeds) {
  EXPECT_EQ(run("tapped --eta -- sleep 0.2 > /dev/full 2>&1").status, 0);
  EXPECT_EQ(run("tapped -- sh -c 'yes; exit 0' | head -1; exit ${PIPESTATUS[0]}").status, 0);
  EXPECT_EQ(run("tapped -- sh -c 'echo a; sleep 0.3' | head -1; exit ${PIPESTATUS[0]}").status, 0);
}

TEST_F(TappedOutput, AChildThatIsLeftBehindNeitherHoldsPerfcastNorLosesItsOutput) {
  EXPECT_EQ(run(R"(tapped -- sh -c '(sh await "[ -e go ]"; echo late) & echo early' > log
cat log; touch go; sh await 'grep late log')")
                .out,
            "early\nlate\n");
}

TEST_F(TappedOutput, TheJobKeepsItsOutputWhenPerfcastIsKilled) {
  EXPECT_EQ(run(R"(tapped --eta -- sh -c 'kill -KILL $PPID; sh await "[ -e go ]"; echo alive' > log 2>&1
touch go; sh await 'grep alive log')")
                .out,
            "alive\n");
}

TEST_F(TappedOutput, AJobsLastWordsAfterATimeOutArrive) {
  const Outcome outcome =
      run(R"(tapped --eta --timeout 1 -- sh -c 'trap "echo saved; exit" TERM; sleep 100 & wait')");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(124, "saved\n"));
}

TEST_F(TappedOutput, CFortranAndPythonPrintEachLineAtOnce) {
  box.write("job.c", "#include <stdio.h>\nint main(void) { puts(\"step 1\"); return getchar() != EOF; }\n");
  box.write("job.f90", "print '(a)', 'step 1'\nread (*, *, end=9)\n9 end\n");
  box.output("cc job.c -o c && gfortran job.f90 -o fortran");
  for (const char* job : {"./c", "./fortran", R"(python3 -c 'import os; print("step 1"); os.read(0, 1)')"}) {
    // The job's input ends only once its line has been seen.
    const std::string line =
        "rm -f log; sh await 'grep -qs step log' | tapped -- {} > log; exit ${{PIPESTATUS[0]}}";
    EXPECT_EQ(run(fmt::format(fmt::runtime(line), job)).status, 0) << job;
  }
}

TEST_F(TappedOutput, TheJobHasATerminalOfTheRightSizeAndItsModesReachTheRealOne) {
  box.write("job.sh", R"sh([ -t 1 ] && [ -t 2 ] && stty size <&1
stty cols 55; sh await '[ "$(stty size <&2)" = "30 55" ]' && echo resized
stty -echo <&1; sh await 'stty -a | grep -q -- " -echo "' && echo silent
)sh");
  EXPECT_THAT(
      run(R"(script -qec "stty rows 30 cols 99; perfcast run --progress x -- sh job.sh" /dev/null)").out,
      testing::StartsWith("30 99\r\nresized\r\nsilent\r\n"));
}

TEST_F(TappedOutput, APagerGetsItsKeysFromTheTerminalBehindStandardError) {
  box.write("pager.sh",
            "exec < $(tty <&2)\nstty -icanon -echo; touch ready; echo got $(timeout --foreground 30 head "
            "-c1); touch over\n");
  EXPECT_THAT(run(R"((sh await '[ -e ready ]'; sleep 0.3; echo q; sh await '[ -e over ]') |
script -qec 'perfcast run --eta -- sh pager.sh' /dev/null)")
                  .out,
              HasSubstr("got q"));
}

TEST_F(TappedOutput, ABadPatternIsRefusedBeforeTheJobStarts) {
  for (const auto& [regex, message] : {std::pair("step (", "missing )"), {"(a)(b)(c)", "3 groups"}}) {
    const Outcome outcome = run(fmt::format("perfcast run --progress '{}' -- echo ran", regex));
    EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(2, ""));
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(run("tapped -- echo && perfcast show 2>&1").out, HasSubstr("--progress matched nothing"));
}

TEST_F(TappedOutput, RanksWithoutMpiComeFromTheLaunchersVariables) {
  box.write("rank.py", "import os\nif os.fork() == 0: os._exit(0)\nos.wait()\nprint('step 1')\n");
  for (const char* variables : {"WORLD_SIZE=3 SLURM_PROCID=0 RANK", "SLURM_NTASKS=3 SLURM_PROCID"}) {
    const std::string job =
        fmt::format("for r in 0 1 2; do env {}=$r sh -c 'python3 rank.py; true' & done; wait", variables);
    box.write("launch.sh", job);
    EXPECT_EQ(
        run("unset SLURM_JOB_ID; tapped -- sh launch.sh > log; ls .perfcast/incoming/* | grep -c '^[0-9]'")
            .out,
        "3\n");
    EXPECT_EQ(box.json("perfcast show --json")["ranks"], 3);
    EXPECT_THAT(box.output("perfcast show"), HasSubstr("3 ranks"));
  }
  run("SLURM_JOB_ID=7 SLURM_NTASKS=3 SLURM_PROCID=0 perfcast run -- python3 rank.py");  // as in a batch
                                                                                        // script
  EXPECT_EQ(box.json("perfcast show --json")["ranks"], 1);
}

}  // namespace
}  // namespace perfcast::tests
