#include <cstdio>
#include <cstdlib>
#include <vector>

template <typename T>
T total(const std::vector<T>& values) {
  T sum = 0;
  for (const T& value  // => loop 1500
       : values) {
    sum += value;
  }
  return sum;
}

struct Grid {
  explicit Grid(int side) : cells(side * side), data(new double[cells]()) {}  // => value 100
  ~Grid() { delete[] data; }
  int cells;
  double* data;
};

int main(int, char** argv) {
  const int n = std::atoi(argv[1]);
  const Grid grid(n / 100);
  const auto fill = [&](int count) {
    for (int i = 0; i < count; i++) grid.data[i] += i;  // => loop 100
  };
  fill(grid.cells);
  std::printf("%g\n",
              total(std::vector<int>(n, 1)) + total(std::vector<double>(n / 2, 1)) + grid.data[n / 20]);
}
