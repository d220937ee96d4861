// The simulated Env by itself, and under the real Listener and Connection.
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "channels/session/connection.h"
#include "channels/session/listener.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/simulator/env/simulated_env.h"
#include "tests/support/status_matchers.h"

namespace dquob::sim {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(SimulatedLoop, RunsPostedWorkInOrderAndTimersByItsOwnClock) {
  World world(1);
  SimulatedEnv env(world, {"a"});
  std::string order;
  ASSERT_OK(env.loop().Start([&] { order += '.'; }));
  const Instant due = env.Now() + 1h;
  env.loop().At(due, [&] { order += env.Now() >= due ? "t" : "early"; });
  env.loop().At(kNever, [&] { order += "never"; });
  env.loop().Post([&] { order += '1'; });
  env.loop().Post([&] { order += '2'; });
  world.timeline.RunFor(2h);
  EXPECT_EQ(order, "12.t.");
}

TEST(SimulatedLoop, ACallWaitsForItsReleaseOrForTheLoopToStop) {
  World world(1);
  SimulatedEnv env(world, {"a"});
  ASSERT_OK(env.loop().Start(nullptr));
  world.processes.Spawn("released", [&] {
    env.loop().Call([&](Loop::Work release) { env.loop().At(env.Now() + 5s, std::move(release)); });
  });
  world.processes.Spawn("forgotten", [&] { env.loop().Call([](const Loop::Work&) {}); });
  world.timeline.RunFor(4s);
  EXPECT_THAT(world.processes.Unfinished(), ElementsAre("released", "forgotten"));
  world.timeline.RunFor(2s);
  EXPECT_THAT(world.processes.Unfinished(), ElementsAre("forgotten"));
  env.loop().Stop();
  world.timeline.RunFor(1s);
  EXPECT_THAT(world.processes.Unfinished(), IsEmpty());
}

TEST(SimulatedLoop, ADoorbellIsReadableUntilItIsSilenced) {
  World world(1);
  SimulatedEnv env(world, {"a"});
  ASSERT_OK(env.loop().Start(nullptr));
  const std::unique_ptr<Doorbell> doorbell = Must(env.NewDoorbell());
  int wakes = 0;
  env.loop().Watch(doorbell->fd(), [&] {
    if (++wakes == 3) doorbell->Silence();
  });
  doorbell->Ring();
  world.timeline.RunFor(1s);
  EXPECT_EQ(wakes, 3);
}

TEST(SimulatedClock, OnlyClocksOfOneNameAgree) {
  World world(1);
  const SimulatedEnv a(world, {"a"});
  const SimulatedEnv beside_a(world, {.machine = "b", .clock = "a"});
  const SimulatedEnv c(world, {"c"});
  EXPECT_EQ(a.Now(), beside_a.Now());
  EXPECT_EQ(a.clock().id(), beside_a.clock().id());
  EXPECT_NE(a.Now(), c.Now());
  EXPECT_NE(a.clock().id(), c.clock().id());
}

// A client's socket, and a listener's that can come and go.
struct TwoSockets {
  explicit TwoSockets(uint64_t seed) : world(seed) {
    world.network.Between("client", "server").delay = 1s;
    EXPECT_OK(client_env.loop().Start(nullptr));
    client_env.loop().Watch(client->link_fd().value(), [this] { client->FollowLink(); });
  }

  void Listen() {
    server_env = std::make_unique<SimulatedEnv>(world, SimulatedEnv::Options{"server"});
    std::string endpoint = EndpointOf("server");
    server = Must(server_env->transport().Listen({&endpoint, 1}, {}));
  }

  bool Send(const std::string& letters) const {
    std::vector<Frame> frames;
    for (const char letter : letters) {
      frames.push_back({Buffer::Own(std::vector<uint8_t>{static_cast<uint8_t>(letter)})});
    }
    return client->Send("", frames);
  }

  // What reaches the listener within `time`. An empty frame is a dash.
  std::string Heard(Nanos time) {
    world.timeline.RunFor(time);
    std::string letters;
    while (const std::optional<Socket::Arrival> arrival = server->Receive()) {
      routes.insert(arrival->peer);
      letters +=
          arrival->frame.size() == 0 ? '-' : static_cast<char>(arrival->frame.head.bytes()[0]);
    }
    return letters;
  }

