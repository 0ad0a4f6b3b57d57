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
             {"late_epochs", "-- /usr/bin/python3 waits.py late_epochs 300"},
             {"late_list", "-- /usr/bin/python3 waits.py late_list 300"},
             {"warmed", "-- /usr/bin/python3 waits.py warmed 300"},
             {"work_list", "--max-probe 12 -- /usr/bin/python3 waits.py work_list 300"},
             {"pooled", "-- /usr/bin/python3 waits.py pooled 1"},
             {"no_skip", "--no-skip -- /usr/bin/python3 waits.py collected 300"},
             {"module", "--no-skip -- /usr/bin/python3 -m waits steady 300"}});
  expect_at_least("tabled", truth("tabled", "300"), "ran on false data");
  for (const std::string shape : {"since_save", "by_clock", "by_list", "late_epochs", "late_list"})
    expect_at_least(shape, truth(shape, "300"), "now and then");
  expect_at_least("no_skip", truth("collected", "300"), "it has not reached the loop at waits.py");
  expect_at_least("work_list", truth("work_list", "300"), "moves towards an end");
  EXPECT_GT(said("warmed")["request_seconds"], truth("warmed", "300")) << said("warmed");
  expect_whole("pooled", truth("pooled", "1"));
  EXPECT_EQ(said("pooled")["skipped"], false);
  expect_whole("module", truth("steady", "300"));
}

TEST_F(PythonSkipping, RanksJumpInStep) {
  probe_shapes("mpirun -np 2 --mca mpi_yield_when_idle 1 /usr/bin/python3 waits.py", {"ranks"}, "300");
  // A few pages that MPI first touches in the loop may count as growth.
  EXPECT_THAT(caveats("ranks"), testing::Each(testing::StartsWith("its memory grows")));
}

TEST_F(PythonSkipping, PyTorchsRanksJumpInStepUnderEitherLauncher) {
  box.write("ranks.py", R"(
import os, sys, time, torch, torch.distributed as dist
def train(rank, steps):
    dist.init_process_group("gloo", init_method=f"file://{os.getcwd()}/{sys.argv[1]}.meeting", rank=rank, world_size=2)
    loader = torch.utils.data.DataLoader(range(steps), num_workers=1, multiprocessing_context="fork")
    for step, _ in enumerate(loader):
        time.sleep(0.3)
        dist.all_reduce(latest := torch.tensor([step]), dist.ReduceOp.MAX)
        assert latest == step
if __name__ == "__main__":
    torch.multiprocessing.spawn(train, (100000,), 2) if sys.argv[1] == "spawn" else train(int(os.environ["RANK"]), 100000)
)");
  // In Python 3.11, Debian's torchrun fails without -r and -t.
  const std::string start = "--max-probe 200 -- env GLOO_SOCKET_IFNAME=lo /usr/bin/python3 ";
  probe_all(
      {{"spawn", start + "ranks.py spawn"},
       {"torchrun",
        start + "-m torch.distributed.run -r1 -t1 --nproc_per_node 2 --master_port 0 ranks.py torchrun"}});
  for (const std::string name : {"spawn", "torchrun"}) {
    expect_whole(name, 32'000);
    EXPECT_EQ(said(name)["skipped"], true) << name;
  }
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
