#include "tests/forecast/waits.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

// Debian's Python has tqdm and mpi4py.
class PythonSkipping : public Skipping {
 protected:
  PythonSkipping() {
    box.copy("forecast/python_programs/waits.py");
    box.output("ln -s waits.py waits");
  }
};

TEST_F(PythonSkipping, JobsOfTenHoursAreForecastWhole) {
  probe_shapes("/usr/bin/python3 waits.py",
               {"steady", "epochs", "endless", "trainer", "generated", "zipped", "collected", "resumed",
                "converging", "unlike", "spawned", "accumulating", "capped", "sliced", "tight"},
               "300");
  const Json phases = said("trainer")["phases"];
  EXPECT_EQ(phases[0]["name"], "fit");
  EXPECT_EQ(phases[1]["line"], std::stoi(box.output("grep -n '% self.every' waits.py")));
  EXPECT_THAT(caveats("endless"), testing::IsEmpty());
}

TEST_F(PythonSkipping, WhatAJumpCannotDoLeavesNoLimit) {
  probe_all({{"tabled", "-- /usr/bin/python3 waits.py tabled 300"},
             {"since_save", "-- /usr/bin/python3 waits.py since_save 300"},
             {"by_clock", "-- /usr/bin/python3 waits.py by_clock 300"},
             {"by_list", "-- /usr/bin/python3 waits.py by_list 300"},
             {"pooled", "-- /usr/bin/python3 waits.py pooled 1"},
             {"no_skip", "--no-skip -- /usr/bin/python3 waits.py collected 300"},
             {"module", "--no-skip -- /usr/bin/python3 -m waits steady 300"}});
  expect_at_least("tabled", truth("tabled", "300"), "ran on false data");
  for (const std::string shape : {"since_save", "by_clock", "by_list"})
    expect_at_least(shape, truth(shape, "300"), "now and then");
  expect_at_least("no_skip", truth("collected", "300"), "it has not reached the loop at waits.py");
  expect_whole("pooled", truth("pooled", "1"));
  EXPECT_EQ(said("pooled")["skipped"], false);
  expect_whole("module", truth("steady", "300"));
}

TEST_F(PythonSkipping, RanksJumpInStep) {
  probe_shapes("mpirun -np 2 --mca mpi_yield_when_idle 1 /usr/bin/python3 waits.py", {"ranks"}, "300");
  EXPECT_THAT(caveats("ranks"), testing::IsEmpty());
}

TEST_F(PythonSkipping, AFrameworksLoopTakesItsCountFromTheTrainer) {
  box.output("mkdir -p site-packages/transformers");
  box.write("site-packages/transformers/trainer.py", R"(
import time, types
class Trainer:
    state = None
    def _run_epoch(self, num_update_steps_per_epoch, num_update_steps_trained=0):
        for update_step in range(num_update_steps_trained, num_update_steps_per_epoch):
            time.sleep(0.05)
            self.state.global_step += 1
            if self.is_done():
                break
    def is_done(self):
        return self.state.global_step >= self.state.max_steps
    def train(self, max_steps):
        self.state = types.SimpleNamespace(global_step=0, max_steps=max_steps)
        self._run_epoch(1000000)
)");
  box.write("tune.py", "from transformers.trainer import Trainer\nTrainer().train(20000)\n");
  probe_all({{"tune", "-- env PYTHONPATH=site-packages /usr/bin/python3 tune.py"}});
  expect_whole("tune", 1000);
  EXPECT_THAT(said("tune")["phases"].dump(), HasSubstr("_run_epoch"));
}

}  // namespace
}  // namespace perfcast::tests
