// The app that a command line names.
#include "collector/command/naming.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "collector/command/shell_line.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

// None of these files exists, as on a login node that lacks the job's folder.
// clang-format off
constexpr std::pair<const char*, const char*> named_lines[] = {
    {"./lulesh -s 30", "lulesh"},
    {"/opt/bin/xhpl.x true", "xhpl.x"},
    {"./time2d ls", "time2d"},
    {"./node ls", "node"},
    {"srun -p test ./lulesh", "lulesh"},
    {"srun --partition test -J time -A sh -n8 --exclusive lmp -in in.lj", "lmp"},
    {"srun --mpi=pmix -N 2 --cpu-bind cores -K -l gmx_mpi mdrun", "gmx_mpi"},
    {"srun -n1 : -n8 ./ocean", "ocean"},
    {"srun --pty bash", "bash"},
    {"salloc -p test -N2 srun ./a.out", "a.out"},
    {"mpirun -np 8 ./lulesh -s 60", "lulesh"},
    {"mpirun --oversubscribe --mca btl self --bind-to core -x PATH -np 2 lmp -in x", "lmp"},
    {"mpirun --mca plm_rsh_agent ssh -H test,b -n 2 vasp_std", "vasp_std"},
    {"mpirun --timeout 60 --unheard-of 3 ./solver in", "solver"},
    {"mpirun.mpich -launcher ssh -genv A ls -genv B=1 -ppn 4 ./heat", "heat"},
    {"mpiexec.hydra -n 1 ./master : -n 4 ./worker", "master"},
    {"mpiexec -n 4 python3 -m mpi4py solve.py", "solve"},
    {"aprun -n 64 -cc depth ./wrf.exe", "wrf.exe"},
    {"jsrun -n 6 -g1 --smpiargs=-gpu ./lbm", "lbm"},
    {"flux run -N2 -q test ./amg", "amg"},
    {"ibrun ./namd2 stmv.namd", "namd2"},
    {"torchrun --nproc_per_node 4 train.py --config cfg.yaml", "train"},
    {"torchrun --standalone --nproc-per-node=gpu src/finetune.py", "finetune"},
    {"torchrun --nnodes 2 --rdzv_backend c10d --rdzv_endpoint a:29500 -m pkg.train x.py", "pkg.train"},
    {"torchrun --no-python --nproc_per_node 2 ./kernel", "kernel"},
    {"srun -p test torchrun --master_addr a --node_rank 0 gpt.py", "gpt"},
    {"python -m torch.distributed.launch --use_env --nproc_per_node=8 main.py", "main"},
    {"python3 -u -m torch.distributed.run --nnodes 1 -m pkg.train", "pkg.train"},
    {"deepspeed --num_gpus 8 --hostfile hosts pretrain.py --deepspeed ds.json", "pretrain"},
    {"accelerate launch --multi_gpu --config_file a.yaml --mixed_precision fp16 sft.py", "sft"},
    {"horovodrun -np 4 -H a:4 python resnet.py", "resnet"},
    {"python3 -m pkg.train --config cfg.yaml", "pkg.train"},
    {"python3 -um pkg.train", "pkg.train"},
    {"python3 -mpkg.train", "pkg.train"},
    {"/env/bin/python3.11 -W ignore -X dev -O train.py -m other", "train"},
    {"python -m cProfile -o out.prof -s time fit.py", "fit"},
    {"python3 tools/app/", "app"},
    {"python3 app/__main__.py", "app"},
    {"python3 -c pass data.csv", "python3"},
    {"python3 - data.csv", "python3"},
    {"uv run --with numpy train.py", "train"},
    {"conda run -n test --no-capture-output python train.py", "train"},
    {"julia -t 8 --project=. -O3 sim.jl", "sim"},
    {"julia -e 1 data.jl", "julia"},
    {"Rscript --vanilla fit.R data.csv", "fit"},
    {"R --no-save -f fit.R", "fit"},
    {"perl -w -I lib -MData::Dumper count.pl", "count"},
    {"java -Xmx4g -jar gatk.jar HaplotypeCaller", "gatk"},
    {"java -cp lib.jar -server org.sim.Main in.txt", "org.sim.Main"},
    {"node --max-old-space-size=4096 render.js", "render"},
    {"bash -euo pipefail job.sh in.txt", "job"},
    {"bash -lc 'module load x; cd run && OMP_NUM_THREADS=2 mpirun -np 2 ./cp2k -i a 2>&1 | tee log'", "cp2k"},
    {"sh -c './mesh 1 && ./solve; ./solve'", "mesh+solve"},
    {"sh -c 'for i in 1 2; do cat in | exec ./step $i | grep x; done'", "step"},
    {"sh -c 'echo a; sleep 1'", "sh"},
    {"sh -c '\"$0\" 1' ./x", "sh"},
    {"env -u test -i A=1 B=/bin/ls ./solver", "solver"},
    {"env -S 'A=1 python3 fit.py'", "fit"},
    {"/usr/bin/time -f %e -o test timeout -s KILL 1h nice -n 5 ./solver", "solver"},
    {"nohup stdbuf -oL -e 0 taskset -c 0-3 numactl -N 0 --membind=0 ./stream", "stream"},
    {"flock -w 5 /tmp/lock ionice -c 3 chrt -f 10 ./io", "io"},
    {"valgrind --tool=callgrind ./sim", "sim"},
    {"perf stat -e cycles -r 3 -- ./sim", "sim"},
    {"nsys profile -t cuda,nvtx --stats true -o test python train.py", "train"},
    {"likwid-pin -c 0-3 ./stream", "stream"},
    {"apptainer exec --nv -B /a:/b torch.sif python train.py", "train"},
    {"srun singularity run --nv images/gromacs.sif", "gromacs"},
    {"mpirun --version", "mpirun"},
    {"timeout 5", "timeout"},
};
// clang-format on

