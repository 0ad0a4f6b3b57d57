// The subcommands of splz. Each takes the words from its own name on, and throws BadInput or Error.
#pragma once

namespace perfcast::workloads::splz {

// Collective.
void build(int argc, const char* const* argv);
void check(int argc, const char* const* argv);

// On one rank.
void query(int argc, const char* const* argv);
void bench(int argc, const char* const* argv);

}  // namespace perfcast::workloads::splz
