// A job that starts to write a checkpoint on SIGTERM, and is too slow to finish before SIGKILL.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void checkpoint(int number) {
  rename("checkpoint", "checkpoint.old");
  write(open("checkpoint", O_WRONLY | O_CREAT | O_TRUNC, 0644), "torn", 4);
  raise(SIGKILL);
}

int main(void) {
  // A small stack, as a handler may have.
  static char memory[32768];
  const stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  const struct sigaction action = {.sa_handler = checkpoint, .sa_flags = SA_ONSTACK};
  sigaltstack(&stack, NULL);
  sigaction(SIGTERM, &action, NULL);
  return raise(SIGTERM);
}
