#include "scheduler/logs/job_log.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "scheduler/simulator/workload.h"
#include "slurm/times.h"

namespace perfcast::scheduler {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

JobLog parse(const std::string& text) { return parse_job_log(text, "log"); }

// Times count from the first submission, so that the time zone does not matter.
Texts jobs_of(const JobLog& log) {
  Texts texts;
  for (const Job& job : log.jobs) {
    const Seconds zero = log.jobs.front().submit;
    texts.push_back(fmt::format("{} {} '{}' {} {}..{} ran {} of {} on {}/{}/{}", job.id, job.user, job.name,
                                job.submit - zero, job.start - zero, job.end - zero, job.run, job.request,
                                job.procs, job.nodes, job.gpus));
  }
  return texts;
}

Texts skipped_of(const JobLog& log) {
  Texts texts;
  for (const Skipped& group : log.skipped) {
    texts.push_back(fmt::format("{}: {} from {}", group.reason, group.rows, group.first_line));
  }
  return texts;
}

std::string refusal(const std::string& text, const WorkloadOptions& options = {}) {
  try {
    make_workload(parse(text), options);
  } catch (const base::BadInput& fault) {
    return fault.what() + ("\n" + fault.fix());
  }
  return "accepted";
}

TEST(SlurmTime, MomentsAndDurationsReadAsSlurmPrintsThem) {
  EXPECT_EQ(slurm::parse_moment("2024-03-01T00:00:00Z"), 1709251200);
  EXPECT_EQ(slurm::parse_moment("2024-03-01T01:30:00+01:30"), 1709251200);
  EXPECT_EQ(slurm::parse_moment("2024-02-29T19:00:00-0500"), 1709251200);
  EXPECT_EQ(slurm::parse_moment("1709251200"), 1709251200);
  for (const char* text : {"Unknown", "None", "", "0", "2023-02-29T00:00:00", "01/02/2024 10:00"}) {
    EXPECT_EQ(slurm::parse_moment(text), std::nullopt) << text;
  }
  EXPECT_EQ(slurm::parse_elapsed("10-00:00:01"), 10 * day + 1);
  EXPECT_EQ(slurm::parse_elapsed("05:30"), 330);
  EXPECT_EQ(slurm::parse_elapsed("INVALID"), std::nullopt);
  EXPECT_EQ(slurm::parse_limit("Partition_Limit"), no_limit);
}

TEST(Swf, MinusOneIsUnknownAndUnusableRowsAreCounted) {
  const Workload workload =
      make_workload(parse("\xEF\xBB\xBF; MaxProcs: 8 (of 16)\r\n"
                          "10 0  5 100  2 -1 -1 -1  60 -1 1  7 -1  3 -1 -1 -1 -1\r\n"
                          "9  0 -1  30  4 1.5 -1 3  60 -1 1 -1 -1 -1 -1 -1 -1 -1\r\n"
                          "11 1  0  -1  2 -1 -1  2  60 -1 5  7 -1 -1 -1 -1 -1 -1\r\n"
                          "12 1  0  10 -1 -1 -1 -1  60 -1 1  7 -1 -1 -1 -1 -1 -1\r\n"
                          "13 1  0  10  2 -1 -1  2  -1 -1 1  7 -1 -1 -1 -1 -1 -1\r\n"
                          "14 1  0  10  9 -1 -1  2  60 -1 1  7 -1 -1 -1 -1 -1 -1\r\n"
                          "15 1  0   0  2 -1 -1  2  60 -1 1  7 -1 -1 -1 -1 -1 -1\r\n"
                          "16 1  0  10"));
  EXPECT_THAT(jobs_of(workload.log),
              ElementsAre("9  '' 0 0..30 ran 30 of 60 on 3/0/0", "10 7 '3' 0 5..105 ran 60 of 60 on 2/0/0"));
  EXPECT_THAT(skipped_of(workload.log),
              ElementsAre("no run time: 2 from 4", "no size: 1 from 5", "no time limit: 1 from 6",
                          "not 18 numbers: 1 from 9", "wider than the machine: 1 from 7"));
  EXPECT_EQ(workload.capacity, 8);
  EXPECT_FALSE(workload.log.jobs[0].wait_logged);
}

constexpr std::string_view parsable =
    R"(JobID|JobName|User|Partition|Submit|Start|End|Elapsed|Timelimit|NCPUS|AllocTRES|State
7|a|b|ada|gpu|1000|1010|1110|00:01:40|10-00:00:00|4|cpu=4,gres/gpu:a1=2,gres/gpu=2,gres/gpumem=9G,node=1|COMPLETED
7.batch|batch|||1010|1010|1110|00:01:40||4|cpu=4,node=1|COMPLETED
8_10|paused|bo|cpu|1001|1020|2020|00:05:00|UNLIMITED|2K||CANCELLED by 1001
8_9|late|bo|cpu|1001|1110|1198|00:01:28|00:01:00|1|cpu=1,node=1|TIMEOUT
9|again|ada|cpu|1002|1003|1004|00:00:01|Partition_Limit|1|cpu=1,node=1|REQUEUED
9|again|ada|cpu|1004|1005|1015|00:00:10|Partition_Limit|1|cpu=1,node=1|COMPLETED
10|now|ada|cpu|1005|1006|Unknown|00:09:00|01:00:00|1|cpu=1,node=1|RUNNING
11_[1-5]|never|ada|cpu|1005|None|1009|00:00:00|01:00:00|0||CANCELLED by 0
)";

