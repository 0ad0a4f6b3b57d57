#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "collector/printed/counters.h"
#include "collector/printed/known_lines.h"
#include "collector/printed/suggestion.h"
#include "forecast/progress/printed.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> read(std::string_view line) {
  std::vector<std::string> found;
  for (const collector::Reading& reading : collector::readings_in(line))
    found.push_back(fmt::format("{} {}/{}", reading.label, reading.position, reading.total.value_or(-1)));
  return found;
}

// Lines that come at given times.
class Output {
 public:
  void print(const std::string& line, double seconds_later = 0) {
    now_ += seconds_later;
    for (const collector::Reading& reading : collector::readings_in(line)) counters_.take(reading, now_);
  }
  void count(const std::string& form, int from, int to, double pace) {
    for (int step = from; step <= to; ++step) print(fmt::format(fmt::runtime(form), step), pace);
  }
  std::optional<forecast::Projection> projection() const {
    return forecast::project_printed(counters_.all(), 0, now_, 0.9).projection;
  }

 private:
  collector::PrintedCounters counters_;
  double now_ = 0;
};

TEST(PrintedProgress, CountsAreReadAsProgramsPrintThem) {
  EXPECT_THAT(read("Epoch [3/50], Step [100/600], Loss: 0.25"), ElementsAre("epoch 3/50", "step 100/600"));
  EXPECT_THAT(read("Train Epoch: 1 [640/60000 (1%)]\tLoss: 1.2"), ElementsAre(" 640/60000", "epoch 1/-1"));
  EXPECT_THAT(read("ITERATION 1,200 of 50,000"), ElementsAre("iteration 1200/50000"));
  EXPECT_THAT(read("Loading x:  12%|#   | 1.20k/10.0k [00:01<00:07, 1.2kit/s, acc=3/4]"),
              ElementsAre("loading 1200/10000"));
  EXPECT_THAT(read("mesh: 12.5 % done"), ElementsAre("mesh 12.5/100"));
  for (const char* line : {"2026/12/30 12/30/2026 /data/1/2/x v1.2/3x", "Accuracy: 9812/10000 (98%)",
                           "GPU memory 45%", "rank 0 of 4", "perfcast: 10% done after 3s"})
    EXPECT_THAT(read(line), IsEmpty()) << line;
}

TEST(PrintedProgress, OnlyACounterThatMovesIsProgress) {
  Output output;
  output.print("using 2/8 devices");
  for (const int hits : {10, 50, 57, 80, 81, 90}) output.print(fmt::format("hits {}/100", hits), 1);
  EXPECT_FALSE(output.projection());
  output.count("step {}/1000", 1, 50, 0.1);
  EXPECT_NEAR(output.projection()->end.median, 106, 1);
  EXPECT_EQ(output.projection()->doubt, "");
  output.print("", 60);
  EXPECT_FALSE(output.projection());
}

TEST(PrintedProgress, APaceThatHasYetToSettleWidensTheInterval) {
  for (const double power : {-0.2, 0.0, 0.1}) {
    Output output;
    double whole = 0;
    for (int step = 1; step <= 100'000; ++step) {
      const double pace = 0.1 * std::pow(step, power);
      if (step <= 200) output.print(fmt::format("step {}/100000", step), pace);
      whole += pace;
    }
    const forecast::Projection projection = *output.projection();
    EXPECT_EQ(projection.basis.is_transient, power != 0);
    EXPECT_LT(projection.end.low, whole) << power;
    EXPECT_GT(projection.end.high, whole) << power;
  }
}

