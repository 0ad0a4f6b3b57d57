// Carries out the lines "VERB PATH PATH" of standard input, and prints what each call returned.
// A path that starts with "/" is taken from the first working folder.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static char root[PATH_MAX];
static int held = -1;

static int put(const char* path, int flags, const char* text) {
  const int file = open(path, flags | O_NONBLOCK, 0644);
  if (file < 0) return -1;
  dprintf(file, "%s;", text);
  return close(file);
}

static int show_content(int folder, const char* path) {
  char text[4096];
  const int file = openat(folder, path, O_RDONLY | O_NONBLOCK);
  if (file < 0) return -1;
  const int length = (int)read(file, text, sizeof text);
  if (length > 0) fwrite(text, 1, length, stdout);
  return close(file);
}

static int show_status(const char* path, int flags) {
  struct stat status;
  if (fstatat(AT_FDCWD, path, &status, flags) < 0) return -1;
  printf("%o", status.st_mode);
  if (!S_ISDIR(status.st_mode)) printf(" %ld bytes, %ld links", (long)status.st_size, (long)status.st_nlink);
  return 0;
}

static int show_entries(const char* path) {
  struct dirent** entries;
  const int count = scandir(path, &entries, NULL, alphasort);
  for (int i = 0; i < count; ++i) printf("%s:%d ", entries[i]->d_name, entries[i]->d_type);
  return count;
}

static int show_path(const char* path) { return path ? printf("%s", path) : -1; }

static int through_descriptor(const char* path, const char* name) {
  const int file = open(path, O_RDONLY | O_NONBLOCK);
  if (file < 0) return -1;
  fchmod(file, 0751);
  const int result = show_content(file, name);
  const int error = errno;
  close(file);
  errno = error;
  return result;
}

// Changes and reads a file through a descriptor that earlier operations may have renamed.
static int through_held(void) {
  struct stat status;
  if (fstat(held, &status) < 0 || fchmod(held, 0755) < 0) return -1;
  if (S_ISDIR(status.st_mode)) return mkdirat(held, "e", 0750);
  char text[4];
  const int length = (int)read(held, text, sizeof text);
  return length < 0 ? -1 : printf("%.*s", length, text);
}

// The guard follows a working folder by its name, and in one that is removed knows only the way out.
static void step_out_of(const char* path) {
  char here[PATH_MAX];
  char there[PATH_MAX];
  if (realpath(path, there) && getcwd(here, sizeof here) && strcmp(here, there) == 0) chdir(root);
}

static int carry_out(const char* verb, const char* one, const char* other) {
  char text[PATH_MAX] = "";
  if (!strcmp(verb, "write")) return put(one, O_WRONLY | O_CREAT | O_TRUNC, other);
  if (!strcmp(verb, "append")) return put(one, O_WRONLY | O_CREAT | O_APPEND, other);
  if (!strcmp(verb, "update")) return put(one, O_RDWR | O_NOFOLLOW, other);
  if (!strcmp(verb, "create")) return put(one, O_WRONLY | O_CREAT | O_EXCL, other);
  if (!strcmp(verb, "truncate")) return truncate(one, 2);
  if (!strcmp(verb, "read")) return show_content(AT_FDCWD, one);
  if (!strcmp(verb, "stat")) return show_status(one, 0);
  if (!strcmp(verb, "lstat")) return show_status(one, AT_SYMLINK_NOFOLLOW);
  if (!strcmp(verb, "list")) return show_entries(one);
  if (!strcmp(verb, "chmod")) return chmod(one, strlen(other) % 4 ? 0710 : 0500);
  if (!strcmp(verb, "fchmod")) return through_descriptor(one, other);
  if (!strcmp(verb, "mkdir")) return mkdir(one, 0755);
  if (!strcmp(verb, "unlink")) return unlink(one);
  if (!strcmp(verb, "link")) return link(one, other);
  if (!strcmp(verb, "symlink")) return symlink(other, one);
  if (!strcmp(verb, "readlink")) return show_path(readlink(one, text, sizeof text - 1) < 0 ? NULL : text);
  if (!strcmp(verb, "realpath")) return show_path(realpath(one, text));
  if (!strcmp(verb, "chdir")) return chdir(one);
  if (!strcmp(verb, "home")) return chdir(root);
  if (!strcmp(verb, "touch")) return utimensat(AT_FDCWD, one, NULL, AT_SYMLINK_NOFOLLOW);
  if (!strcmp(verb, "mark")) return setxattr(one, "user.mark", other, strlen(other), 0);
  if (!strcmp(verb, "marks")) return show_path(getxattr(one, "user.mark", text, sizeof text - 1) < 0 ? NULL : text);
  if (!strcmp(verb, "access")) return access(one, W_OK);
  if (!strcmp(verb, "fifo")) return mkfifo(one, 0644);
  if (!strcmp(verb, "hold")) return held = open(one, O_RDONLY | O_NONBLOCK);
  if (!strcmp(verb, "held")) return through_held();
  if (!strcmp(verb, "exchange")) return renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE);
  if (!strcmp(verb, "keep")) return renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_NOREPLACE);
  step_out_of(!strcmp(verb, "rmdir") ? one : other);
  if (!strcmp(verb, "rmdir")) return rmdir(one);
  if (!strcmp(verb, "rename")) return rename(one, other);
  abort();
}

int main(void) {
  char verb[16];
  char words[2][64];
  char paths[2][PATH_MAX + 64];
  if (!getcwd(root, sizeof root)) return 1;
  while (scanf("%15s %63s %63s", verb, words[0], words[1]) == 3) {
    for (int i = 0; i < 2; ++i) sprintf(paths[i], "%s%s", words[i][0] == '/' ? root : "", words[i]);
    printf("%s %s %s: ", verb, words[0], words[1]);
    const char* result = carry_out(verb, paths[0], paths[1]) < 0 ? strerror(errno) : "done";
    printf(" %s in %s\n", result, getcwd(paths[0], sizeof paths[0]) + strlen(root));
  }
  return 0;
}
