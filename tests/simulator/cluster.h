#ifndef DQUOB_TESTS_SIMULATOR_CLUSTER_H_
#define DQUOB_TESTS_SIMULATOR_CLUSTER_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "tests/simulator/env/simulated_env.h"
#include "tests/simulator/history.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

// One life of a machine, and its real node. It must be made and destroyed in a process.
struct Machine {
  std::shared_ptr<SimulatedEnv> env;
  std::optional<Node> node;
  // Its actor is to stop. If it was killed, nobody hears what it does from then on.
  bool must_stop = false;
};

// The machines of one simulation, and what its actors share.
class Cluster {
 public:
  Cluster(World& world, const Scenario& scenario, std::set<Env::Safeguard> omitted);

  // Unplugs the machine's last life, if that is still stopping.
  std::shared_ptr<Machine> Boot(const std::string& name, bool listens,
                                const std::vector<std::string>& upstreams = {},
                                const std::vector<std::string>& upcoming = {});
  // Null if it is not running.
  std::shared_ptr<Machine> Find(const std::string& name);

  // These say false, and return early, if `machine` must stop.
  bool Sleep(Nanos duration, const Machine& machine);
  bool WaitUntil(const std::function<bool()>& condition, const Machine& machine);

  // Tells every actor to stop, and lets no machine start again.
  void Finish();
  bool is_finished() const { return is_finished_; }

  void Note(const std::string& who, const std::string& what) { world.trace.Note(who, what); }
  // Gives `status.ok()`.
  bool Note(const std::string& who, const std::string& call, const absl::Status& status);

  World& world;
  const Scenario& scenario;
  History history;

 private:
  const std::set<Env::Safeguard> omitted_;
  std::map<std::string, std::weak_ptr<Machine>> machines_;
  bool is_finished_ = false;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_CLUSTER_H_