TEST(PrintedProgress, CheapItemsAtTheStartAreNotThePaceOfUnevenOnes) {
  Output output;
  output.count("step {}/20000", 1, 10'000, 1e-4);
  for (int step = 10'001; step <= 10'100; ++step)
    output.print(fmt::format("step {}/20000", step), step / 8 % 2 == 0 ? 0.36 : 0.04);
  EXPECT_NEAR(output.projection()->end.median, 2000, 700);
}

TEST(PrintedProgress, AnOuterCounterMultipliesOrLeavesALowerBound) {
  const auto project = [](const std::string& heading) {
    Output output;
    output.count("100%|#| {}/4", 1, 4, 0.25);
    output.print(heading);
    output.count(" 5%|#| {}/600", 0, 40, 0.1);
    return *output.projection();
  };
  EXPECT_NEAR(project("").end.median, 61, 1);
  EXPECT_NEAR(project("Epoch 3/12").end.median, 601, 10);
  EXPECT_NEAR(project("  0%|  | 0/10").end.median, 601, 10);
  for (const char* heading : {"", "process 0 of 4", "ZeRO stage 2 optimizer", "tp=2 ep=1",
                              "array task 7 of 20", "resuming at step 50/600", "Epoch 3/12"})
    EXPECT_EQ(project(heading).doubt, "") << heading;
  EXPECT_THAT(project("Epoch 3").doubt, HasSubstr("counts to 600 in epoch 3"));
  Output again;
  again.count("step {}/20", 1, 20, 0.1);
  again.count("step {}/20", 1, 10, 0.1);
  EXPECT_THAT(again.projection()->doubt, HasSubstr("pass 2"));
}

TEST(PrintedProgress, ACountThatMayHoldMoreIsNotPassedOver) {
  Output same_line;
  same_line.count("[1/20][{}/100] loss 0.5", 1, 30, 0.2);
  EXPECT_NEAR(same_line.projection()->end.median, 400, 10);
  Output heading;
  heading.print("Model 1 of 10");
  heading.count("step {}/100", 1, 30, 0.2);
  EXPECT_THAT(heading.projection()->doubt, HasSubstr("stands at 1 of 10"));
  Output paused;
  paused.count("0%| | {}/5000", 0, 8, 0.1);
  paused.count("Validation: 0%| | {}/200", 0, 30, 0.1);
  EXPECT_THAT(paused.projection()->doubt, HasSubstr("stands at 8 of 5000"));
  Output postfix;
  postfix.count("5%| | {}/100 [00:01<00:03, epoch=1]", 0, 30, 0.2);
  EXPECT_THAT(postfix.projection()->doubt, HasSubstr("epoch 1"));
  for (const std::string line :
       {"Processing file 3/20", "[1/10] subject 1", "Process 1/20", "Stage 1", "Ep 1"}) {
    Output slow_start;
    slow_start.print(line);
    slow_start.print("", 30);
    slow_start.count("step {}/100", 1, 30, 0.2);
    EXPECT_NE(slow_start.projection()->doubt, "") << line;
  }
  for (const std::string title : {"shard: ", ""}) {
    Output shards;
    shards.count(title + "5%| | {}/90", 0, 90, 0.1);
    shards.count(title + "5%| | {}/110", 0, 30, 0.1);
    EXPECT_THAT(shards.projection()->doubt, HasSubstr("pass 2")) << title;
  }
  Output ranks;
  for (int step = 1; step <= 40; ++step) {
    ranks.print(fmt::format("step {}/1000", step), 0.1);
    ranks.print(fmt::format("step {}/1000", step / 4));
  }
  EXPECT_THAT(ranks.projection()->doubt, HasSubstr("different paces"));
}

TEST(PrintedProgress, NestedCountersGiveTheWholeAtAnyMoment) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    const auto draw = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
    const int epochs = draw(2, 30);
    const int steps = draw(20, 200);
    const int last_epoch = draw(1, epochs);
    Output output;
    for (int epoch = 1; epoch <= last_epoch; ++epoch) {
      output.print(fmt::format("Epoch {}/{}", epoch, epochs));
      output.count(fmt::format("batch {{}}/{}", steps), 1, epoch < last_epoch ? steps : draw(8, steps - 1),
                   0.5);
    }
    const std::optional<forecast::Projection> projection = output.projection();
    ASSERT_TRUE(projection) << round;
    EXPECT_NEAR(projection->end.median / (0.5 * epochs * steps), 1, 0.06) << round;
    EXPECT_EQ(projection->doubt, "") << round;
  }
}

