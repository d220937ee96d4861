// Speaking the wire protocol to a real node by hand.
#ifndef DQUOB_TESTS_QUOBLET_BARE_CLIENT_H_
#define DQUOB_TESTS_QUOBLET_BARE_CLIENT_H_

#include <gtest/gtest.h>
#include <poll.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "channels/wire/control.h"
#include "channels/zmq/zmq_socket.h"
#include "dquob/node.h"
#include "quoblet/protocol/messages.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace dquob {

// A client that asks whatever it likes, whatever its catalog says, and keeps every byte it is sent.
class BareClient {
 public:
  BareClient(const Node& node, const Security& security)
      : socket_(Must(ZmqTransport().Dial(EndpointOf(node), security))) {
    Await([](const wire::MessageT& message) { return message.welcome != nullptr; });
    wire::MessageT message;
    message.hello = std::make_unique<wire::HelloT>();
    message.hello->version = kProtocolVersion;
    message.hello->lease_ms = 60'000;
    Send(message);
  }

  void Send(const wire::MessageT& message) {
    const Frame frame = EncodeControl(message);
    ASSERT_TRUE(socket_->Send("", {&frame, 1}));
  }
  uint64_t Post(wire::RequestT request) {
    wire::MessageT message;
    message.request = std::make_unique<wire::RequestT>(std::move(request));
    message.request->id = ++last_id_;
    Send(message);
    return last_id_;
  }
  absl::StatusOr<wire::ReplyT> ReplyTo(uint64_t id) {
    const auto answer =
        Await([id](const wire::MessageT& each) { return each.reply && each.reply->id == id; });
    if (answer->reply->error) return FromWire(*answer->reply->error);
    return std::move(*answer->reply);
  }
  absl::StatusOr<wire::ReplyT> Ask(wire::RequestT request) {
    return ReplyTo(Post(std::move(request)));
  }
  // Returns once the node has acted on all that was sent, and has sent its pending catalogs.
  void Sync() {
    wire::RequestT request;
    request.catalog = true;
    ASSERT_OK(Ask(std::move(request)));
  }

  std::unique_ptr<wire::MessageT> Await(const std::function<bool(const wire::MessageT&)>& wanted) {
    while (true) {
      socket_->FollowLink();
      while (const std::optional<Socket::Arrival> arrival = socket_->Receive()) {
        heard_.append(arrival->frame.head.bytes().begin(), arrival->frame.head.bytes().end());
        std::unique_ptr<wire::MessageT> message = DecodeControl(arrival->frame);
        if (message != nullptr && message->catalog) ++catalogs_;
        if (message != nullptr && wanted(*message)) return message;
      }
      pollfd readable[] = {{.fd = socket_->fd(), .events = POLLIN},
                           {.fd = socket_->link_fd().value_or(-1), .events = POLLIN}};
      if (poll(readable, 2, static_cast<int>(absl::ToInt64Milliseconds(kPatience))) == 0) {
        std::abort();
      }
    }
  }

  const std::string& heard() const { return heard_; }
  size_t catalogs() const { return catalogs_; }

 private:
  std::shared_ptr<Socket> socket_;
  uint64_t last_id_ = 0;
  std::string heard_;
  size_t catalogs_ = 0;
};

inline std::unique_ptr<wire::StreamT> StreamOf(std::string_view sql, uint32_t id = 1) {
  return ToWire(QueryRequest{.text = {Must(Script::Parse(sql, "query"))}, .queue_bytes = 1 << 20},
                id);
}

inline wire::RequestT Subscribing(std::string_view sql, uint32_t id = 1) {
  wire::RequestT request;
  request.subscribe = std::make_unique<wire::SubscribeT>();
  request.subscribe->streams.push_back(StreamOf(sql, id));
  return request;
}

inline wire::RequestT Explaining(std::string_view sql) {
  wire::RequestT request;
  request.explain = StreamOf(sql);
  return request;
}

inline wire::RequestT Surveying(std::string_view sql) {
  wire::RequestT request;
  request.survey = std::make_unique<wire::SurveyT>();
  request.survey->query = std::move(StreamOf(sql)->query);
  request.survey->compare = true;
  return request;
}

inline wire::RequestT Deploying(std::string_view sql, uint64_t timeout_ms = 0) {
  wire::RequestT request;
  request.deploy = std::make_unique<wire::DeployT>();
  request.deploy->query = std::move(StreamOf(sql)->query);
  request.deploy->timeout_ms = timeout_ms;
  return request;
}

inline wire::RequestT Commanding(wire::RuleVerb verb, std::string name) {
  wire::RequestT request;
  request.rule = std::make_unique<wire::RuleCommandT>();
  request.rule->verb = verb;
  request.rule->name = std::move(name);
  return request;
}

inline wire::RequestT ForStats() {
  wire::RequestT request;
  request.stats = true;
  return request;
}

inline wire::RequestT Awaiting(const std::vector<std::string>& channels) {
  wire::RequestT request;
  request.interest = std::make_unique<wire::InterestT>();
  for (const std::string& channel : channels) {
    auto& awaited = request.interest->awaited.emplace_back(std::make_unique<wire::AwaitedT>());
    awaited->channel = channel;
    awaited->awaits.push_back(ToWire(Await{.urgency = Await::Urgency::kBlocks}, /*sender=*/7));
  }
  return request;
}

}  // namespace dquob

#endif  // DQUOB_TESTS_QUOBLET_BARE_CLIENT_H_
