// Who holds a lock or a running job's folder, and whether they are still there.
#pragma once

#include <string>

namespace perfcast::collector {

// One word that names this process among all the processes of all nodes.
std::string this_owner();
// The same with the host's name, for an owner that others may wait for.
std::string this_owner_on_host();
// Such as "process 4711 on node12".
std::string describe_owner(const std::string& owner);

enum class Presence { alive, gone, on_another_node };

Presence presence_of(const std::string& owner);

}  // namespace perfcast::collector
