// Two pretend nodes, whose processes a daemon starts that is outside the probe.
#pragma once

#include "tests/instrument/guard/guard_test.h"

namespace perfcast::tests {

class NodesTest : public GuardTest {
 protected:
  NodesTest() {
    box.output("mkdir bin; cp $SOURCE/tests/instrument/guard/guard_programs/node_daemon.py bin/ssh");
    start_daemon();
    setup = "PATH=$TOP/bin:$PATH; ";
  }
  ~NodesTest() override { box.run("kill $(cat daemon.pid)"); }

  // `wrapper` runs the daemon's command in its own process.
  void start_daemon(const std::string& wrapper = "") const {
    box.output("[ ! -e daemon.pid ] || kill $(cat daemon.pid); rm -f bin/daemon.socket\n" + wrapper +
               R"( bin/ssh serve $PWD/bin/daemon.socket > daemon.log 2>&1 & echo $! > daemon.pid
      until [ -e bin/daemon.socket ]; do sleep 0.02; done)");
  }

  // All traffic stays on loopback. Under Open MPI the first node starts the second.
  static constexpr const char* open_mpi =
      "mpirun.openmpi --mca routed_radix 1 --mca if_base_do_not_resolve 1 --mca oob_tcp_if_include lo "
      "--mca btl_tcp_if_include lo --mca pml ob1 --mca btl tcp,self --mca rtc ^hwloc --bind-to none "
      "--mca plm_rsh_agent $TOP/bin/ssh --host 127.0.0.2,127.0.0.3 -np 2 ";
  static constexpr const char* hydra =
      "mpirun.mpich -launcher ssh -launcher-exec $TOP/bin/ssh -localhost 127.0.0.1 -hosts "
      "127.0.0.2,127.0.0.3 -np 2 ";
};

}  // namespace perfcast::tests