TEST(PrintedProgress, AStepIsReadFromItsColumnAndRunsOnThroughAReset) {
  const std::vector<collector::KnownProgram> programs = collector::read_known_programs();
  const collector::KnownProgram& lammps =
      *std::ranges::find(programs, "LAMMPS", &collector::KnownProgram::name);
  collector::KnownLines lines;
  std::vector<double> steps;
  for (const char* line : {"1 2 3", "   Time   Step   Temp", "  0 0 1.4", " 500 100 1.2e-1", "7 7",
                           "Step Atoms", "0 4000", "50 4000", "------------ Step  80 ----- CPU = 1"}) {
    if (const auto step = lines.take(lammps, line)) steps.push_back(*step);
  }
  EXPECT_THAT(steps, ElementsAre(0, 100, 100, 150, 180));
  EXPECT_EQ(collector::total_in(lammps, "run 5 # a\nrun 20 post no\nrun 300 upto\n", {}).amount, 25);
}

TEST(PrintedProgress, APatternIsSuggestedForANumberThatRises) {
  EXPECT_EQ(collector::suggest_pattern(
                "12:00:01 [a] it=10 e=0.5\n12:00:02 [a] it=20 e=0.4\n12:00:03 [a] it=30 e=0.45\n"),
            R"(\[a\] +it= *(\d+))");
  EXPECT_EQ(collector::suggest_pattern("e=0.5\ne=0.4\ne=0.45\n"), "");
}

class PrintingJobs : public testing::Test {
 protected:
  // A program of that name, which prints the line for each step of 0.05 s.
  void write_program(const std::string& name, const std::string& start, const std::string& line) const {
    box.write(name, fmt::format("#!/usr/bin/perl\n$| = 1; {};\nfor $step (1 .. 1e5) {{ {}; select(undef, "
                                "undef, undef, 0.05) }}\n",
                                start, line));
    box.output("chmod +x " + name);
  }
  Json said(const std::string& name) const { return Json::parse(box.read(name + ".json")); }

  Sandbox box;
};

TEST_F(PrintingJobs, KnownProgramsAndLogsNeedNoFlag) {
  write_program("lmp", R"(print " Time Step Temp\n")",
                R"(printf "%8d %8d -6.7e-2\n", 50 * $step, 500 + 10 * $step)");
  box.write("in.a",
            "variable n index 5\nvariable m equal 5000\nrun $m # warm\r\n  run ${n}\nvariable m equal "
            "15000\nrun ${m}\n");
  box.write("in.b", "label top\nrun 20000\njump SELF top\n");
  write_program("gmx", R"(print "40000 steps,     80.0 ps.\n"; open(LOG, '>md.log'); select(LOG); $| = 1)",
                R"(printf "   Step    Time\n%15d %14.5f\n", 10 * $step, $step)");
  write_program("icoFoam", "", R"(printf "Time = %g\n", $step / 1000)");
  write_program(
      "wrf.exe", "open(LOG, '>rsl.out.0000'); select(LOG); $| = 1",
      R"(printf "Timing for main: time 2000-01-24_%02d:%02d:00 on domain   1:  0.05\n", $step / 60, $step % 60)");
  write_program("simpleFoam", R"(print "SIMPLE: convergence criteria\n")",
                R"(printf "Time = %g\n", $step / 1000)");
  write_program("ocean", "", R"(print "day $step\n")");
  write_program("solver", "", R"(print "step $step of 4000\n")");
  box.output(R"(
      mkdir -p cavity/system
      printf 'stopAt endTime;\nendTime  4;\n' > cavity/system/controlDict
      printf '&time_control\n RUN_DAYS = 2,\n run_hours = 18,\n run_minutes = 40,\n' > namelist.input
      echo 'last_day = 4000' > ocean.nml
      sed -n '/^```toml$/,/^```$/{/^```/!p}' $SOURCE/docs/printed-progress.md > site.toml
      probe() { PERFCAST_PROGRAMS=site.toml perfcast predict --json --store $1.store -- "${@:2}" > $1.json & }
      probe lammps ./lmp -var n 20000 -in in.a
      probe jumping ./lmp -in in.b
      probe gromacs ./gmx mdrun
      probe foam ./icoFoam -case cavity
      probe steady ./simpleFoam -case cavity
      probe wrf ./wrf.exe
      probe ocean ./ocean
      probe redirected sh -c './solver > result'
      wait)");
  for (const std::string name : {"lammps", "gromacs", "foam", "wrf", "ocean", "redirected"}) {
    EXPECT_EQ(said(name)["complete"], true) << name;
    EXPECT_NEAR(said(name)["seconds"], 210, 50) << name;
  }
  EXPECT_EQ(said("steady")["projection"]["may_end_sooner"], true);
  EXPECT_EQ(said("foam")["projection"]["may_end_sooner"], false);
  EXPECT_THAT(said("jumping")["doubts"].dump(), HasSubstr("jump SELF top"));
  EXPECT_EQ(said("jumping")["request"], nullptr);
}

