volatile int count = 11;

struct Table {
  Table() {
    for (int i = 0; i < count; i++) sum = sum + i;  // => loop 11
  }
  ~Table() {
    for (int i = 0; i < 2 * count; i++) sum = sum - i;  // => loop 22
  }
  volatile int sum = 0;
} table;

int main() {}
