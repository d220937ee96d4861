#ifndef DQUOB_TESTS_SIMULATOR_SCENARIO_H_
#define DQUOB_TESTS_SIMULATOR_SCENARIO_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "dquob/subscription.h"
#include "tests/simulator/readings.h"

namespace dquob::sim {

// All that a seed decides before anything runs. Times are on the simulation's timeline, and parts
// name one another by their places in its lists.
//
// A scenario has one round or two. In each, every producer makes one run of its channel. The second
// begins once all the runs of the first are over.
struct Scenario {
  struct Channel {
    std::string name;
    std::optional<size_t> hub;  // The server that its producers push to. Otherwise they listen.
    std::vector<size_t> producers;
    bool starts_together = true;  // None of them publishes until all are known.
  };

  struct Run {
    struct Event {
      Nanos pause;  // Before it.
      Reading reading;
    };

    Nanos start{0};    // In the second round, from the end of the first.
    Nanos warm_up{0};  // Before Advertise.
    size_t awaited_subscribers = 0;
    bool awaits_every_reader = false;
    std::vector<Event> events;
    int64_t last_progress = 0;  // It closes every window, which a hub's channel would not.
    Nanos linger{0};            // After Close.
    bool keeps_node = false;    // For the next run.
  };

  struct Producer {
    std::string name;
    size_t channel = 0;
    bool allows_blocking = false;
    bool announces = false;  // Its node names the channel as upcoming.
    std::vector<Run> runs;   // One for each round.
  };

  // A hub, a relay, or both.
  struct Server {
    std::string name;
    Nanos start{0};
    std::vector<std::string> upstreams;
  };

  struct Query {
    // What its rows are.
    enum class Kind : uint8_t { kEvents, kPairs, kPicks, kWindows, kTotal };

    Kind kind = Kind::kEvents;
    std::string text;
    std::string reworded;  // Another text with the same answer.
    bool has_state = false;
    bool selects_all = false;
    std::set<size_t> channels;  // Both of these include what it reads through rules.
    std::set<size_t> rules;
  };

  struct Rule {
    std::string Statement() const;

    std::string name;
    Query query;
  };

  struct Change {
    enum class Kind : uint8_t { kDeployAgain, kSameText, kOtherText, kDisable, kEnable, kDrop };

    Nanos at{0};
    Kind kind = Kind::kSameText;
    size_t rule = 0;
  };

  struct Deployment {
    size_t server = 0;
    // The node that sends it. If empty, the server deploys it each time that it starts.
    std::string sender;
    Nanos start{0};
    std::vector<size_t> rules;
    bool independent = false;
    std::vector<Change> changes;  // In order.
  };

  // What a reader does while it reads.
  struct Action {
    Nanos at{0};
    // Where it has its query moved. Otherwise it gives `$edition` its next value.
    std::optional<Placement> move_to;
  };

  struct Reader {
    std::string name;
    Nanos start{0};
    Query query;
    std::vector<std::string> from;
    bool from_upstreams = false;  // They are its node's upstreams, and not SubscribeOptions::from.
    Placement placement = Placement::kAuto;
    Nanos timeout{0};
    Nanos rejoin{0};
    bool follow = false;
    bool has_edition = false;     // Its rows show the parameter `$edition`, which begins as 0.
    std::vector<Action> actions;  // In order.
  };

  struct Link {
    std::string client;
    std::string listener;
    Nanos delay{0};
  };

  struct Fault {
    enum class Kind : uint8_t { kCut, kFreeze, kKill, kShutdown };

    Kind kind = Kind::kCut;
    Nanos at{0};
    Nanos duration{0};  // A server that was killed or shut down starts again after it.
    std::string machine;
    std::string peer;  // For a cut or a freeze.
    Nanos notice{0};   // How long sockets can take to learn of a kill.
  };

  bool HasHub(const Query& query) const;
  bool HasOnlyHubs(const Query& query) const;

  size_t rounds = 1;
  Nanos lease{0};
  // Long enough, without faults, for every node to connect and for word to cross them all and back.
  Nanos settle{0};
  // By then, without faults, every node has started and the first round's channels are advertised.
  Nanos all_started{0};
  std::set<std::string> share_a_clock;

  std::vector<Channel> channels;
  std::vector<Producer> producers;
  std::vector<Server> servers;
  std::vector<Rule> rules;
  std::vector<Deployment> deployments;
  std::vector<Reader> readers;
  std::vector<Link> links;
  std::vector<Fault> faults;
};

// For people, a line for each part.
std::string Describe(const Scenario& scenario);
std::string Describe(Scenario::Change::Kind kind);
std::string Describe(const Scenario::Action& action);
std::string Describe(const Scenario::Fault& fault);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_SCENARIO_H_
