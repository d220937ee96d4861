#ifndef DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_NETWORK_H_
#define DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_NETWORK_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "channels/session/local_link.h"
#include "tests/simulator/env/simulated_loop.h"
#include "tests/simulator/env/trace.h"
#include "tests/simulator/env/wire.h"

namespace dquob::sim {

// One life of a machine. The next has the same name, and so the same paths.
struct Host {
  std::string name;
  std::shared_ptr<SimulatedLoop> loop;
  Dice dice;
  bool is_unplugged = false;
};

// The paths between machines, their faults, and who listens where. An endpoint is any string.
class SimulatedNetwork {
 public:
  struct Binding {
    std::shared_ptr<Host> host;
    // Takes a connection from the client of that name and route, and gives the listener's end.
    std::function<Wire::End(const std::string& client, const std::string& route,
                            const std::shared_ptr<Wire>& wire)>
        accept;
  };
  // Where a machine takes links in shared memory, with its end of each that has been knocked for.
  struct Door {
    std::shared_ptr<Host> host;
    std::map<uint64_t, std::shared_ptr<LocalLink>> knocks;
  };
  using Tap = std::function<void(const std::string& from, const std::string& to, Bytes part)>;

  SimulatedNetwork(Timeline& timeline, Trace& trace, uint64_t seed)
      : timeline_(timeline), trace_(trace), seed_(seed) {}

  Timeline& timeline() { return timeline_; }
  Path& Between(const std::string& one, const std::string& other);

  // Breaks the path's connections, and lets none be made for `duration`.
  void Cut(const std::string& one, const std::string& other, Nanos duration);
  // Holds all that is on the path for `duration`. Neither end is told.
  void Freeze(const std::string& one, const std::string& other, Nanos duration);
  // For good, and with no goodbye. Its peers' sockets notice within `notice`.
  void Unplug(Host& host, Nanos notice);

  // False if the endpoint is taken.
  bool Bind(const std::string& endpoint, Binding binding);
  void Unbind(const std::string& endpoint, const Host& host);
  // Null if nobody listens there.
  const Binding* Find(const std::string& endpoint) const;

  std::map<uint64_t, Door>& doors() { return doors_; }

  // Sockets report each part that they are delivered, for the trace and the tap.
  void OnDelivered(const std::string& from, const std::string& to, Bytes part);
  void SetTap(Tap tap) { tap_ = std::move(tap); }

 private:
  Timeline& timeline_;
  Trace& trace_;
  const uint64_t seed_;
  std::map<std::pair<std::string, std::string>, Path> paths_;
  std::map<std::string, Binding> bindings_;
  std::map<uint64_t, Door> doors_;
  Tap tap_;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_NETWORK_H_
