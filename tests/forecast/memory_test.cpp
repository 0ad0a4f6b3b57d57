#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "forecast/memory/growth.h"
#include "slurm/memory.h"
#include "tests/forecast/waits.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

constexpr double mebibyte = 1 << 20;

class JobMemory : public Skipping {
 protected:
  JobMemory() {
    box.copy("collector/memory_programs/hold.c");
    box.copy("forecast/memory_programs/grows.c");
  }

  // The programs' own code and libraries add a little.
  static void expect_mebibytes(const Json& answer, double truth, double share) {
    EXPECT_NEAR(answer["memory_bytes"].get<double>() / mebibyte, truth + 3, share * truth + 4) << answer;
  }

  static double requested_mebibytes(const Json& answer) {
    return slurm::parse_memory(answer["request_memory"].get<std::string>()).value() / mebibyte;
  }
};

TEST_F(JobMemory, AllProcessesCountTogetherAndSharedPagesOnce) {
  const std::map<std::string, double> truths = {
      {"own", 160}, {"forked", 40}, {"copied", 200}, {"shared", 40}, {"turns", 40}};
  std::string script = "cc -O1 hold.c -o hold\n";
  for (const auto& [shape, truth] : truths)
    script += fmt::format("perfcast run --store {0} -- ./hold {0} 4 40 2 &\n", shape);
  box.output(script + "perfcast run --store ranks -- mpirun -np 2 ./hold own 2 40 2\nwait");
  for (const auto& [shape, truth] : truths) {
    SCOPED_TRACE(shape);
    expect_mebibytes(box.json("perfcast show --json --store " + shape), truth, 0.05);
  }
  EXPECT_NEAR(box.json("perfcast show --json --store ranks")["memory_bytes"].get<double>() / mebibyte, 180,
              25)
      << "with mpirun's own";
}

TEST_F(JobMemory, ALimitOfAStudyHoldsForAllWorkers) {
  box.write("study.toml", R"toml(command = "./hold own {workers} 40 $((5 / {workers}))"
[parameters]
workers = [2, 4]
[limit]
feature = "peak_memory_bytes"
max = "120MiB"
)toml");
  const Json tuned = box.json("cc -O1 hold.c -o hold\nperfcast tune study.toml --json");
  EXPECT_EQ(tuned["best"]["params"]["workers"], 2) << tuned;
}

TEST_F(JobMemory, AProbeSeesLaterPhasesAndGrowthInASkippedLoop) {
  constexpr double rows = 20000 * 16.0 / 1024;
  const std::map<std::string, double> truths = {{"flat", 30},    {"later", 230},      {"leak", 30 + rows},
                                                {"buffers", 50}, {"fill", 30 + rows}, {"saves", 110}};
  box.output("perfcast-cc -O1 grows.c -o grows");
  std::map<std::string, std::string> lines;
  for (const auto& [shape, truth] : truths) lines[shape] = "-- ./grows " + shape + " 20000";
  lines["silent"] = "--max-probe 2s -- bash -c './grows flat 1; tail -f /dev/null'";
  // As `module` does, perl reads a program's output, but ahead of any skip.
  box.write("setup.sh", "perl -e 'print `perl -e 1`'\n./grows flat 20000\n");
  lines["after_setup"] = "-- bash setup.sh";
  probe_all(lines);
  EXPECT_NE(said("after_setup")["request_memory"], nullptr) << said("after_setup");
  for (const auto& [shape, truth] : truths) {
    SCOPED_TRACE(shape);
    const Json answer = said(shape);
    expect_mebibytes(answer, truth, 0.3);
    EXPECT_GT(requested_mebibytes(answer), truth) << answer;
  }
  EXPECT_LT(requested_mebibytes(said("buffers")), 100);
  EXPECT_THAT(said("leak")["caveats"].dump(), HasSubstr("its memory grows in"));
  EXPECT_EQ(said("silent")["request_memory"], nullptr);
  EXPECT_GT(said("silent")["memory_bytes"], 0);
}

