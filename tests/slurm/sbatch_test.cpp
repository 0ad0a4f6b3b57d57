// Reading sbatch's options, scripts and arrays. site_test.cpp holds the same against sbatch itself.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>

#include "base/error.h"
#include "base/process.h"
#include "slurm/array.h"
#include "slurm/batch_script.h"
#include "slurm/partitions.h"
#include "slurm/queue.h"
#include "tests/support/sandbox.h"

namespace perfcast::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Sbatch : public testing::Test {
 protected:
  void set(const char* name, const char* value) {
    setenv(name, value, 1);
    variables_.push_back(name);
  }
  void TearDown() override {
    for (const char* name : variables_) unsetenv(name);
    setenv("PATH", path_.c_str(), 1);
  }

  // It notes its arguments in `calls`.
  void stand_in(const std::string& program, const std::string& script) const {
    box.write(program, "#!/bin/sh\ncd \"${0%/*}\"; echo \"$@\" >> calls\n" + script);
    box.output("chmod +x " + program);
    setenv("PATH", (box.folder().string() + ":" + path_).c_str(), 1);
  }

  BatchScript read(const std::string& text, const std::string& command_line = "") const {
    box.write("job.sh", text);
    return read_batch_script(box.folder() / "job.sh", SbatchOptions::of_lines({command_line}));
  }

  tests::Sandbox box;

 private:
  std::vector<const char*> variables_;
  std::string path_ = base::variable_text("PATH");
};

TEST_F(Sbatch, OptionsHaveOneNameHoweverTheyAreSpelt) {
  const auto options =
      SbatchOptions::of_lines({"-t5 --time 7 -HOn4 --part=a -k --nice=3 --exclusive -J -x --tasks-per-node=2 "
                               "--cluster c --site-own 1"});
  EXPECT_THAT(options.words(),
              ElementsAre("--time=5", "--time=7", "--hold", "--overcommit", "--ntasks=4", "--partition=a",
                          "--no-kill", "--nice=3", "--exclusive", "--job-name=-x", "--ntasks-per-node=2",
                          "--clusters=c", "--site-own=1"));
  EXPECT_EQ(options.time_limit(), 420);
  EXPECT_FALSE(options.without({"time"}).has("time"));
  for (const char* line : {"--tim=5", "-Z", "--time", "--hold=1", "-n1 : -n1", "job.sh"})
    EXPECT_THROW(SbatchOptions::of_lines({line}), base::BadInput) << line;
  for (const char* line : {"--arr=1-3", "-HW", "--test", "-D/tmp"})
    EXPECT_THROW(plain_job_options({line}), base::BadInput) << line;
}

TEST_F(Sbatch, AStoredStudyIsStillFoundByItsOptions) {
  set("SBATCH_PARTITION", "other");
  EXPECT_THAT(plain_job_options({"-n 4 --exclusive user -t 5 --mem {n}G -A me"}).words_that_matter(),
              ElementsAre("--exclusive=user", "--mem={n}G", "-n4"));
}

TEST_F(Sbatch, TheCommandLineOverridesVariablesWhichOverrideTheScript) {
  set("SBATCH_TIMELIMIT", "20");
  set("SBATCH_PARTITION", "b");
  set("SBATCH_MEM_PER_NODE", "9G");
  set("SBATCH_WAIT", "0");
  const BatchScript script =
      read("#!/bin/bash -l \n\n#SBATCH -t 10 -p a\n#SBATCH --mem-per-cpu=1G\nrun\n", "-p c");
  EXPECT_THAT(script.interpreter, ElementsAre("/bin/bash", "-l"));
  EXPECT_EQ(script.options.time_limit(), 1200);
  EXPECT_EQ(script.options.find("time")->source.prefix(), "SBATCH_TIMELIMIT: ");
  EXPECT_EQ(script.options.find("mem-per-cpu")->source.line, 4);
  EXPECT_FALSE(script.options.has("wait") || script.options.has("mem"));
  EXPECT_EQ(script.text_without_options,
            "#!/bin/bash -l \n\n##SBATCH -t 10 -p a\n##SBATCH --mem-per-cpu=1G\nrun\n");
  EXPECT_EQ(sbatch_line({script.options.with("mem", "2G").without({"time"}), "", {"a b"}}, "job.sh"),
            "env -u SBATCH_TIMELIMIT -u SBATCH_WAIT sbatch --partition=c --mem=2G job.sh 'a b'");
}

TEST_F(Sbatch, LinesThatSbatchPassesOverAreNamed) {
  const BatchScript script =
      read("#!/bin/sh\n #SBATCH -n 2\n##SBATCH -n 3\n# SBATCH -n 5\nset -e\n#SBATCH -n 4");
  EXPECT_FALSE(script.options.has("ntasks"));
  EXPECT_THAT(script.ignored,
              ElementsAre(HasSubstr("job.sh:2: "), testing::ContainsRegex("job.sh:6: .* command in line 5")));
}

