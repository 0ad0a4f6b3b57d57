// Answers the checks of a thread's loops. A visit is one thread's pass through a loop, from entry to exit.
#pragma once

namespace perfcast::runtime {

// In the child of a fork, whose trace knows nothing of the loops that it is in.
void forget_visits();

// For a device that the host may run ahead of: `await` returns once that has done what it was given. A long
// loop's checks call it, so that they time the device.
void await_at_checks(void (*await)());

}  // namespace perfcast::runtime
