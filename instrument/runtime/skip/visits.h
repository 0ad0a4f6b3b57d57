// Answers the checks of a thread's loops. A visit is one thread's pass through a loop, from entry to exit.
#pragma once

namespace perfcast::runtime {

// In the child of a fork, whose trace knows nothing of the loops that it is in.
void forget_visits();

}  // namespace perfcast::runtime
