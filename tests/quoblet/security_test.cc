// Keys and roles, between real nodes on loopback.
#include "dquob/security.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <string>
#include <zmq.hpp>

#include "channels/wire/control.h"
#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kEverything = "SELECT * FROM s";

class Keys : public testing::Test {
 protected:
  NodeOptions HubOptions(std::string_view scheme = "tcp") const {
    return {.listen = {FreshEndpoint(scheme)},
            .accept_rules = true,
            .accept_channels = true,
            .security = {.key = hub_key_,
                         .allow = {{Role::kSubscribe, reader_.public_key()},
                                   {Role::kPublish, writer_.public_key()},
                                   {Role::kAdmin, admin_.public_key()}}},
            .workers = 1};
  }
  static Node Client(const KeyPair& own, const KeyPair& server) {
    return Must(Node::Create(
        {.security = {.key = own, .server_keys = {{"", server.public_key()}}}, .workers = 1}));
  }
  Node Client(const KeyPair& own) const { return Client(own, hub_key_); }

  // With no end to its patience, so that only a refusal can make it fail.
  static absl::StatusOr<Subscription> Subscribe(Node& node, const Node& at, std::string_view sql) {
    return node.Subscribe(sql, {.from = {EndpointOf(at)}, .timeout = absl::InfiniteDuration()});
  }

  const KeyPair hub_key_ = Must(KeyPair::Generate());
  const KeyPair reader_ = Must(KeyPair::Generate());
  const KeyPair writer_ = Must(KeyPair::Generate());
  const KeyPair admin_ = Must(KeyPair::Generate());
  const KeyPair stranger_ = Must(KeyPair::Generate());
};

TEST_F(Keys, AnAllowedKeyGetsEventsOfEverySize) {
  for (const char* scheme : {"tcp", "ipc"}) {
    Node hub = Listening(HubOptions(scheme));
    Publisher publisher = Samples(hub);
    Node reader = Client(reader_);
    Subscription all = Must(Subscribe(reader, hub, kEverything));
    PublishRange(publisher, 0, 50);
    PublishRange(publisher, 50, 53, 1 << 20);
    ASSERT_OK(publisher.Close());
    EXPECT_EQ(ReadToEnd(all), NumbersThenEnd(0, 53));
  }
}

TEST_F(Keys, EachMistakeIsRefusedByName) {
  std::promise<std::string> warning;
  NodeOptions options = HubOptions();
  options.on_warning = [&](std::string_view text) { warning.set_value(std::string(text)); };
  Node hub = Listening(options);
  const Node open = Listening({.listen = {FreshEndpoint("tcp")}, .workers = 1});
  const auto refusal = [](Node node, const Node& at) {
    return Subscribe(node, at, kEverything).status();
  };
  constexpr StatusCode kRefused = StatusCode::kUnauthenticated;
  EXPECT_TRUE(FailsWith(refusal(Client(stranger_), hub), kRefused, "refused our key"));
  EXPECT_THAT(warning.get_future().get(), HasSubstr(stranger_.public_key().ToText()));
  EXPECT_TRUE(FailsWith(refusal(Client(reader_, stranger_), hub), kRefused, "is not its key"));
  EXPECT_TRUE(FailsWith(refusal(Must(Node::Create()), hub), kRefused, "it needs keys"));
  EXPECT_TRUE(FailsWith(refusal(Client(reader_), open), kRefused, "listens without keys"));
}

TEST_F(Keys, ARoleAllowsJustItsOwnRequests) {
  Node hub = Listening(HubOptions());
  const Publisher publisher = Samples(hub);
  ASSERT_OK(hub.Deploy("CREATE VIEW shared AS SELECT * FROM s"));
  const Target target{EndpointOf(hub), kPatience};
  // The requests that succeed, of those that are not refused for the role.
  const auto allowed = [&](const KeyPair& key) {
    Node node = Client(key);
    std::vector<std::string> names;
    const auto note = [&](const char* name, const absl::Status& status) {
      if (status.ok()) return names.push_back(name);
      EXPECT_TRUE(FailsWith(status, StatusCode::kPermissionDenied, "the role")) << name;
    };
    note("list", node.Channels(target).status());
    note("subscribe", Subscribe(node, hub, kEverything).status());
    note("stats", node.Stats(target).status());
    note("push", node.Advertise("p", SampleSchema(), {.to = target.endpoint}).status());
    note("deploy", node.Deploy("CREATE VIEW v AS SELECT * FROM s", {target}).status());
    absl::StatusOr<Rule> rule = node.FindRule("shared", target);
    note("find", rule.status());
    if (!rule.ok()) return names;
    note("explain", rule->Explain().status());
    note("disable", rule->Disable());
    note("enable", rule->Enable());
    note("replace", rule->Replace(kEverything));
    note("remove", rule->Remove());
    return names;
  };
  EXPECT_THAT(allowed(reader_), ElementsAre("list", "subscribe", "stats", "find", "explain"));
  EXPECT_THAT(allowed(writer_), ElementsAre("list", "push"));
  EXPECT_THAT(allowed(admin_), testing::SizeIs(11));
}

