#include "instrument/guard/calls/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/un.h>

#include <cstring>

#include "instrument/guard/calls/membership.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr const char* endpoints_folder = "endpoints";
// A connection may be accepted before the guard at its other end has listed it.
constexpr double longest_listing_seconds = 1;
constexpr double listing_poll_seconds = 0.005;

int socket_option(const File& socket, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.descriptor(), SOL_SOCKET, name, &value, &size);
  return value;
}

// Empty where there is none.
std::string address_of(const File& socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (ask(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &size) != 0) return "";
  return std::string(bytes_of(address).substr(0, size > sizeof(sa_family_t) ? size : 0));
}

struct Endpoint {
  std::string host;
  std::string port;
};

// IPv4 has one spelling, also through an IPv6 socket.
std::optional<Endpoint> endpoint_of(std::string_view address) {
  sockaddr_in6 six{};
  sockaddr_in four{};
  address.copy(reinterpret_cast<char*>(&six), sizeof six);
  address.copy(reinterpret_cast<char*>(&four), sizeof four);
  if (four.sin_family != AF_INET && four.sin_family != AF_INET6) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(four.sin_family, four.sin_family == AF_INET ? static_cast<void*>(&four.sin_addr) : &six.sin6_addr,
            text.data(), text.size());
  const std::string_view host = text.data();
  return Endpoint{std::string(host.substr(host.starts_with("::ffff:") ? sizeof "::ffff:" - 1 : 0)),
                  std::to_string(ntohs(four.sin_port))};
}

bool is_wildcard(const std::string& host) { return host == "0.0.0.0" || host == "::"; }
bool is_loopback(const std::string& host) {
  return host.starts_with("127.") || host == "::1" || is_wildcard(host);
}

std::vector<std::string> own_hosts() {
  std::vector<std::string> hosts;
  ifaddrs* all = nullptr;
  getifaddrs(&all);
  for (const ifaddrs* one = all; one; one = one->ifa_next) {
    if (!one->ifa_addr) continue;
    const size_t size = one->ifa_addr->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
    if (const auto endpoint = endpoint_of({reinterpret_cast<const char*>(one->ifa_addr), size}))
      hosts.push_back(endpoint->host);
  }
  freeifaddrs(all);
  return hosts;
}

}  // namespace

Network::Network(Scratch& scratch, const View& view, Processes& processes)
    : scratch_(scratch),
      view_(view),
      processes_(processes),
      node_(hash_of(boot_id() + link_target("/proc/self/ns/net").value_or(""))) {}

std::string Network::key_of(const std::string& address) const {
  const std::optional<Endpoint> endpoint = endpoint_of(address);
  if (!endpoint) return node_ + "@" + hash_of(address);
  return (is_loopback(endpoint->host) ? node_ : endpoint->host) + "@" + endpoint->port;
}

void Network::publish_key(const std::string& key) const {
  const File mark(join(scratch_.subfolder(endpoints_folder), key), O_WRONLY | O_CREAT);
}

// Opening the folder makes NFS forget which of its names were missing.
bool Network::is_jobs(const std::string& address) const {
  const File folder(scratch_.path(endpoints_folder), O_RDONLY | O_DIRECTORY);
  return faccessat(folder.descriptor(), key_of(address).c_str(), F_OK, 0) == 0;
}

void Network::publish(const File& socket) const {
  const std::string address = address_of(socket, getsockname);
  if (address.empty() || socket_option(socket, SO_TYPE) == SOCK_DGRAM) return;
  publish_key(key_of(address));
  const std::optional<Endpoint> endpoint = endpoint_of(address);
  for (const std::string& host :
       endpoint&& is_wildcard(endpoint->host) ? own_hosts() : std::vector<std::string>())
    publish_key(host + "@" + endpoint->port);
}

void Network::publish(pid_t process, int descriptor) const {
  publish(borrow_descriptor(process, descriptor));
}

// slurmstepd serves a task's MPI library at an address such as "name;tcp4://127.0.0.1:34567".
void Network::publish_launchers_daemon() const {
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PMIX_SERVER_URI") && text.find("tcp") != std::string_view::npos)
      publish_key(node_ + "@" + std::string(text.substr(text.rfind(':') + 1)));
  }
}

