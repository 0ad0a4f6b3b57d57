#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cstddef>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/files/route.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr size_t path_offset = offsetof(sockaddr_un, sun_path);

std::string address_at(const SystemCall& call, int index) {
  if (static_cast<socklen_t>(call[index + 1]) > sizeof(sockaddr_storage)) throw Errno{EINVAL};
  return read_bytes(call.thread(), call[index], static_cast<socklen_t>(call[index + 1]));
}

sa_family_t family_of(const std::string& address) {
  sa_family_t family = AF_UNSPEC;
  address.copy(reinterpret_cast<char*>(&family), sizeof family);
  return family;
}

// Empty unless the address is a file's.
std::string path_in(const std::string& address) {
  return family_of(address) == AF_UNIX && address.size() > path_offset ? address.c_str() + path_offset : "";
}

std::string address_of_path(const std::string& path) {
  return std::string(bytes_of(sa_family_t{AF_UNIX})) + path + '\0';
}

bool is_container_daemon(const std::string& name) {
  return is_one_of(name, {"docker.sock", "podman.sock", "containerd.sock", "crio.sock"});
}

class SocketFiles {
 public:
  void bind(SystemCall& call, CallContext& context) {
    const std::string path = path_in(address_at(call, 1));
    if (path.empty()) return;
    const ResolvedPath place = locate(context.view, argument_of(call, path), Last::entry);
    if (!place.error && place.type()) throw Errno{EADDRINUSE};
    if (const Redirection route = route_create(context.view, place, false))
      given_paths_[divert(call, 1, *route)] = path;
  }

  // For connect and sendto.
  void reach(SystemCall& call, CallContext& context, int index) {
    const std::string address = address_at(call, index);
    const std::string path = path_in(address);
    bool is_inside = family_of(address) == AF_UNSPEC || family_of(address) == AF_NETLINK;
    if (!path.empty()) {
      const ResolvedPath place = locate(context.view, argument_of(call, path), Last::follow, Purpose::read);
      if (const Redirection route = route_read(place)) divert(call, index, *route);
      is_inside = place.upper_type || !place.type();
      if (!is_inside && is_container_daemon(last_name(place.name))) {
        context.scratch.note_once(Note::held_work, "a request to " + place.name);
        throw Errno{EACCES};
      }
    }
    if (context.network.confines(call.process()) && !is_inside && !context.network.is_jobs(address))
      throw Errno{family_of(address) == AF_UNIX ? ECONNREFUSED : ENETUNREACH};
  }

  // Python's multiprocessing tells its workers what this returns.
  void name(SystemCall& call) {
    if (given_paths_.empty() || call[2] == 0) return;
    call.then([this, thread = call.thread(), at = call[1], size_at = call[2],
               room = read_value<socklen_t>(call.thread(), call[2])](long result) {
      if (result != 0) return result;
      const auto given = given_paths_.find(
          path_in(read_bytes(thread, at, std::min(room, read_value<socklen_t>(thread, size_at)))));
      if (given == given_paths_.end()) return result;
      const std::string address = address_of_path(given->second);
      write_bytes(thread, at, std::string_view(address).substr(0, room));
      write_bytes(thread, size_at, bytes_of(static_cast<socklen_t>(address.size())));
      return result;
    });
  }

 private:
  static PathArgument argument_of(const SystemCall& call, const std::string& path) {
    return {call.process().id, call.thread(), AT_FDCWD, path};
  }

  // An address holds only 107 bytes of a path, so a long one goes through a descriptor of ours.
  std::string divert(SystemCall& call, int index, std::string path) {
    if (path.size() >= sizeof sockaddr_un::sun_path) {
      File folder(parent_of(path), O_PATH | O_DIRECTORY);
      struct stat status{};
      check(fstat(folder.descriptor(), &status));
      const File& kept =
          folders_.try_emplace({status.st_dev, status.st_ino}, std::move(folder)).first->second;
      path = join(descriptor_path(getpid(), kept.descriptor()), last_name(path));
    }
    const std::string address = address_of_path(path);
    call.set_bytes(index, address);
    call.set(index + 1, address.size());
    return path;
  }

  std::map<std::string, std::string> given_paths_;  // by the path that the kernel got
  std::map<std::pair<dev_t, ino_t>, File> folders_;
};

// The order may come while a call waits, so these always stop at their return too.
void publish_afterwards(SystemCall& call, CallContext& context) {
  call.then([&network = context.network, process = call.process().id, socket = call.integer(0)](long result) {
    if (network.is_closed()) network.publish(process, socket);
    return result;
  });
}

Trap makes_socket(long number, bool is_accepted) {
  return {number, [=](SystemCall& call, CallContext& context) {
            call.then([&network = context.network, &process = call.process(), is_accepted](long socket) {
              if (socket >= 0 && network.confines(process))
                network.cut_unless_jobs(process.id, static_cast<int>(socket), is_accepted);
              return socket;
            });
          }};
}

}  // namespace

Traps socket_traps() {
  const auto files = std::make_shared<SocketFiles>();
  return {{SYS_bind, [=](SystemCall& call, CallContext& context) { files->bind(call, context); }},
          {SYS_connect,
           [=](SystemCall& call, CallContext& context) {
             files->reach(call, context, 1);
             publish_afterwards(call, context);
           }},
          {SYS_sendto,
           [=](SystemCall& call, CallContext& context) {
             if (call[4] != 0) files->reach(call, context, 4);
           },
           {5, ~0U, 0, true}},
          {SYS_getsockname, [=](SystemCall& call, CallContext&) { files->name(call); }},
          {SYS_getpeername, [=](SystemCall& call, CallContext&) { files->name(call); }},
          {SYS_listen, publish_afterwards},
          makes_socket(SYS_socket, false),
          makes_socket(SYS_accept, true),
          makes_socket(SYS_accept4, true)};
}

}  // namespace perfcast::guard