TEST_F(Keys, ASubscriptionDoesNotReachSharedRulesOrWindows) {
  Node hub = Listening(HubOptions());
  Publisher publisher = Samples(hub);
  ASSERT_OK(hub.Deploy("CREATE VIEW shared AS SELECT * FROM s"));
  Subscription shared = Must(hub.Subscribe("SELECT * FROM shared"));
  Node reader = Client(reader_);
  for (const char* action : {"DISABLE RULE shared", "DISABLE RULE sys.adapt", "FUNC resize_window",
                             "FUNC RESIZE_WINDOW"}) {
    const std::string sql =
        Cat("CREATE RULE r IF SELECT n AS window_id, n AS size FROM s THEN ", action);
    EXPECT_TRUE(
        FailsWith(Subscribe(reader, hub, sql), StatusCode::kInvalidArgument, "subscription"));
  }
  Subscription own = Must(Subscribe(reader, hub,
                                    "CREATE OR REPLACE VIEW shared AS SELECT * FROM s WHERE n < 0;"
                                    "CREATE RULE r IF SELECT * FROM s THEN DISABLE RULE shared"));
  PublishRange(publisher, 0, 5);
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(ReadToEnd(own), NumbersThenEnd(0, 5));
  EXPECT_EQ(ReadToEnd(shared), NumbersThenEnd(0, 5));
}

TEST_F(Keys, ARelayHasOneKeyForBothSides) {
  Node hub = Listening(HubOptions());
  Publisher publisher = Samples(hub);
  const Node relay =
      Listening({.listen = {FreshEndpoint("tcp")},
                 .upstreams = {EndpointOf(hub)},
                 .security = {.key = reader_,
                              .allow = {{Role::kSubscribe, stranger_.public_key()}},
                              .server_keys = {{EndpointOf(hub), hub_key_.public_key()}}}});
  Node far = Client(stranger_, reader_);
  Subscription odd = Must(Subscribe(far, relay, "SELECT * FROM s WHERE n % 2 = 1"));
  PublishRange(publisher, 0, 4);
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(odd), ElementsAre("1", "3", "end"));
}

TEST_F(Keys, ASessionBelongsToTheKeyThatOpenedIt) {
  const Node hub = Listening(HubOptions());
  zmq::context_t context;
  // The first Welcome or goodbye on a new connection, which always has the same routing id.
  const auto greeting = [&](const KeyPair& key) {
    zmq::socket_t socket(context, zmq::socket_type::dealer);
    socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(hub_key_.public_key().bytes));
    socket.set(zmq::sockopt::curve_publickey, zmq::buffer(key.public_key().bytes));
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(key.secret()));
    socket.set(zmq::sockopt::routing_id, "the same");
    socket.set(zmq::sockopt::probe_router, true);
    socket.set(zmq::sockopt::linger, 0);
    socket.connect(EndpointOf(hub));
    while (true) {
      zmq::message_t part;
      (void)socket.recv(part);
      auto message = DecodeControl({.head = Chunk::CopyOf({part.data<uint8_t>(), part.size()})});
      if (message != nullptr && (message->welcome || message->bye)) return message;
    }
  };
  const uint64_t session = greeting(admin_)->welcome->session;
  EXPECT_EQ(greeting(admin_)->welcome->session, session);
  const auto answer = greeting(reader_);
  ASSERT_NE(answer->bye, nullptr);
  EXPECT_THAT(answer->bye->message, HasSubstr("another key"));
}

TEST_F(Keys, NoSettingIsIgnored) {
  const auto refuses = [](const NodeOptions& options, std::string_view words) {
    return FailsWith(Node::Create(options), StatusCode::kInvalidArgument, words);
  };
  const std::vector<std::string> tcp = {FreshEndpoint("tcp")};
  const std::vector<std::string> inproc = {FreshEndpoint("inproc")};
  const Security guards = HubOptions().security;
  const Security proves = {.key = reader_, .server_keys = {{"", hub_key_.public_key()}}};
  EXPECT_TRUE(refuses(HubOptions("inproc"), "keys cannot protect"));
  EXPECT_TRUE(refuses({.upstreams = inproc, .security = proves}, "keys cannot protect"));
  EXPECT_TRUE(refuses({.security = guards}, "does not listen"));
  EXPECT_TRUE(refuses({.listen = tcp, .insecure = true, .security = guards}, "contradict"));
  EXPECT_TRUE(refuses({.listen = tcp, .security = {.allow = guards.allow}}, "Security::key"));
  EXPECT_TRUE(refuses({.listen = tcp, .security = {.key = hub_key_}}, "Security::allow"));
  EXPECT_TRUE(refuses({.listen = tcp, .security = proves}, "NodeOptions::insecure"));
  EXPECT_TRUE(refuses({.security = {.key = reader_}}, "Security::server_keys"));
  EXPECT_TRUE(refuses({.upstreams = {FreshEndpoint("ipc")},
                       .security = {.key = reader_, .server_keys = {{"other", {}}}}},
                      "no server key"));
}

// The pair is the one that ZeroMQ's manual gives for tests.
TEST(KeyFiles, TheFirstFormatStillOpens) {
  const KeyPair pair =
      Must(KeyPair::FromText("dquob-secret-key JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6\n"));
  EXPECT_EQ(
      pair.public_key(),
      Must(PublicKey::FromText("dquob-public-key rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7\n")));
}

TEST_F(Keys, DamagedTextIsRefused) {
  const std::string text = reader_.public_key().ToText();
  EXPECT_EQ(Must(PublicKey::FromText(text + "\r\n")), reader_.public_key());
  EXPECT_TRUE(FailsWith(KeyPair::FromText(text), StatusCode::kInvalidArgument, "is a public key"));
  const std::string start = text.substr(0, text.size() - 5);
  for (const char* end : {"", "0000", "000000", "0000~", "0000\xff", "#####"}) {
    EXPECT_TRUE(
        FailsWith(PublicKey::FromText(start + end), StatusCode::kInvalidArgument, "damaged"));
  }
}

}  // namespace
}  // namespace dquob
