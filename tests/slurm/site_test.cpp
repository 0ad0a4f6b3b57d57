// Slurm as sites set it up. Where the private cluster lacks accounting, a federation or a rate limit, a
// command in ./bin stands in for Slurm's own, with the words of Slurm's source.

#include <fmt/format.h>

#include <random>

#include "base/text.h"
#include "collector/probe/batch_probe.h"
#include "slurm/batch_script.h"
#include "slurm/partitions.h"
#include "slurm/queue.h"
#include "tests/slurm/cluster_test.h"

namespace perfcast::tests {
namespace {

using slurm::SbatchOptions;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Site : public ClusterTest {
 protected:
  SbatchOptions own(const std::string& line) const {
    return SbatchOptions::of_lines({"-A " + output("echo $ACCOUNT"), line});
  }

  void stand_in(const std::string& program, const std::string& script) const {
    box.write("bin/" + program, "#!/bin/bash\n" + script + "\nexec /usr/bin/" + program + " \"$@\"\n");
    box.output("chmod +x bin/" + program);
  }

  void write_study(const std::string& values, const std::string& sbatch) const {
    box.write(
        "study.toml",
        fmt::format("app = 'toy'\ncommand = 'echo {{n}} >> started'\nsbatch = '{}'\n[parameters]\nn = {}\n",
                    sbatch, values));
  }

  static constexpr const char* verdicts =
      R"sh(verdicts() { perfcast sweep study.toml --json "$@" 2> err | jq -r '.trials[] | "\(.params.n):\(.verdict)"' | sort | xargs; }
)sh";
};

TEST_F(Site, AScriptsOptionsAreReadAsSbatchReadsThem) {
  const std::vector<std::string> pieces = {"a", "b", " ",  "'",   "\"",       "\\",
                                           "#", "=", "\t", " -H", " --comm ", "\n#SBATCH "};
  constexpr int scripts = 60;
  std::mt19937 random(1);
  std::string ours;
  for (int number = 0; number < scripts; ++number) {
    std::string text = "#!/bin/sh\n#SBATCH --comment=x";
    for (size_t left = 1 + random() % 5; left > 0; --left) text += pieces[random() % pieces.size()];
    const std::string name = fmt::format("{:02}.sh", number);
    box.write(name, text + "\ntrue\n#SBATCH --comment=late\n");
    try {
      ours += name + " " +
              slurm::read_batch_script(box.folder() / name).options.value("comment").value_or("") + "|\n";
    } catch (const base::BadInput&) {
      ours += name + " refused|\n";
    }
  }
  EXPECT_EQ(ours, output(R"sh(for file in ??.sh; do
  if id=$(sbatch --parsable -H $file); then echo "$file $(mine Comment --jobs=$id)|"; else echo "$file refused|"; fi
done)sh"));
}

TEST_F(Site, APartitionsLimitsAreItsOwnOrTheClusters) {
  const auto usual = slurm::partitions_for({});
  ASSERT_EQ(usual.size(), 1);
  EXPECT_EQ(usual[0].name, "main");
  EXPECT_EQ(usual[0].default_memory.value_or(slurm::MemoryLimit()).for_cpus(2), 200 << 20);
  EXPECT_THAT(usual[0].nodes, testing::ElementsAre(slurm::NodeKind{4000.0 * (1 << 20), 16, 16}));
  EXPECT_EQ(slurm::why_not_allowed(usual, 1e7, 1e9), std::nullopt);
  const auto small = slurm::partitions_for(own("-p small"));
  EXPECT_EQ(small.at(0).default_time, 600);
  EXPECT_EQ(slurm::why_not_allowed(small, 7200, 2e9),
            "partition small allows at most 1h 00m and 1000M on a node");
  EXPECT_THROW(slurm::partitions_for(own("-p main,nowhere")), base::BadInput);
}

TEST_F(Site, AJobIsSubmittedWithOtherLimitsAndItsArguments) {
  box.write("job.sh", "#!/bin/sh\n#SBATCH --mem-per-cpu=1G -t 1-0 -J mine -o out --wait\necho \"$2\"\n");
  const slurm::BatchScript script =
      slurm::read_batch_script(box.folder() / "job.sh", own("-D " + box.folder().string()));
  const slurm::JobId job = slurm::BatchQueue({}, {}, script.options)
                               .submit_once({script.options.with("mem", "50M").with("time", "2"),
                                             script.text_without_options,
                                             {"-n", "a b"}});
  EXPECT_EQ(output("await '[[ $(mine State) == COMPLETED ]]'; mine JobID; mine Name; mine MinMemory; mine "
                   "TimeLimit; cat out"),
            job.id + "\nmine\n50M\n2:00\na b\n");
}

TEST_F(Site, ProbesRunSideBySideWithWhatSuitsAShortJobAndOneMayBeTooLarge) {
  const SbatchOptions whole = own(
      "-t 1-0 --time-min=60 --signal=B:USR1@600 -a 1-9 -H -b now+1day -d singleton -W -J mine -o never -D " +
      box.folder().string());
  const auto meeting = [&](const std::string& self, const std::string& other) {
    return collector::BatchProbe{
        fmt::format(
            "touch {}; until [ -e {} ]; do sleep 0.1; done; echo $SLURM_JOB_NAME $SLURM_NTASKS $X; exit 3",
            self, other),
        whole.with("ntasks", self),
        {"X=it's"},
        120};
  };
  const auto outputs = collector::run_batch_probes(
      {meeting("1", "2"),
       {"true", whole.with("mem", "1T")},
       meeting("2", "1"),
       {"true", whole.with("nodes", "5")}},
      box.folder() / "store", [](size_t, const std::string&) {}, [](const std::string&) {});
  ASSERT_EQ(outputs.size(), 4);
  EXPECT_EQ(outputs[0].out + outputs[2].out, "mine 1 it's\nmine 2 it's\n");
  EXPECT_EQ(outputs[2].status, 3);
  EXPECT_TRUE(outputs[1].is_denied && outputs[3].is_denied);
  EXPECT_EQ(output("test ! -e never; mine TimeLimit | xargs; mine State --states=PENDING"),
            "3:00 1:00 3:00 1:00\n");
}

}  // namespace
}  // namespace perfcast::tests
