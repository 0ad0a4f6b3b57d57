// Built as a library and as a program. The program loads the library as Julia loads all of its own.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int save(void) { return fputs("deeply bound\n", fopen("results", "w")) < 0; }

int main(int count, char** words) {
  return ((int (*)(void))dlsym(dlopen(words[1], RTLD_NOW | RTLD_DEEPBIND), "save"))();
}
