// Where the guard puts itself in a launcher's words.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "instrument/guard/commands/daemons.h"
#include "instrument/guard/commands/programs.h"
#include "instrument/guard/commands/srun.h"

namespace perfcast::guard {
namespace {

using Words = std::vector<std::string>;

std::string line_of(const Words& words) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + (word == guard_path() ? "GUARD" : word);
  return line;
}

Words guarded_srun(const Words& words, Words variables = {}) {
  Scratch scratch("/scratch");
  variables.emplace_back("SLURM_JOB_NAME=job");
  Environment environment(variables);
  return guard_srun(words, environment,
                    {scratch, {.scratch = "/scratch"}, [](const std::string&) { return ""; }});
}

TEST(GuardedSrun, TheGuardComesBeforeEachComponentsProgram) {
  for (const auto& [given, expected] :
       {std::pair{"srun --whole ./app -o x", "srun --whole GUARD /scratch -- ./app -o x"},
        {"srun -ln 4 --ove --time 5 -K app", "srun -l -n4 --ove --time=5 -K GUARD /scratch -- app"},
        {"srun a : --export NONE b", "srun GUARD /scratch -- a : --export=NONE GUARD /scratch -- b"},
        {"srun -n1 : -n2 -- b", "srun -n1 : -n2 GUARD /scratch -- b"},
        {"srun --out=all.%j --mail-type END a", "srun --output=all.%j GUARD /scratch -- a"},
        {"srun -o out.%2t a", "srun GUARD /scratch --output=out.%2t --errors=out.%2t -- a"}}) {
    EXPECT_EQ(line_of(guarded_srun(split(given, ' '))), expected);
  }
  EXPECT_EQ(line_of(guarded_srun({"srun", "a"}, {"SLURM_STDERRMODE=%N"})),
            "srun GUARD /scratch --errors=%N -- a");
  EXPECT_THROW(guarded_srun({"srun", "--task-prolog", "script", "a"}), Refusal);
}

// So that however srun reads an option, none of the job's own words can become its program.
TEST(GuardedSrun, OnlyOptionsComeBeforeTheGuard) {
  const auto word = rc::gen::element<std::string>("-n", "4", "-lu", "--new-switch", "--wait", "--whole",
                                                  "./app", "-Z", "--", "-ox.%t", "--time=3");
  EXPECT_TRUE(rc::check([&] {
    Words words = *rc::gen::container<Words>(word);
    words.insert(words.begin(), "srun");
    const Words guarded = guarded_srun(words);
    RC_ASSERT(std::all_of(guarded.begin() + 1, std::ranges::find(guarded, guard_path()),
                          [](const std::string& one) { return one.starts_with('-'); }));
  }));
}

TEST(GuardedLaunchers, OneThatCannotBeFollowedIsRefused) {
  for (const char* line : {"/bin/aprun -n 2 a", "/opt/cray/pals/bin/mpiexec a", "mpirun --dvm search a",
                           "mpiexec.hydra -launcher pbs a"}) {
    const Words words = split(line, ' ');
    EXPECT_THROW(why_held_back(words[0], words), Refusal) << line;
  }
  Environment environment({"PBS_JOBID=7"});
  ProbeSettings(Scratch("/scratch")).apply(environment, true);
  EXPECT_EQ(environment.get("HYDRA_LAUNCHER"), "ssh");
}

TEST(GuardedDaemon, TheGuardComesOnceBeforeTheDaemon) {
  const Words guard = {"/my tools/guard", "--"};
  for (auto [words, expected] :
       {std::pair{Words{"ssh", "n1", "PATH=/x/bin:$PATH ; /x/bin/orted -mca ess_base_vpid 1"},
                  "ssh n1 PATH=/x/bin:$PATH ; /my\\ tools/guard -- /x/bin/orted -mca ess_base_vpid 1"},
        {{"ssh", "n1", " prted", "--prtemca", "ess_base_vpid"},
         "ssh n1  /my\\ tools/guard -- prted --prtemca ess_base_vpid"},
        {{"rsh", "n1", "\"/a b/hydra_pmi_proxy\"", "--control-port"},
         "rsh n1 /my\\ tools/guard -- \"/a b/hydra_pmi_proxy\" --control-port"}}) {
    EXPECT_TRUE(guard_daemon(words, guard) && guard_daemon(words, guard));
    EXPECT_EQ(line_of(words), expected);
  }
  Words other = {"ssh", "n1", "pkill", "orted"};
  EXPECT_FALSE(guard_daemon(other, guard));
}

}  // namespace
}  // namespace perfcast::guard
