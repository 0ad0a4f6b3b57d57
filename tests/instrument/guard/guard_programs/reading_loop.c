// reading_loop ROUNDS [FILE]: reads a small file that often. It first opens FILE as gfortran does, for writing.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char** words) {
  char text[64];
  if (count > 2 && open(words[2], O_RDWR) < 0) return 1;
  for (long round = 0, rounds = atol(words[1]); round < rounds; ++round) {
    const int file = open("out/deep/c", O_RDONLY);
    if (read(file, text, sizeof text) <= 0 || close(file) != 0) return 1;
  }
  return 0;
}
