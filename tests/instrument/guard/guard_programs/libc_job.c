// A job that changes files in the many ways that libc has.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void use_streams(void) {
  FILE* file = fopen("results", "w");
  assert(file && fputs("truncated\n", file) > 0);
  assert(freopen("log", "a", file) && fputs("appended\n", file) > 0 && fclose(file) == 0);
  assert(!fopen("log", "wx"));
  file = fopen("out/a", "r");
  assert(freopen(NULL, "r+", file) && fputs("X", file) > 0 && fclose(file) == 0);
}

static void use_temporary_names(void) {
  char file[] = "out/fileXXXXXX.tmp";
  char folder[] = "folderXXXXXX";
  assert(dprintf(mkstemps(file, 4), "temporary\n") > 0 && rename(file, "out/b") == 0);
  assert(mkdtemp(folder) && rename(folder, "made") == 0);
}

static void use_descriptors(void) {
  char* state = mmap(NULL, 3, PROT_WRITE, MAP_SHARED, open("checkpoint", O_RDWR), 0);
  assert(state != MAP_FAILED);
  memcpy(state, "new", 3);
  const int input = open("input", O_RDONLY);
  const struct timespec times[2] = {{7, 0}, {7, 0}};
  struct stat status;
  assert(fchmod(input, 0600) == 0 && futimens(input, times) == 0);
  assert(stat("input", &status) == 0 && status.st_mtime == 7);
}

static void spawn_into_a_file(void) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, "out");
  posix_spawn_file_actions_addopen(&actions, 1, "a", O_WRONLY | O_APPEND, 0);
  char* arguments[] = {"sh", "-c", "echo spawned; echo bare >> ../log", NULL};
  char* no_variables[] = {NULL};
  pid_t child;
  assert(posix_spawnp(&child, "sh", &actions, NULL, arguments, no_variables) == 0 && wait(NULL) == child);
}

static void talk_through_a_socket(void) {
  struct sockaddr_un address = {AF_UNIX,
                                "made/a-socket-whose-name-is-too-long-once-it-is-in-the-scratch-folder"};
  socklen_t size = sizeof address;
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  assert(bind(server, (struct sockaddr*)&address, size) == 0 && listen(server, 2) == 0);
  assert(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr*)&address, size) == 0);
  assert(getsockname(server, (struct sockaddr*)&address, &size) == 0);
  assert(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr*)&address, size) == 0);
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* position) {
  printf("removing %s at depth %d\n", path + position->base, position->level);
  return remove(path);
}

int main(void) {
  use_streams();
  use_temporary_names();
  use_descriptors();
  spawn_into_a_file();
  talk_through_a_socket();
  assert(rename("out/deep", "moved") == 0 && nftw("moved", remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);

  glob_t found;
  assert(glob("*", GLOB_MARK, NULL, &found) == 0);
  for (size_t i = 0; i < found.gl_pathc; ++i) puts(found.gl_pathv[i]);

  assert(system("echo 'int answer = 42;' | cc -shared -x c - -o plugin.so") == 0);
  printf("plugin says %d\n", *(int*)dlsym(dlopen("./plugin.so", RTLD_NOW), "answer"));
  assert(clearenv() == 0 && system("/bin/rm plugin.so results") == 0);
  return 0;
}
