// Where a rank's time goes, in seconds.
#pragma once

namespace perfcast::workloads::paramserver {

struct TimeByLayer {
  double data = 0;         // reading or making the rows, preparing them, and the test
  double computation = 0;  // with a straggler's delay
  double communication = 0;
  double waiting = 0;  // for other ranks or for the bandwidth budget
  double checkpoint = 0;

  double total() const { return data + computation + communication + waiting + checkpoint; }
};

}  // namespace perfcast::workloads::paramserver
