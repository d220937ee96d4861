// A node may ask for a channel just after it has gone, and before it has been told so.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <latch>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "channels/session/listener.h"
#include "channels/zmq/system_env.h"
#include "channels/zmq/zmq_socket.h"
#include "dquob/node.h"
#include "quoblet/protocol/messages.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

// Offers the channel `s`, and answers the first request for it as a node that no longer has it.
class StaleOffer final : private Listener::Handler {
 public:
  explicit StaleOffer(const std::string& endpoint) {
    std::vector<std::string> endpoints = {endpoint};
    Listener::Handler& handler = *this;
    listener_ =
        std::make_shared<Listener>(network_, Must(ZmqTransport().Listen(endpoints, {})), handler);
    EXPECT_OK(network_.loop.Start(nullptr));
    network_.loop.Post([this] { listener_->Start(); });
  }
  StaleOffer(const StaleOffer&) = delete;
  StaleOffer& operator=(const StaleOffer&) = delete;
  ~StaleOffer() override {
    std::latch closed(1);
    network_.loop.Post([&] {
      listener_->Leave([&] {
        listener_->Close();
        closed.count_down();
      });
    });
    closed.wait();
    network_.loop.Stop();
  }

 private:
  void OnHello(const std::shared_ptr<Client>& client) override {
    wire::MessageT message;
    message.catalog = std::make_unique<wire::CatalogT>();
    message.catalog->whole = true;
    message.catalog->added.push_back(
        ToWire(FeedSpec{.type = {"s", SampleSchema()}}, network_.node_id));
    client->session().Send(message);
  }
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) override {
    wire::ReplyT reply;
    reply.id = request.id;
    if (request.subscribe) {
      if (std::exchange(has_refused_, true)) return;
      reply.error = ToWire(absl::NotFoundError("there is no channel 's'"));
    }
    client->Reply(std::move(reply));
  }
  void OnStreamClosed(Client& /*client*/, uint32_t /*stream*/) override {}
  void OnLeft(Client& /*client*/, const absl::Status& /*status*/) override {}

  const std::shared_ptr<Env> env_ = NewSystemEnv();
  Network network_{*env_, "stale", std::chrono::minutes(1)};
  std::shared_ptr<Listener> listener_;
  bool has_refused_ = false;
};

TEST(StaleOffer, IsALostProducerToThoseWhoReadTheCopy) {
  const std::string endpoint = FreshEndpoint("ipc");
  Node relay = Must(Node::Create({.upstreams = {endpoint}}));
  const StaleOffer origin(endpoint);
  Rule rule = std::move(Must(relay.Deploy("CREATE RULE r DISABLED IF SELECT n FROM s"))[0]);
  Subscription staying = Must(relay.Subscribe("SELECT * FROM r", {.rejoin = kPatience}));

  EXPECT_FALSE(rule.Enable().ok());
  const Item item = Must(staying.Next(kPatience));
  ASSERT_NE(item.gap(), nullptr) << Spell(item);
  EXPECT_EQ(item.gap()->reason, Gap::Reason::kProducerLost);
}

}  // namespace
}  // namespace dquob