TEST_F(PrintingJobs, AScriptsLongStepsShareTheProbesTime) {
  write_program("lmp", R"(print "Step Temp\n")",
                R"(printf "%8d  1.44\n", $step; last if $step == 21 && $ARGV[1] eq 'in.b')");
  box.write("in.a", "run 100000\n");
  box.write("in.b", "run 20\n");
  box.write("job.sh", "./lmp -in in.b\n./lmp -in in.a\n./lmp -in in.a -var b 1\n./lmp -in in.a -var c 2\n");
  const Json answer = box.json("perfcast predict --json --max-probe 42 -- bash job.sh");
  EXPECT_EQ(answer["complete"], true) << answer;
  EXPECT_NEAR(answer["seconds"], 16'000, 4000);
}

TEST_F(PrintingJobs, AStepThatAnotherNeedsRunsWholeAndTheLongOneAfterItDoesNot) {
  write_program("solver", R"(-e $ARGV[1] or die)",
                R"(print "step $step/$ARGV[0]\n"; exit !open(DONE, '>state') if $step == $ARGV[0])");
  write_program("lmp", R"(print "Step Temp\n")",
                R"(print "$step 1.44\n"; exit !open(DONE, '>state') if $step == 340)");
  box.write("in.a", "run 339\n");
  box.write("job.sh", "set -e\n./lmp -in in.a\n./solver 100000 state\n");
  const Json answer = box.json("perfcast predict --json --max-probe 100 -- bash job.sh");
  EXPECT_EQ(answer["complete"], true) << answer;
  EXPECT_NEAR(answer["seconds"], 5400, 1300);
  EXPECT_LT(answer["probe_seconds"], 90);
}

TEST_F(PrintingJobs, TheEtaNeedsNoFlagAndTheOutputPasses) {
  write_program("solver", "", R"(print "step $step/80\n"; last if $step == 80)");
  const std::string log = box.output("perfcast run --eta -- ./solver 2>&1");
  EXPECT_THAT(log, testing::AllOf(HasSubstr("from the job's output"), HasSubstr("step 80/80\n")));
}

TEST_F(PrintingJobs, ARefusalShowsTheLastLinesAndAPatternThatWorks) {
  write_program("solver", "", R"(print "t = ", $step / 8, "\n")");
  const Outcome refused = box.run("perfcast predict --max-probe 1 -- ./solver");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("  | t = "));
  box.write("advice", refused.err);
  const Json answer = box.json(R"sh(
      pattern=$(sed -n "s/.*--progress '\(.*\)' --total.*/\1/p" advice)
      perfcast predict --json --progress "$pattern" --total 500 -- ./solver)sh");
  EXPECT_NEAR(answer["seconds"], 210, 50);
}

TEST_F(PrintingJobs, ALogThatTheJobHasOnlyInheritedIsAnothers) {
  write_program("solver", "", R"(print "step $step/1000\n")");
  const Outcome outcome = box.run(
      "exec 7> other.log; ./solver >&7 & perfcast predict --max-probe 2 -- perl -e 'sleep 99'; kill $!");
  EXPECT_THAT(outcome.err, HasSubstr("no instrumented code"));
}

TEST_F(PrintingJobs, AFaultInASitesTableNamesItsLine) {
  box.write("site.toml", "[ocean]\nprogram = 'ocean'\npositon = 'day (\\d+)'\n");
  const Outcome refused = box.run("PERFCAST_PROGRAMS=site.toml perfcast predict -- true");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("site.toml:3: there is no key positon"));
  EXPECT_EQ(box.run("PERFCAST_PROGRAMS=site.toml perfcast run --eta -- echo started").out, "");
}

}  // namespace
}  // namespace perfcast::tests
