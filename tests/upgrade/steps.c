// Built by each release's compiler. It takes so many steps of 10 ms.
int atoi(const char* text);
int usleep(unsigned microseconds);

int main(int argc, char** argv) {
  const int steps = atoi(argv[argc - 1]);
  for (int step = 0; step < steps; step++) usleep(10000);
}
