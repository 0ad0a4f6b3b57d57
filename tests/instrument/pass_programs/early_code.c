// Code that runs before thread-local storage exists, and a malloc that the runtime itself calls.
#include <stdio.h>
#include <string.h>

static volatile int count = 9;
static char heap[1 << 26];
static size_t used;

void* malloc(size_t size) {
  const size_t start = __atomic_fetch_add(&used, (size + 31) / 16 * 16, __ATOMIC_RELAXED);
  if (start + size + 16 > sizeof heap) return NULL;
  *(size_t*)(heap + start) = size;
  return heap + start + 16;
}
void* calloc(size_t number, size_t size) {
  void* (*volatile allocate)(size_t) = malloc;
  return allocate(number * size);
}
void* realloc(void* old, size_t size) {
  void* fresh = malloc(size);
  const size_t before = old ? *(size_t*)((char*)old - 16) : 0;
  return fresh && old ? memcpy(fresh, old, before < size ? before : size) : fresh;
}
void free(void* memory) { (void)memory; }

static int one(void) { return 1; }
static void* choose(void) {
  for (int i = 0; i < count; i++) used += 16;
  return (void*)one;
}
int chosen(void) __attribute__((ifunc("choose")));

int main(void) {
  for (int i = 0; i < count; i++) printf("%d", chosen());  // => loop 9
}
