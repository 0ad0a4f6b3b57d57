// hold SHAPE PROCESSES MIB [SECONDS]: holds memory in several processes, once all have it for a second.
//   own: each has its own.  forked: they share their parent's.  copied: they write to that.  shared: one mapping.
//   turns: one after the other.  spawning: one holds it while it starts programs.  brief: each frees it at once.
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ;

static char* take(size_t bytes, int kind) {
  return memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0), 1, bytes);
}

int main(int count, char** words) {
  if (count < 4) return 2;
  const char* shape = words[1];
  const int processes = atoi(words[2]);
  const size_t bytes = (size_t)atoi(words[3]) << 20;
  const int is_shared = !strcmp(shape, "shared");
  const int is_inherited = is_shared || strstr("forked copied spawning", shape);
  char* common = is_inherited ? take(bytes, is_shared ? MAP_SHARED : MAP_PRIVATE) : NULL;
  for (int i = 0; !strcmp(shape, "spawning") && i < 300; ++i) {
    pid_t child;
    posix_spawnp(&child, "true", NULL, NULL, (char*[]){"true", NULL}, environ);
    wait(NULL);
  }
  int ready[2];
  int go[2];
  if (pipe(ready) != 0 || pipe(go) != 0) return 1;
  const int takes_turns = !strcmp(shape, "turns");
  for (int i = 0; i < processes; ++i) {
    if (fork() != 0) {
      if (takes_turns) wait(NULL);
      continue;
    }
    char* own = common ? common : take(bytes, MAP_PRIVATE);
    if (is_shared || !strcmp(shape, "copied")) memset(own, 2, bytes);
    if (!strcmp(shape, "brief")) munmap(own, bytes);
    char nothing = 0;
    close(go[1]);
    close(ready[1]);
    _exit(takes_turns ? usleep(300000) : read(go[0], &nothing, 1) != 0);
  }
  char nothing = 0;
  close(ready[1]);
  if (read(ready[0], &nothing, 1) != 0) return 1;
  if (!takes_turns) sleep(count > 4 ? atoi(words[4]) : 1);
  close(go[1]);
  while (wait(NULL) > 0) continue;
  return 0;
}
