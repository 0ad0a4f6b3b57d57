#include <cstdlib>
#include <stdexcept>
#include <string>

[[gnu::noinline]] void check(const std::string& text, int i) {
  if (i == 36) throw std::runtime_error(text);
}

int main(int, char** argv) {
  const int n = std::stoi(argv[1]);                      // => value 1000
  for (int attempt = 0; attempt < n / 200; attempt++) {  // => loop 5
    try {
      for (int i = 0; i < n; i++) check(std::string(40, 'x'), i);  // => loop 185
    } catch (const std::exception&) {
      continue;
    }
  }
}
