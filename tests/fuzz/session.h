// What the target `session` shares with the code that records its seeds.
#ifndef DQUOB_TESTS_FUZZ_SESSION_H_
#define DQUOB_TESTS_FUZZ_SESSION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "tests/simulator/env/simulated_env.h"

namespace dquob::fuzz {

// An input's first byte says which end of the protocol faces the steps that follow.
inline constexpr char kAtClient = 'C';
inline constexpr char kAtServer = 'S';

enum SessionStep : char {
  kSendFrame = 'f',
  kSetTail = 't',  // For the next frame.
  kWait = 'w',     // Up to three bytes of microseconds, the lowest first.
  kCutLink = 'c',
  kNewSocket = 'n',
  // These are only for a server.
  kSwitchClient = 's',
  kPublishEvent = 'p',
  kNextRun = 'r',
};

// table Count { n: long; }
Record Count(int64_t n);

Node NewSimulatedNode(const std::shared_ptr<sim::SimulatedEnv>& env, NodeOptions options = {});

// The machine "server". It accepts rules and channels, and has the channels `steady` and `runs`,
// and a rule `even` on `runs`. Make it first in its world, so that its ids are those in the seeds.
class ServingNode {
 public:
  explicit ServingNode(sim::World& world);

  // On both channels. Gives the event's number.
  int64_t Publish();
  // Ends `runs`, and advertises it again unless a peer has taken the name.
  void NextRun();
  // Ends both channels, and shuts down.
  void Finish();

 private:
  Node node_;
  Publisher steady_;
  std::optional<Publisher> runs_;
  int64_t published_ = 0;
};

// The machine "client". It relays "server", subscribes to it and pushes to it, all in the
// background, and requires that each event that it gets is valid.
class CallingNode {
 public:
  explicit CallingNode(sim::World& world);
  // Requires that every call returns.
  ~CallingNode();

 private:
  void Subscribe(const std::string& sql, const SubscribeOptions& options);
  void Push();
  void TakeItems();

  sim::World& world_;
  const std::shared_ptr<sim::SimulatedEnv> env_;
  Node node_;
  std::vector<Subscription> subscriptions_;
};

std::vector<std::string> SessionSeeds();

}  // namespace dquob::fuzz

#endif  // DQUOB_TESTS_FUZZ_SESSION_H_
