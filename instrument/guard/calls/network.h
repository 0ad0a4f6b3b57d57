// Cuts the job off from all that lies outside it, on Perfcast's order.
//
// Ranks must go on talking, also between nodes. So each guard first lists its processes' sockets in the
// scratch folder, and only when all have done so does any end a connection: one whose other end is not
// listed. Launchers keep all of theirs.
#pragma once

#include <sys/socket.h>

#include <string>

#include "instrument/guard/files/view.h"
#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

class Network {
 public:
  Network(Scratch& scratch, const View& view, Processes& processes);

  void obey(Directive order);
  bool is_closed() const { return is_closed_; }
  bool confines(const GuardedProcess& process) const {
    return is_closed_ && process.program.role == ProcessRole::plain;
  }

  // Takes the bytes of a sockaddr: of the internet, or in the abstract namespace.
  bool is_jobs(const std::string& address) const;

  // For what the job does once it is cut off.
  void publish(pid_t process, int descriptor) const;
  void cut_unless_jobs(pid_t process, int descriptor, bool peer_may_be_new);

 private:
  void publish_all();
  void cut_all();
  void publish(const File& socket) const;
  void publish_key(const std::string& key) const;
  void publish_launchers_daemon() const;
  std::string key_of(const std::string& address) const;
  bool leads_to_job(const File& socket) const;

  Scratch& scratch_;
  const View& view_;
  Processes& processes_;
  std::string node_;  // its loopback interface, among all nodes'
  bool is_closed_ = false;
  bool is_cut_ = false;
};

}  // namespace perfcast::guard
