#!/bin/sh
# Runs a command on two pretend nodes, the second started by the first. All traffic stays on loopback.
exec mpirun --mca plm_rsh_agent "$PWD/mock_ssh" --mca routed_radix 1 --mca if_base_do_not_resolve 1 \
  --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo --mca pml ob1 --mca btl tcp,self --mca rtc ^hwloc \
  --bind-to none --host 127.0.0.2,127.0.0.3 -np 2 "$@"
