// Takes the guard's own time off a probe's traces.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "instrument/trace/reader.h"

namespace perfcast::collector {

// A process is named HOST.PID.
class GuardDelays {
 public:
  // By `moment`, in seconds since 1970, the guard had delayed it by `delay` seconds.
  void add(const std::string& process, double moment, double delay, double cpu_seconds);
  void end(const std::string& process) { clocks_[process].has_ended = true; }

  // Moves the trace's times to where they would be without a guard.
  void take_off(const std::string& process, trace::Trace& trace) const;

  // Where that moment would be for the job as a whole, which is for its busiest process of those alive.
  double undelayed(double moment) const;

  // The process that stands for the whole job now, as for what it prints: of the busy ones, the least
  // delayed.
  std::string pacemaker() const;
  double delay_of(const std::string& process) const;

 private:
  struct Reading {
    double moment;
    double undelayed;
  };

  struct Clock {
    std::vector<Reading> readings;  // both of their times rise
    double first_delay = 0;
    double delay = 0;
    double cpu_seconds = 0;
    bool has_ended = false;

    double undelayed(double moment) const;
  };

  std::map<std::string, Clock> clocks_;
};

}  // namespace perfcast::collector
