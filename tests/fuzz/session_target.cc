// The target `session`: a whole node on a simulated network, facing peers that send anything.
#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tests/fuzz/session.h"
#include "tests/fuzz/steps.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

// A bare socket, at either end of the path between `machine` and the node.
class HandDrivenPeer {
 public:
  HandDrivenPeer(sim::World& world, const std::string& machine)
      : world_(world), env_(world, {machine}), listens_(machine == "server") {
    RequireOk(env_.loop().Start(nullptr));
    Open();
  }

  void Take(char step, std::string_view bytes) {
    if (step == kSetTail) tail_ = ExactCopy(BytesOf(bytes));
    if (step == kNewSocket) Open();
    if (step == kCutLink) world_.network.Cut(listens_ ? "client" : env_.host().name, "server", {});
    if (step == kCutLink || step == kNewSocket) world_.timeline.RunFor(kTimeToRedial);
    if (step != kSendFrame) return;
    while (const std::optional<Socket::Arrival> arrival = socket_->Receive())
      route_ = arrival->peer;
    const Frame frame{ExactCopy(BytesOf(bytes)), std::exchange(tail_, {})};
    socket_->Send(route_, {&frame, 1});
  }

 private:
  static constexpr Nanos kTimeToRedial = std::chrono::milliseconds(60);

  void Open() {
    if (socket_ != nullptr) socket_->Close();
    std::string endpoint = sim::EndpointOf("server");
    if (listens_) {
      socket_ = Required(env_.transport().Listen({&endpoint, 1}, {}));
      return;
    }
    socket_ = Required(env_.transport().Dial(endpoint, {}));
    env_.loop().Watch(socket_->link_fd().value(), [this] { socket_->FollowLink(); });
  }

  sim::World& world_;
  sim::SimulatedEnv env_;
  const bool listens_;
  std::shared_ptr<Socket> socket_;
  std::string route_;
  Buffer tail_;
};

// Lets a frame arrive and be answered, and then waits as the step asks.
void PassTime(sim::World& world, char step, std::string_view bytes) {
  // Several leases. More would only make an input slow.
  constexpr Nanos kLastWait = std::chrono::seconds(20);
  std::chrono::microseconds wait(400);
  if (step == kWait && world.now() < kLastWait) {
    for (size_t i = 0; i < std::min<size_t>(bytes.size(), 3); ++i) {
      wait += std::chrono::microseconds(BytesOf(bytes)[i] << (8 * i));
    }
  }
  world.timeline.RunFor(wait);
  Require(!world.timeline.is_exhausted(), "no loop spins");
}

void RequireService(sim::World& world, ServingNode& server) {
  Node node = NewSimulatedNode(
      std::make_shared<sim::SimulatedEnv>(world, sim::SimulatedEnv::Options{"subscriber"}));
  Subscription subscription =
      Required(node.Subscribe("SELECT * FROM steady", {.from = {sim::EndpointOf("server")},
                                                       .placement = Placement::kSource}));
  const int64_t published = server.Publish();
  server.Finish();
  const Item first = Required(subscription.Next(absl::ZeroDuration()));
  Require(first.event() != nullptr, "a subscriber gets what is published after it has subscribed");
  RequireSame(first.event()->record.ToJson(), Count(published).ToJson(), "it gets that event");
  const Item second = Required(subscription.Next(absl::ZeroDuration()));
  Require(second.end() != nullptr, "it then gets the End");
  RequireOk(second.end()->status);
}

void FuzzServer(std::string_view input) {
  sim::World world(0);
  ServingNode server(world);
  std::array<HandDrivenPeer, 2> clients = {HandDrivenPeer(world, "first"),
                                           HandDrivenPeer(world, "second")};
  size_t current = 0;
  PassTime(world, 0, {});
  ForEachStep(input, [&](char step, std::string_view bytes) {
    if (step == kSwitchClient) current = 1 - current;
    if (step == kPublishEvent) server.Publish();
    if (step == kNextRun) server.NextRun();
    clients[current].Take(step, bytes);
    PassTime(world, step, bytes);
  });
  RequireService(world, server);
}

void FuzzClient(std::string_view input) {
  sim::World world(0);
  HandDrivenPeer server(world, "server");
  const CallingNode client(world);
  PassTime(world, 0, {});
  ForEachStep(input, [&](char step, std::string_view bytes) {
    server.Take(step, bytes);
    PassTime(world, step, bytes);
  });
}

void RunSession(std::string_view input) {
  if (input.empty()) return;
  (input.front() == kAtClient ? FuzzClient : FuzzServer)(input.substr(1));
}

const Registration kSession("session", {RunSession, SessionSeeds});

}  // namespace
}  // namespace dquob::fuzz