Texts parsable_jobs() {
  return {"7 ada 'a|b' 0 10..110 ran 100 of 864000 on 4/1/2",
          "8_9 bo 'late' 1 110..198 ran 60 of 60 on 1/1/0",
          "8_10 bo 'paused' 1 20..1020 ran 300 of 31536000 on 2048/0/0",
          "9 ada 'again' 4 5..15 ran 10 of 31536000 on 1/1/0"};
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char& c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

TEST(Sacct, StepsArraysRequeuesAndSuspensionsAreReadRightly) {
  const JobLog log = parse(std::string(parsable));
  EXPECT_EQ(jobs_of(log), parsable_jobs());
  EXPECT_THAT(skipped_of(log), ElementsAre("an attempt that was requeued or resized: 1 from 6",
                                           "still running: 1 from 8", "not started: 1 from 9"));
  EXPECT_EQ(log.jobs[2].ending, EndState::cancelled);
}

TEST(Sacct, OtherDelimitersPromptsAndJoinedOutputsGiveTheSameJobs) {
  const std::string text(parsable);
  EXPECT_EQ(jobs_of(parse(replaced(text, '\n', "|\r\n"))), parsable_jobs());
  EXPECT_EQ(jobs_of(parse(replaced(text, '\n', "\r"))), parsable_jobs());
  EXPECT_EQ(jobs_of(parse("$ sacct -P -o JobID,User,Start\n\n" + text)), parsable_jobs());
  const JobLog twice = parse(text + text);
  EXPECT_EQ(jobs_of(twice), parsable_jobs());
  EXPECT_EQ(skipped_of(twice).back(), "listed twice: 4 from 11");
  for (const char* delimiter : {",", ";", "\t"}) {
    Texts expected = parsable_jobs();
    expected[0] = replaced(expected[0], '|', delimiter);
    EXPECT_EQ(jobs_of(parse(replaced(text, '|', delimiter))), expected);
  }
}

TEST(Sacct, FixedWidthRecoversWhatItCutShort) {
  const std::string text =
      R"(JobID             User    JobName              Submit               Start    Elapsed  Timelimit  AllocCPUS  AllocTRES      State 
------------ --------- ---------- ------------------- ------------------- ---------- ---------- ---------- ---------- ---------- 
123456789_1+       ada two words+ 2024-01-10T10:00:00 2024-01-10T10:00:30 1-00:00:00 10-00:30:+         16 billing=1+ CANCELLED+ 
123456789_1+                batch 2024-01-10T10:00:30 2024-01-10T10:00:30 1-00:00:00                    16 cpu=16,me+  CANCELLED 
5                   bo        a|b 2024-01-10T10:01:00 2024-01-10T10:01:00   00:00:05 Partition+          1 billing=1+  COMPLETED
)";
  const JobLog log = parse(text);
  EXPECT_THAT(jobs_of(log),
              ElementsAre("123456789_1+ ada 'two words+' 0 30..86430 ran 86400 of 865800 on 16/0/0",
                          "5 bo 'a|b' 60 60..65 ran 5 of 31536000 on 1/0/0"));
  EXPECT_EQ(log.skipped_rows(), 0);
  EXPECT_THAT(refusal(text, {.resource = Resource::gpus}), HasSubstr("AllocTRES cut short"));
}