TEST_F(JobMemory, AJobWhoseProcessesDoNotShowItsNeedGetsNoRequest) {
  const std::string probe = "perfcast predict --json -- bash -c ";
  const Json files = box.json(probe + "'head -c 30M /dev/zero > /dev/shm/unpacked'");
  EXPECT_EQ(files["complete"], true);
  EXPECT_EQ(files["request_memory"], nullptr);
  EXPECT_THAT(files["caveats"].dump(), HasSubstr("its files in /dev/shm take memory too"));
  EXPECT_NE(box.json(probe + "'echo small > /dev/shm/note'")["request_memory"], nullptr);
  EXPECT_THAT(box.json(probe + "'cat /sys/fs/cgroup/memory.max || true'")["memory_doubt"].dump(),
              HasSubstr("cat reads the job's limit"));
}

TEST_F(JobMemory, ParametersTellItAndAdviceKeepsToANode) {
  box.write("study.toml", "cores = \"workers\"\n[parameters]\nworkers = [1, 2, 3, 4]\n");
  box.output(R"(cc -O1 hold.c -o hold
    for workers in 1 2 4; do for size in 10 20 40; do
      perfcast run --param workers=$workers --param size=$size -- ./hold own $workers $size $((4 / workers)) &
    done; done; wait
    perfcast train hold)");
  const Json answer = box.json("perfcast predict hold --json --param workers=3 --param size=30");
  expect_mebibytes(answer, 90, 0.15);
  EXPECT_GT(requested_mebibytes(answer), 95);
  EXPECT_THAT(box.output("perfcast predict hold --param workers=3 --param size=30"), HasSubstr(" --mem="));

  const std::string advise = "perfcast advise hold --study study.toml --param size=40 ";
  const Json advice = box.json(advise + "--json --node-memory 135M");
  EXPECT_EQ(advice["too_large"], 2) << advice;
  EXPECT_EQ(advice["options"][0]["params"]["workers"], 2);
  EXPECT_EQ(box.json(advise + "--json")["too_large"], 0);
  EXPECT_THAT(box.run(advise + "--node-memory 20M").err, HasSubstr("no option fits a node's 20"));
}

TEST(MemoryGrowth, ASteadyRiseGoesOnAndBuffersDoNot) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it is to repeat.
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 200; ++trial) {
    const double base = between(10, 1000) * mebibyte;
    const double buffer = between(0, 100) * mebibyte;
    const double rise = trial % 2 == 0 ? 0 : between(0.1, 10) * mebibyte;  // a second
    const double saved = between(100, 10000);
    std::vector<collector::MemorySample> samples;
    for (int tick = 0; tick <= 400; ++tick) {
      const double bytes = base + rise * tick / 100 + (tick % 4 == 1 ? buffer : 0);
      samples.push_back({tick / 100.0, {bytes, bytes, bytes}});
    }
    const forecast::GrownPeak peak =
        forecast::grown_peak(samples, {{.last_check = 4, .end = 4, .own_seconds = saved, .seconds = saved}});
    const double truth = base + buffer + rise * (4 + saved);
    EXPECT_NEAR(peak.bytes, truth, 0.05 * rise * saved + (rise > 0 ? buffer : 1)) << trial;
    EXPECT_GE(peak.highest_bytes, 0.999 * truth - (rise > 0 ? buffer : 0)) << trial;
  }
}

TEST(MemoryGrowth, IsSeenUnderTemporariesThatFewSamplesMiss) {
  std::mt19937 random(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it is to repeat.
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<collector::MemorySample> samples;
    for (int tick = 0; tick <= 100; ++tick) {
      const double bytes = (30 + 0.08 * tick - (random() % 12 == 0 ? 5 : 0)) * mebibyte;
      samples.push_back({0.04 * tick, {bytes, bytes, bytes}});
    }
    const forecast::GrownPeak peak =
        forecast::grown_peak(samples, {{.last_check = 4, .end = 4, .own_seconds = 100, .seconds = 100}});
    EXPECT_GT(peak.bytes, 225 * mebibyte) << trial;
  }
}

TEST(MemoryRequest, IsNeverRoundedDown) {
  for (int step = 0; step < 630; ++step) {
    const double bytes = 1000 * std::pow(1.037, step);
    const double asked = slurm::parse_memory(slurm::format_memory(bytes)).value();
    EXPECT_GE(asked, bytes);
    EXPECT_LE(asked, 1.1 * bytes + mebibyte);
  }
  EXPECT_EQ(slurm::parse_memory("2gb"), 2048 * mebibyte);
  EXPECT_EQ(slurm::parse_memory("1.5G"), std::nullopt);
}

}  // namespace
}  // namespace perfcast::tests
