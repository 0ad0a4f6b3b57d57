#include "collector/command/launchers.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace perfcast::collector {
namespace {

constexpr auto script = Starter::Starts::script;

// srun has a reader of its own. A long option is listed with one dash where the program takes either.
constexpr Starter starters[] = {
    {.names = "mpirun mpiexec orterun prterun prun oshrun mpiexec_mpt mpirun_rsh ibrun charmrun",
     .valued = "-n -np -c -N -x -H -host -hosts -hostfile -machinefile -f -wdir -wd -path -prefix -ppn -rf "
               "-rankfile -map-by -bind-to -rank-by -launcher -launcher-exec -bootstrap -launch-agent "
               "-exec-agent -output-filename -preload-files -mca -mca -gmca -gmca -prtemca -prtemca -pmixmca "
               "-pmixmca -env -env -genv -genv",
     .switches = "-oversubscribe -allow-run-as-root -use-hwthread-cpus -report-bindings -tag-output -l -q -v "
                 "-quiet -verbose -pernode -nolocal -display-map -timestamp-output -prepend-rank -genvall"},
    {.names = "aprun", .valued = "-n -N -d -j -S -e -L -m -F -cc -cpu-binding", .switches = "-b -q -T -ss"},
    {.names = "jsrun lrun", .valued = "-n -a -c -g -r -p -b -d -l -E -o -k", .switches = "-x -h"},
    {.names = "flux:run",
     .valued = "-n -N -c -g -t -q -o -queue -job-name",
     .switches = "-x -l -u -exclusive"},
    {.names = "salloc",
     .valued = "-A -c -C -J -n -N -p -q -t -w -account -partition -qos -job-name -constraint",
     .switches = "-exclusive -Q -v -O -s"},
    {.names = "torchrun -m:torch.distributed.run -m:torch.distributed.launch",
     .starts = script,
     .valued = "-nnodes -nproc_per_node -nproc-per-node -role -rdzv_id -rdzv-id -r -t",
     .switches = "-standalone -no-python -no_python -run-path -run_path -use-env -use_env",
     .module = "-m -module"},
    {.names = "deepspeed -m:deepspeed.launcher.runner",
     .starts = script,
     .valued = "-H -hostfile -i -e -launcher",
     .switches = "-no_python -no_local_rank -no_ssh -no_ssh_check -force_multi -bind_cores_to_rank",
     .module = "-module"},
    {.names = "accelerate:launch accelerate-launch -m:accelerate.commands.launch",
     .starts = script,
     .valued = "-config_file -config-file",
     .switches = "-multi_gpu -multi-gpu -cpu -tpu -use_deepspeed -use_fsdp -no_python -q -debug",
     .module = "-m -module"},
    {.names = "horovodrun", .valued = "-np -H -hostfile -p", .switches = "-gloo -mpi -verbose -autotune"},

    {.names = "env", .valued = "-u -unset -C -chdir -a -argv0", .shell = "-S -split-string"},
    {.names = "time", .valued = "-f -format -o -output"},
    {.names = "timeout", .valued = "-s -signal -k -kill-after", .operands = 1},
    {.names = "nice", .valued = "-n -adjustment"},
    {.names = "ionice", .valued = "-c -class -n -classdata"},
    {.names = "nohup setsid command unbuffer catchsegv valgrind vglrun prlimit"},
    {.names = "exec", .valued = "-a"},
    {.names = "taskset chrt setarch", .operands = 1},
    {.names = "flock", .valued = "-w -timeout -E", .operands = 1, .shell = "-c -command"},
    {.names = "stdbuf", .valued = "-i -o -e -input -output -error"},
    {.names = "numactl",
     .valued = "-i -m -N -C -p -P -c -interleave -membind -cpunodebind -physcpubind -preferred -cpubind"},
    {.names = "likwid-pin likwid-perfctr likwid-mpirun", .valued = "-c -C -g", .switches = "-m -q -f -O -i"},
    {.names = "xvfb-run", .valued = "-e -f -n -p -s -w"},
    {.names = "sudo", .valued = "-u -user -g -group -D -chdir"},
    {.names = "strace ltrace", .valued = "-e -o -s -p -E -u -P -a"},
    {.names = "perf:stat perf:record", .valued = "-e -event -o -output -r -F -C -M -x -I -c -call-graph"},
    {.names = "nsys:profile ncu nvprof compute-sanitizer rocprof rocprofv hpcrun scorep",
     .valued = "-o -output -t -trace -e -k -i -tool -set",
     .switches = "-hip-trace -hsa-trace"},
    {.names = "singularity:exec apptainer:exec",
     .valued =
         "-B -bind -H -home -W -workdir -o -overlay -S -scratch -env -env-file -pwd -cwd -mount -no-mount",
     .operands = 1},
    // The image has the program.
    {.names = "singularity:run apptainer:run",
     .starts = script,
     .valued =
         "-B -bind -H -home -W -workdir -o -overlay -S -scratch -env -env-file -pwd -cwd -mount -no-mount"},
    {.names = "shifter", .valued = "-i -image -V -volume -m -module -e -env -w -workdir"},
    {.names = "conda:run mamba:run micromamba:run", .valued = "-n -name -p -prefix -cwd -r"},
    {.names = "uv:run poetry:run pipenv:run pixi:run pdm:run",
     .starts = script,
     .valued = "-p -python -with -project -directory -extra -group -package -env-file -e -environment",
     .module = "-m -module"},

    {.names = "python pypy ipython", .starts = script, .valued = "-W -X", .code = "-c", .module = "-m"},
    {.names = "-m:mpi4py -m:mpi4py.futures -m:mpi4py.run -m:cProfile -m:profile -m:pdb",
     .starts = script,
     .valued = "-o -s -rc -p",
     .code = "-c",
     .module = "-m"},
    {.names = "sh bash dash zsh ksh csh tcsh",
     .starts = script,
     .valued = "-o +o -O +O -rcfile -init-file",
     .code = "-s",
     .shell = "-c"},
    {.names = "perl ruby", .starts = script, .valued = "-I -r", .code = "-e -E"},
    {.names = "node lua luajit", .starts = script, .valued = "-r -require -l", .code = "-e -p -eval"},
    {.names = "julia",
     .starts = script,
     .valued = "-t -threads -p -procs -J -sysimage -L -load -C -cpu-target -machine-file -gcthreads",
     .code = "-e -E -eval"},
    {.names = "Rscript", .starts = script, .code = "-e"},
    {.names = "R", .starts = script, .valued = "-d", .code = "-e", .programs = "-f -file"},
    {.names = "octave octave-cli", .starts = script, .valued = "-p -path", .code = "-eval"},
    {.names = "java",
     .starts = script,
     .valued = "-cp -classpath -class-path -p -module-path -add-modules -add-opens -add-exports",
     .programs = "-jar -m -module"},
};

// Anyone's solver may be called "time2d" or "env.py", so only a version or an MPI's mark may follow.
std::string_view without_variant(std::string_view program) {
  const std::string_view first = program.substr(0, program.find('.'));
  if (first == "mpirun" || first == "mpiexec") return first;
  if (program.starts_with("python3")) return "python";  // python3.13t, python3-dbg
  return program.substr(0, program.find_last_not_of(".-0123456789") + 1);
}

const Starter* starter_named(const std::string& name) {
  const auto* found = std::ranges::find_if(
      starters, [&](const Starter& starter) { return times_listed(starter.names, name) > 0; });
  return found == std::end(starters) ? nullptr : found;
}

}  // namespace

int times_listed(std::string_view list, std::string_view word) {
  return static_cast<int>(std::ranges::count(base::split(list, ' '), word));
}

const Starter* find_starter(std::string_view program, std::string_view next, bool& uses_next) {
  const std::string name(without_variant(program));
  const Starter* with_next = starter_named(name + ":" + std::string(next));
  uses_next = with_next != nullptr;
  return uses_next ? with_next : starter_named(name);
}

const Starter* find_starter_module(std::string_view module) {
  return starter_named("-m:" + std::string(module));
}

bool is_launcher(std::string_view program) {
  return times_listed("mpirun mpiexec orterun orted prterun prted hydra_pmi_proxy srun aprun jsrun ibrun ssh",
                      without_variant(program)) > 0;
}

}  // namespace perfcast::collector