TEST(Sacct, OldAndNewJsonGiveTheSameJobs) {
  const auto document = [](const std::string& limit, const std::string& task, const std::string& state) {
    return fmt::format(R"({{"meta": {{}}, "jobs": [
      {{"job_id": 15, "user": "ada", "name": "x", "array": {{"job_id": 2, "task_id": {}}}, "state": {{"current": {}}},
       "steps": [{{"time": {{"elapsed": 1}}, "tres": {{"allocated": [{{"type": "cpu", "count": 9}}]}}}}],
       "time": {{"submission": 100, "eligible": 103, "start": 105, "end": 125, "elapsed": 20, "limit": {}}},
       "tres": {{"allocated": [{{"type": "cpu", "name": null, "count": 4}}, {{"type": "energy", "count": null}},
                              {{"type": "gres", "name": "gpu", "count": 1}}, {{"type": "node", "count": 2}}]}}}},
      {{"job_id": 16, "user": "ada", "time": {{"submission": 100, "start": 105, "end": 0, "elapsed": 7}}}}]}})",
                       task, state, limit);
  };
  const auto number = [](bool set, int value) {
    return fmt::format(R"({{"set": {}, "infinite": {}, "number": {}}})", set, !set, value);
  };
  for (const std::string& text : {document("5", "0", R"("FAILED")"),
                                  document(number(true, 5), number(true, 0), R"(["FAILED", "X"])")}) {
    const JobLog log = parse(text);
    EXPECT_THAT(jobs_of(log), ElementsAre("2_0 ada 'x' 0 5..25 ran 20 of 300 on 4/2/1"));
    EXPECT_THAT(skipped_of(log), ElementsAre("still running: 1 from 7"));
    EXPECT_EQ(log.jobs[0].ending, EndState::failed);
    EXPECT_EQ(make_workload(log).log.jobs[0].submit, 103);
    EXPECT_THAT(refusal(text.substr(0, text.size() - 2)),
                HasSubstr("log:7: the JSON is damaged or cut short"));
  }
  EXPECT_THAT(
      jobs_of(parse(document("null", "null", "null") + document(number(false, 0), number(false, 0), "[]"))),
      ElementsAre("15 ada 'x' 0 5..25 ran 20 of 31536000 on 4/2/1"));
}

TEST(JobLog, WhatCannotBeUsedGetsTheCommandThatCan) {
  const auto advice = HasSubstr("sacct -a -X -P");
  EXPECT_THAT(refusal("JobID JobName AllocCPUS State\n----- ------- --------- -----\n"),
              AllOf(HasSubstr("log:1: this sacct output lacks User, Submit, Start, End, Timelimit"), advice));
  EXPECT_THAT(refusal("7|ada|1000|1010\n"), AllOf(HasSubstr("with its header"), advice));
  EXPECT_THAT(refusal(" \n"), AllOf(HasSubstr("log is empty"), advice));
  EXPECT_THAT(refusal("{\"runs\": []}"), AllOf(HasSubstr("not sacct's"), advice));
  EXPECT_THAT(
      refusal("JobID|User|Submit|Start|End|Timelimit|NCPUS\n1|a|01/02/24|01/02/24|01/02/24|01:00|1\n"),
      HasSubstr("log:2: no job can be used; the reason for 1 of 1 rows: a time that is neither"));
  EXPECT_THAT(refusal(std::string(2 << 20, 'x')), HasSubstr("longer than 1 MiB"));
}

TEST(Workload, CapacityIsThePartitionsPeakInWhatIsCounted) {
  const JobLog log = parse(std::string(parsable));
  EXPECT_EQ(make_workload(log).capacity, 2052);  // 8_9 starts in the second in which 7 ends.
  EXPECT_EQ(make_workload(log, {.partition = "cpu"}).capacity, 2049);
  const Workload gpus = make_workload(log, {.resource = Resource::gpus});
  EXPECT_EQ(gpus.capacity, 2);
  EXPECT_EQ(skipped_of(gpus.log).back(), "no GPU: 3 from 4");
  EXPECT_EQ(skipped_of(make_workload(log, {.capacity = 3}).log).back(), "wider than the machine: 2 from 2");
  EXPECT_THAT(refusal(std::string(parsable), {.partition = "big"}), HasSubstr("it has: 'cpu', 'gpu'"));
}

}  // namespace
}  // namespace perfcast::scheduler