bool Network::leads_to_job(const File& socket) const {
  const int family = socket_option(socket, SO_DOMAIN);
  if (family == AF_NETLINK) return true;  // to the kernel
  const std::string peer = address_of(socket, getpeername);
  ucred other{};
  socklen_t size = sizeof other;
  if (family == AF_UNIX) getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &other, &size);
  if (family == AF_UNIX && other.pid != 0 && peer.empty() && address_of(socket, getsockname).empty())
    return true;  // a pair
  // A datagram carries its own address, in a call that does not stop.
  if (const int type = socket_option(socket, SO_TYPE); type != SOCK_STREAM && type != SOCK_SEQPACKET)
    return false;
  if (family != AF_UNIX) {
    // A connection that is still being made has a peer only by this option, which wants the exact size.
    sockaddr_storage address{};
    size = family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
    return getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERNAME, &address, &size) != 0 ||
           is_jobs(std::string(bytes_of(address).substr(0, size)));
  }
  // A peer in another namespace of process ids has the id 0, as has none at all.
  if (other.pid == 0) return other.uid == static_cast<uid_t>(-1);
  return other.pid == getppid() || belongs_to_job(other.pid, processes_, scratch_) ||
         (!peer.empty() && is_jobs(peer));
}

void Network::cut_unless_jobs(pid_t process, int descriptor, bool peer_may_be_new) {
  const File socket = borrow_descriptor(process, descriptor);
  if (!socket.is_open() || leads_to_job(socket)) return;
  if (peer_may_be_new) publish_all();
  for (const double until = seconds_since_1970() + longest_listing_seconds;
       peer_may_be_new && seconds_since_1970() < until; sleep_for(listing_poll_seconds)) {
    if (leads_to_job(socket)) return;
  }
  shutdown(socket.descriptor(), SHUT_RDWR);
}

void Network::publish_all() {
  for (const auto& process : processes_.all()) {
    for (const auto& [descriptor, kind] : descriptors_of(process->id)) {
      if (kind.starts_with("socket:")) publish(process->id, descriptor);
    }
  }
}

void Network::cut_all() {
  if (!can_borrow_descriptors())
    return scratch_.note_once(Note::cannot_cut,
                              host_name() + " cannot end a job's connections, which takes Linux 5.6");
  std::set<std::string> inherited;
  for (const auto& [descriptor, kind] : descriptors_of(getpid())) inherited.insert(kind);
  for (const auto& process : processes_.all()) {
    if (!confines(*process)) continue;
    for (const auto& [descriptor, kind] : descriptors_of(process->id)) {
      const bool is_real_pipe = kind.starts_with('/') && type_of(kind) == S_IFIFO && !view_.layer_with(kind);
      struct stat link{};
      const bool is_written =
          lstat(descriptor_path(process->id, descriptor).c_str(), &link) == 0 && (link.st_mode & S_IWUSR);
      if (is_real_pipe && is_written) {
        scratch_.note_once(Note::cannot_cut, process->program.name + " writes to the pipe " + kind);
      } else if (inherited.contains(kind)) {
        // Ending a connection that the job was given would end it for the user's shell too.
        if (descriptor > STDERR_FILENO && kind.starts_with("socket:") &&
            !leads_to_job(borrow_descriptor(process->id, descriptor)))
          scratch_.note_once(Note::cannot_cut,
                             process->program.name + " was started with an open connection");
      } else if (kind.starts_with("socket:")) {
        cut_unless_jobs(process->id, descriptor, false);
      }
    }
  }
}

void Network::obey(Directive order) {
  if (order != Directive::publish && order != Directive::cut) return;
  if (!std::exchange(is_closed_, true)) {
    publish_launchers_daemon();
    publish_all();
    scratch_.note(Note::obeyed, {static_cast<char>(Directive::publish)});
  }
  if (order == Directive::cut && !std::exchange(is_cut_, true)) {
    cut_all();
    scratch_.note(Note::obeyed, {static_cast<char>(Directive::cut)});
  }
}

}  // namespace perfcast::guard
