// The seeds of `session` are what real nodes say to one another, so they are valid in every version
// of the protocol.
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/wire/parts.h"
#include "tests/fuzz/session.h"
#include "tests/fuzz/steps.h"
#include "tests/fuzz/support.h"

namespace dquob::fuzz {
namespace {

std::string SpellWait(Nanos time) {
  const int64_t micros = time / std::chrono::microseconds(1);
  return SpellStep(kWait, std::string{static_cast<char>(micros), static_cast<char>(micros >> 8),
                                      static_cast<char>(micros >> 16)});
}

// A server, and as steps all that is delivered to one machine.
class Conversation {
 public:
  explicit Conversation(const std::string& listener) {
    world.network.SetTap([this, listener](const std::string&, const std::string& to, Bytes part) {
      if (to != listener || part.empty()) return;
      const Nanos pause = world.now() - std::exchange(last_frame_, world.now());
      if (pause > std::chrono::milliseconds(1)) steps += SpellWait(pause);
      steps += SpellStep(kSendFrame, StringOf(part));
    });
  }

  // Three events, and then a new run with one more.
  void Produce() {
    for (const char step : {kPublishEvent, kPublishEvent, kPublishEvent, kNextRun, kPublishEvent}) {
      steps += SpellStep(step);
      if (step == kNextRun) server.NextRun();
      if (step == kPublishEvent) server.Publish();
      world.timeline.RunFor(std::chrono::microseconds(900));
    }
  }

  std::string steps;
  sim::World world{0};
  ServingNode server{world};

 private:
  Nanos last_frame_{0};
};

using ClientScript = void (*)(Node& client, Conversation& conversation);

std::string StepsOfClient(ClientScript script) {
  Conversation conversation("server");
  {
    Node client = NewSimulatedNode(std::make_shared<sim::SimulatedEnv>(
        conversation.world, sim::SimulatedEnv::Options{"first"}));
    script(client, conversation);
  }
  return conversation.steps;
}

void SubscribeAndRevise(Node& client, Conversation& conversation) {
  Subscription subscription = Required(client.Subscribe(
      "SELECT n FROM steady WHERE n > $least",
      {.from = {sim::EndpointOf("server")}, .parameters = {{"least", int64_t{1}}}}));
  conversation.Produce();
  RequireOk(subscription.SetParameters({{"least", int64_t{2}}}));
}

void FollowAJoin(Node& client, Conversation& conversation) {
  const Subscription subscription = Required(client.Subscribe(
      "SELECT a.n FROM even a JOIN runs b ON a.n = b.n",
      {.from = {sim::EndpointOf("server")}, .placement = Placement::kSink, .follow = true}));
  conversation.Produce();
}

void AwaitAChannel(Node& client, Conversation& /*conversation*/) {
  const SubscribeOptions options{.from = {sim::EndpointOf("server")},
                                 .timeout = absl::Milliseconds(20)};
  Require(!client.Subscribe("SELECT * FROM pushed", options).ok(), "nobody has pushed it");
}

void PushAChannel(Node& client, Conversation& /*conversation*/) {
  Publisher publisher = Required(client.Advertise("pushed", Count(0).schema(),
                                                  {.step = "n", .to = sim::EndpointOf("server")}));
  for (int64_t n = 0; n < 3; ++n) RequireOk(publisher.Publish(Count(n)));
  RequireOk(publisher.Close());
}

void ManageRules(Node& client, Conversation& conversation) {
  std::vector<Rule> rules = Required(
      client.Deploy("CREATE VIEW total AS SELECT sum(n) AS n FROM even GROUP BY TUMBLE(2 STEPS)",
                    {.target = {sim::EndpointOf("server")}}));
  Rule& rule = rules.front();
  RequireOk(rule.Disable());
  RequireOk(rule.Enable());
  RequireOk(rule.Replace("SELECT n FROM steady"));
  conversation.Produce();
  RequireOk(rule.Explain().status());
  RequireOk(rule.Remove());
}

void Enquire(Node& client, Conversation& /*conversation*/) {
  const Target server{sim::EndpointOf("server")};
  RequireOk(client.Channels(server).status());
  RequireOk(client.Stats(server).status());
  RequireOk(client.FindRule("even", server).status());
  RequireOk(client.Explain("SELECT * FROM even", {.from = {server.endpoint}}).status());
}

std::string StepsOfServer() {
  Conversation conversation("client");
  const CallingNode client(conversation.world);
  conversation.world.timeline.RunFor(std::chrono::milliseconds(50));
  conversation.Produce();
  conversation.server.Finish();
  return conversation.steps;
}

// The first half of `steps`, then `between`, and then all of them again.
std::string Interrupted(const std::string& steps, const std::string& between) {
  std::string half;
  ForEachStep(steps, [&](char step, std::string_view bytes) {
    if (half.size() < steps.size() / 2) half += SpellStep(step, bytes);
  });
  return half + between + steps;
}

// `steps`, with each frame that is over `whole_bytes` sent in parts.
std::string InParts(const std::string& steps, size_t whole_bytes) {
  Splitter splitter({.whole_bytes = whole_bytes, .part_bytes = 300, .window = SIZE_MAX});
  std::string split;
  ForEachStep(steps, [&](char step, std::string_view bytes) {
    std::vector<Frame> frames;
    if (step == kSendFrame) splitter.Add({.head = ExactCopy(BytesOf(bytes))}, frames);
    if (step != kSendFrame) split += SpellStep(step, bytes);
    for (const Frame& frame : frames) {
      if (!frame.tail.bytes().empty()) split += SpellStep(kSetTail, StringOf(frame.tail.bytes()));
      split += SpellStep(kSendFrame, StringOf(frame.head.bytes()));
    }
  });
  return split;
}

}  // namespace

std::vector<std::string> SessionSeeds() {
  std::vector<std::string> seeds;
  const std::string silence = SpellWait(std::chrono::seconds(7));
  const auto add = [&](char side, const std::string& steps) {
    seeds.push_back(side + steps);
    for (const size_t whole_bytes : {100, 200}) {
      seeds.push_back(side + InParts(steps, whole_bytes));
      seeds.push_back(side + Interrupted(InParts(steps, whole_bytes), SpellStep(kCutLink)));
    }
    for (const std::string& between : {SpellStep(kCutLink), SpellStep(kNewSocket), silence}) {
      seeds.push_back(side + Interrupted(steps, between));
    }
  };
  const std::string awaits = StepsOfClient(AwaitAChannel);
  for (const ClientScript script :
       {SubscribeAndRevise, FollowAJoin, PushAChannel, ManageRules, Enquire}) {
    const std::string steps = StepsOfClient(script);
    add(kAtServer, steps);
    seeds.push_back(kAtServer + Interrupted(awaits, Cat(SpellStep(kSwitchClient), steps,
                                                        SpellStep(kSwitchClient))));
  }
  add(kAtClient, StepsOfServer());
  return seeds;
}

}  // namespace dquob::fuzz