TEST(AppName, IsThatOfTheProgramBehindLaunchersWrappersAndInterpreters) {
  for (const auto& [line, app] : named_lines)
    EXPECT_EQ(collector::default_app(collector::pipelines_in(line).at(0).commands.at(0).words), app) << line;
}

TEST(AppName, IsTheSameForEveryConfigurationOfAModule) {
  const Sandbox box;
  box.output(
      "mkdir pkg; touch pkg/train.py cfg.yaml; perfcast run -- python3 -m pkg.train --config cfg.yaml");
  EXPECT_EQ(box.json("perfcast show --json")["app"], "pkg.train");
}

RC_GTEST_PROP(AppName, FitsWhateverTheWords, ()) {
  const auto word = rc::gen::oneOf(rc::gen::string<std::string>(),
                                   rc::gen::element<std::string>("srun", "mpirun", "env", "sh", "-c", "-m",
                                                                 "python", "--", ":", "-n", "", "a|b"));
  auto words = *rc::gen::container<std::vector<std::string>>(word);
  words.insert(words.begin(), *rc::gen::element<std::string>("srun", "mpirun", "sh", "python", "torchrun"));
  const std::string app = collector::default_app(words);
  RC_ASSERT(!app.empty() && app.size() <= 80);
}

RC_GTEST_PROP(ShellLine, HasItsCommandsWithinItWhateverTheText, ()) {
  std::string line;
  for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
           "a", "a", " ", " ", " | ", "; ", "(", ")", "'", "\"", "\\", "$(", "\n", "<<", "2>", "#", "{ ",
           "} ", "case ", "esac ", "for ", "do ", "done ")))
    line += piece;
  for (size_t start = 0; start < line.size(); ++start) {
    const std::string part = line.substr(start, 12);
    for (const collector::Pipeline& pipeline : collector::pipelines_in(part)) {
      for (const collector::ShellCommand& command : pipeline.commands)
        RC_ASSERT(command.begin < command.end && command.end <= part.size());
    }
  }
}

}  // namespace
}  // namespace perfcast::tests
