#include <chrono>
#include <utility>

#include "dquob/record_builder.h"
#include "quoblet/api/create_node.h"
#include "tests/fuzz/session.h"
#include "tests/fuzz/support.h"

namespace dquob::fuzz {
namespace {

const Schema& CountSchema() {
  static const Schema schema = Required(Schema::FromText("table Count { n: long; }"));
  return schema;
}

std::shared_ptr<sim::SimulatedEnv> NewEnv(sim::World& world, const std::string& machine) {
  return std::make_shared<sim::SimulatedEnv>(world, sim::SimulatedEnv::Options{machine});
}

}  // namespace

Record Count(int64_t n) { return Required(RecordBuilder(CountSchema()).Set("n", n).Finish()); }

Node NewSimulatedNode(const std::shared_ptr<sim::SimulatedEnv>& env, NodeOptions options) {
  options.name = env->host().name;
  options.workers = 0;
  options.lease = absl::Seconds(5);
  return Required(CreateNode(options, {}, env));
}

ServingNode::ServingNode(sim::World& world)
    : node_(NewSimulatedNode(
          NewEnv(world, "server"),
          {.listen = {sim::EndpointOf("server")}, .accept_rules = true, .accept_channels = true})),
      steady_(Required(node_.Advertise("steady", CountSchema()))) {
  NextRun();
  RequireOk(node_.Deploy("CREATE VIEW even AS SELECT * FROM runs WHERE n % 2 = 0").status());
}

int64_t ServingNode::Publish() {
  const Record event = Count(++published_);
  RequireOk(steady_.Publish(event, {.timeout = absl::ZeroDuration()}));
  if (runs_) runs_->Publish(event, {.timeout = absl::ZeroDuration()}).IgnoreError();
  return published_;
}

void ServingNode::NextRun() {
  if (runs_) RequireOk(std::exchange(runs_, std::nullopt)->Close());
  absl::StatusOr<Publisher> next =
      node_.Advertise("runs", CountSchema(), {.allow_blocking = true, .retain = true});
  if (next.ok()) runs_ = *std::move(next);
}

void ServingNode::Finish() {
  RequireOk(steady_.Close());
  if (runs_) RequireOk(runs_->Close());
  node_.Shutdown(absl::Milliseconds(10)).IgnoreError();
}

CallingNode::CallingNode(sim::World& world)
    : world_(world),
      env_(NewEnv(world, "client")),
      node_(NewSimulatedNode(env_, {.upstreams = {sim::EndpointOf("server")}})) {
  env_->loop().Observe([this] { TakeItems(); });
  Subscribe("SELECT * FROM steady WHERE n > 1", {.from = {sim::EndpointOf("server")}});
  Subscribe("SELECT count(*) AS n FROM even GROUP BY TUMBLE(2 STEPS)",
            {.placement = Placement::kSink, .rejoin = absl::Seconds(5), .follow = true});
  world_.processes.Spawn("a push", [this] { Push(); });
}

CallingNode::~CallingNode() {
  node_.Shutdown(absl::Milliseconds(10)).IgnoreError();
  Require(world_.timeline.RunUntil([this] { return world_.processes.AllHaveFinished(); },
                                   std::chrono::seconds(1)),
          "every call returns once its node has stopped");
  env_->loop().Observe(nullptr);
}

void CallingNode::Subscribe(const std::string& sql, const SubscribeOptions& options) {
  world_.processes.Spawn(sql, [this, sql, options] {
    absl::StatusOr<Subscription> subscription = node_.Subscribe(sql, options);
    if (subscription.ok()) subscriptions_.push_back(*std::move(subscription));
  });
}

void CallingNode::Push() {
  absl::StatusOr<Publisher> publisher =
      node_.Advertise("pushed", CountSchema(), {.to = sim::EndpointOf("server")});
  if (!publisher.ok()) return;
  publisher->Publish(Count(1), {.timeout = absl::ZeroDuration()}).IgnoreError();
  publisher->Close().IgnoreError();
}

void CallingNode::TakeItems() {
  for (Subscription& subscription : subscriptions_) {
    while (true) {
      const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
      if (!item.ok() || item->end() != nullptr) break;
      if (const Event* event = item->event()) {
        RequireOk(subscription.schema().Verify(event->record.bytes()));
      }
    }
  }
}

}  // namespace dquob::fuzz
