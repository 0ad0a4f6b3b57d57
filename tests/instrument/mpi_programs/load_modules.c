// Loads each library privately, as Python does, and calls its main.
#include <dlfcn.h>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    int (*library_main)(int, char**) = dlsym(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), "main");
    if (library_main(1, (char*[]){argv[i], 0}) != 0) return 1;
  }
  return 0;
}
