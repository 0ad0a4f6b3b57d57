// A job that changes files through the C++ library.
#include <filesystem>
#include <fstream>
#include <iostream>

namespace fs = std::filesystem;

int main() {
  std::ofstream("results") << "truncated\n";
  std::ofstream("log", std::ios::app) << "appended\n";
  fs::create_directories("runs/7");
  fs::copy("out", "runs/7", fs::copy_options::recursive);
  fs::rename("checkpoint", "runs/checkpoint");
  fs::resize_file("runs/checkpoint", 3);
  std::cout << fs::remove_all("out") << " removed\n";
  fs::current_path("runs/7/deep");
  std::cout << fs::current_path() << fs::canonical("../../checkpoint") << std::ifstream("c").rdbuf();
}
