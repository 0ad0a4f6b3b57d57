// The job gets System V keys and POSIX queue names of its own, so it never meets a real run's objects.
#include <sys/ipc.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "instrument/guard/calls/context.h"

namespace perfcast::guard {
namespace {

void record(const CallContext& context, IpcKind kind, const std::string& id) {
  const File mark(ipc_record_path(context.view.node_folder(), kind, id), O_WRONLY | O_CREAT);
}

bool is_own(const SystemCall& call, const CallContext& context, IpcKind kind) {
  return type_of(ipc_record_path(context.view.node_folder(), kind, std::to_string(call.integer(0))));
}

Trap gets(long number, IpcKind kind, int flags) {
  return {number, [=](SystemCall& call, CallContext& context) {
            const auto salt = static_cast<uint32_t>(std::stoull(hash_of(context.scratch.folder())));
            if (call.integer(0) != IPC_PRIVATE) call.set(0, static_cast<uint32_t>(call[0]) ^ salt);
            if (call.integer(0) != IPC_PRIVATE && !(call[flags] & IPC_CREAT)) return;
            call.then([&context, kind](long id) {
              if (id >= 0) record(context, kind, std::to_string(id));
              return id;
            });
          }};
}

// Scripts clear a node's leftovers with ipcrm.
Trap controls(long number, IpcKind kind, int command) {
  return {number, [=](SystemCall& call, CallContext& context) {
            const int order = call.integer(command);
            const bool changes = order == IPC_RMID || order == IPC_SET ||
                                 (kind == IpcKind::semaphore && (order == SETVAL || order == SETALL));
            if (!changes || is_own(call, context, kind)) return;
            context.scratch.note_once(Note::held_back, "a change to another program's System V object");
            call.answer(0);
          }};
}

void attach_memory(SystemCall& call, CallContext& context) {
  if ((call[2] & SHM_RDONLY) || is_own(call, context, IpcKind::memory)) return;
  context.scratch.note_once(Note::hindered,
                            call.process().program.name + " was denied another program's shared memory");
  throw Errno{EACCES};
}

void name_queue(SystemCall& call, CallContext& context) {
  const std::string name = "perfcast-" + hash_of(context.scratch.folder() + call.text(0));
  record(context, IpcKind::posix_queue, name);
  call.set_text(0, name);
}

}  // namespace

Traps ipc_traps() {
  return {gets(SYS_shmget, IpcKind::memory, 2),
          gets(SYS_semget, IpcKind::semaphore, 2),
          gets(SYS_msgget, IpcKind::messages, 1),
          controls(SYS_shmctl, IpcKind::memory, 1),
          controls(SYS_semctl, IpcKind::semaphore, 2),
          controls(SYS_msgctl, IpcKind::messages, 1),
          {SYS_shmat, attach_memory},
          {SYS_mq_open, name_queue},
          {SYS_mq_unlink, name_queue}};
}

}  // namespace perfcast::guard