TEST_F(Sbatch, AFaultInAScriptIsNamedWithItsLine) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"#SBATCH -n 1\n", "1: a batch script has to start"},
      {"\xEF\xBB\xBF#!/bin/sh\n", "1: a byte order mark"},
      {"#!/bin/sh\nrun\r\n", "2: sbatch takes no script with DOS"},
      {"#!/bin/sh\r#SBATCH -n 1\rrun\r", "1: its lines end in CR"},
      {"#!/bin/sh\n\nr\0un\n"s, "3: sbatch takes no script with a NUL"},
      {"#!/bin/sh\n#SBATCH -J it's\n", "2: a quote is not closed"},
      {"#!/bin/sh\n#SBATCH -n 1\n#SBATCH HetJob\n", "3: this is a heterogeneous"},
      {"#!/bin/sh\n#SBATCH --exclusive user\n", "2: user is not an option"},
      {"#!/bin/sh\n#SBATCH --time=2h\n", "2: sbatch does not take '2h'"},
      {"#!/bin/sh\n#SBATCH --mem=1.5G\n", "2: sbatch does not take '1.5G'"},
      {"#!/bin/sh\n#SBATCH --array=1-$N\n", "2: sbatch does not take '1-$N'"},
      {"#!/bin/sh\n#SBATCH --mem=1\n#SBATCH --mem-per-cpu=1\n", "3: --mem and --mem-per-cpu exclude"},
      {"#!/bin/sh\n#PBS -l nodes=2\n", "2: sbatch would translate"}};
  for (const auto& [text, message] : faults) {
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<base::BadInput>(HasSubstr("job.sh:" + message)));
    EXPECT_TRUE(is_batch_script(box.folder() / "job.sh")) << message;
  }
  EXPECT_EQ(read("#!/bin/sh\n#SBATCH --ignore-pbs -n2\n#PBS -l nodes=2\n").options.value("ntasks"), "2");
  box.write("model", "{\"note\": \"#!/bin/sh #SBATCH\"}");
  for (const char* name : {"model", "absent", "."})
    EXPECT_FALSE(is_batch_script(box.folder() / name)) << name;
}

TEST_F(Sbatch, AUsersJobIsSentAgainOnlyWhereItCannotHaveArrived) {
  stand_in("sbatch", R"sh(case $(wc -l < calls) in
  1) echo 'sbatch: error: Unable to contact slurm controller (connect failure)' ;;
  2) echo '12;far'; exit ;;
  *) echo 'sbatch: error: Slurm temporarily unable to accept job'; echo 'sbatch: error: Socket timed out' ;;
esac; exit 1)sh");
  BatchQueue queue([](const std::string&) {}, [](double) {}, {});
  const JobId job = queue.submit_once({});
  EXPECT_EQ(job.id + " " + job.cluster, "12 far");
  EXPECT_THAT([&] { queue.submit_once({}); }, ThrowsMessage<base::Error>(HasSubstr("timed out")));
  EXPECT_EQ(box.output("wc -l < calls"), "3\n");
}

TEST_F(Sbatch, SacctIsToldTheClustersOfTheVariable) {
  set("SLURM_CLUSTERS", "far");
  stand_in("sacct", "echo 'CANCELLED by 1001'");
  EXPECT_EQ(BatchQueue({}, {}, plain_job_options({})).accounted_state("12", "name"), "CANCELLED");
  EXPECT_THAT(box.read("calls"), HasSubstr("--clusters=far "));
}

TEST(JobArrays, ListsRangesStepsAndALimitAreRead) {
  const JobArray array = parse_array("9,0-10:4,4%2").value_or(JobArray());
  EXPECT_THAT(array.tasks, ElementsAre(0, 4, 8, 9));
  EXPECT_EQ(array.most_at_once, 2);
  EXPECT_THAT(task_variables(parse_array("[1-7:3]").value_or(array), 4),
              ElementsAre("SLURM_ARRAY_TASK_ID=4", "SLURM_ARRAY_TASK_COUNT=3", "SLURM_ARRAY_TASK_MIN=1",
                          "SLURM_ARRAY_TASK_MAX=7", "SLURM_ARRAY_TASK_STEP=3"));
  for (const char* text : {"", "3-1", "1-3:0", "-1", "1:2", "a", "0-999999999"})
    EXPECT_FALSE(parse_array(text)) << text;
}

RC_GTEST_PROP(SbatchWords, ReadBackAsTheSameOptions, (const std::string& comment, const std::string& name)) {
  const SbatchOptions read =
      SbatchOptions::of_words(SbatchOptions::of_words({"--comm", comment, "-J", name}).words());
  RC_ASSERT(read.value("comment") == comment);
  RC_ASSERT(read.value("job-name") == name);
}

TEST(Partitions, AJobIsAllowedWhereOnePartitionAllowsBothItsTimeAndItsMemory) {
  constexpr double mebibyte = 1 << 20;
  const std::vector<PartitionLimits> both = {
      {.name = "short", .max_time = 3600, .nodes = {{8000 * mebibyte, 4}}},
      {.name = "thin", .max_memory = MemoryLimit{500 * mebibyte, true}, .nodes = {{8000 * mebibyte, 4}}}};
  EXPECT_EQ(why_not_allowed(both, 3600, 8000 * mebibyte), std::nullopt);
  EXPECT_EQ(why_not_allowed(both, 7200, 2000 * mebibyte), std::nullopt);
  EXPECT_EQ(why_not_allowed(both, 7200, 2001 * mebibyte),
            "partition short allows at most 1h 00m; partition thin allows at most 2000M on a node");
  EXPECT_EQ(why_not_allowed({{.name = "unmeasured", .nodes = {{mebibyte, 4}}}}, 60, 1e12), std::nullopt);
}

}  // namespace
}  // namespace perfcast::slurm