  World world;
  SimulatedEnv client_env{world, {"client"}};
  std::shared_ptr<Socket> client = Must(client_env.transport().Dial(EndpointOf("server"), {}));
  std::unique_ptr<SimulatedEnv> server_env;
  std::shared_ptr<Socket> server;
  std::set<std::string> routes;
};

TEST(SimulatedSocket, FindsALateListenerAndDeliversInOrderAfterTheDelay) {
  TwoSockets sockets(1);
  sockets.world.timeline.RunFor(10s);
  EXPECT_FALSE(sockets.Send("x"));
  sockets.Listen();
  EXPECT_EQ(sockets.Heard(4s), "-");
  EXPECT_TRUE(sockets.Send("abcdefgh"));
  EXPECT_EQ(sockets.Heard(999ms), "");
  EXPECT_EQ(sockets.Heard(1s), "abcdefgh");
}

TEST(SimulatedSocket, ACutLosesWhatIsInFlightButForStragglersAndKeepsTheRoute) {
  std::set<std::string> outcomes;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    TwoSockets sockets(seed);
    sockets.Listen();
    ASSERT_EQ(sockets.Heard(4s), "-");
    sockets.Send("ab");
    sockets.world.network.Cut("client", "server", 5s);
    EXPECT_EQ(sockets.Heard(4s), "");
    EXPECT_FALSE(sockets.Send("x"));
    outcomes.insert(sockets.Heard(6s));
    EXPECT_EQ(sockets.routes.size(), 1);
  }
  EXPECT_THAT(outcomes, ElementsAre("-", "ab-", "b-"));
}

TEST(SimulatedSocket, AFreezeHoldsFramesAndLosesNone) {
  TwoSockets sockets(1);
  sockets.Listen();
  ASSERT_EQ(sockets.Heard(4s), "-");
  sockets.Send("a");
  sockets.world.network.Freeze("client", "server", 10s);
  EXPECT_EQ(sockets.Heard(9s), "");
  EXPECT_TRUE(sockets.Send("b"));
  EXPECT_EQ(sockets.Heard(2s), "ab");
}

TEST(SimulatedSocket, AKilledListenersEndpointPassesToTheNext) {
  TwoSockets sockets(1);
  sockets.Listen();
  ASSERT_EQ(sockets.Heard(4s), "-");
  sockets.world.network.Unplug(sockets.server_env->host(), 1s);
  const std::shared_ptr<Socket> killed = sockets.server;
  sockets.Listen();
  killed->Close();
  EXPECT_EQ(sockets.Heard(6s), "-");
  EXPECT_EQ(sockets.routes.size(), 1);
}

// Answers every request, and notes its id.
struct Answerer final : Listener::Handler {
  void OnHello(const std::shared_ptr<Client>& /*client*/) override {}
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) override {
    served.push_back(request.id);
    wire::ReplyT reply;
    reply.id = request.id;
    client->Reply(std::move(reply));
  }
  void OnStreamClosed(Client& /*client*/, uint32_t /*stream*/) override {}
  void OnLeft(Client& /*client*/, const absl::Status& /*status*/) override {}

  std::vector<uint64_t> served;
};

// Makes requests through cuts, expects each to act once, and gives the trace's hash.
uint64_t RequestThroughCuts(uint64_t seed) {
  constexpr size_t kRequests = 20;
  World world(seed);
  Dice dice(seed);
  world.network.Between("client", "server").delay = dice.UpTo(100ms);
  SimulatedEnv server_env(world, {"server"});
  SimulatedEnv client_env(world, {"client"});
  EXPECT_OK(server_env.loop().Start(nullptr));
  EXPECT_OK(client_env.loop().Start(nullptr));
  Network server(server_env, "server", 30s);
  Network client(client_env, "client", 30s);

  std::string endpoint = EndpointOf("server");
  Answerer answerer;
  const auto listener = std::make_shared<Listener>(
      server, Must(server_env.transport().Listen({&endpoint, 1}, {})), answerer);
  listener->Start();
  const std::shared_ptr<Connection> connection =
      Must(Connection::Open(client, endpoint, {[](const wire::CatalogT&) {}, [] {}}));
  size_t answered = 0;
  for (size_t i = 0; i < kRequests; ++i) {
    connection->Call({}, kNever, [&](const auto& reply) { answered += reply.ok() ? 1 : 0; });
    world.timeline.RunFor(dice.UpTo(300ms));
    if (dice.Percent(30)) world.network.Cut("client", "server", dice.UpTo(1s));
  }
  world.timeline.RunFor(10s);
  EXPECT_EQ(answered, kRequests) << "seed " << seed;
  EXPECT_EQ(answerer.served.size(), kRequests) << "seed " << seed;
  return world.trace.hash();
}

TEST(SimulatedEnv, CarriesRealSessionsThroughCutsTheSameWayForOneSeed) {
  std::set<uint64_t> hashes;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const uint64_t hash = RequestThroughCuts(seed);
    EXPECT_EQ(RequestThroughCuts(seed), hash) << "seed " << seed;
    hashes.insert(hash);
  }
  EXPECT_EQ(hashes.size(), 20);
}

}  // namespace
}  // namespace dquob::sim
