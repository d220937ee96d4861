// Reaching a node by a name, past strangers, and on sockets that are not ours. No name goes to DNS.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <set>
#include <string>
#include <zmq.hpp>

#include "base/sync.h"
#include "channels/zmq/system_env.h"
#include "channels/zmq/zmq_socket.h"
#include "quoblet/api/create_node.h"
#include "tests/faults/support.h"

namespace dquob {
namespace {

using absl::StatusCode;

// What a node's resolver says of every name. At first, that it is unknown.
class Names {
 public:
  void Set(const HostAddresses& addresses) {
    MutexLock lock(state_->mutex);
    state_->answer = addresses;
  }
  Node NewNode() const {
    const auto resolve = [state = state_](const std::string& /*host*/) {
      MutexLock lock(state->mutex);
      return state->answer;
    };
    return Must(CreateNode({.lease = absl::Hours(1)}, {}, NewSystemEnv(resolve)));
  }

 private:
  struct State {
    Mutex mutex;
    absl::StatusOr<HostAddresses> answer = absl::UnavailableError("no such name");
  };

  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

std::string PortOf(const std::string& endpoint) { return endpoint.substr(endpoint.rfind(':')); }
std::string ByName(const Node& node) { return "tcp://node.invalid" + PortOf(EndpointOf(node)); }

absl::Status Ask(Node& client, const std::string& endpoint, absl::Duration timeout = kPatience) {
  return client.Stats({.endpoint = endpoint, .timeout = timeout}).status();
}

void AwaitFailure(Node& client, const std::string& endpoint, const std::string& words) {
  Await([&] {
    return FailsWith(Ask(client, endpoint, absl::Milliseconds(20)), StatusCode::kUnavailable,
                     words);
  });
}

TEST(Dialling, ALookupThatHangsHoldsUpNothingElse) {
  std::promise<void> release;
  const auto began = std::make_shared<std::atomic<bool>>();
  const auto hang = [began, released = release.get_future().share()](const std::string& /*host*/) {
    *began = true;
    released.wait();
    return HostAddresses();
  };
  const Node node = Listening({.listen = {FreshEndpoint("tcp")}});
  Node client = Must(CreateNode({}, {}, NewSystemEnv(hang)));
  AwaitFailure(client, ByName(node), "the lookup of the host 'node.invalid' has not finished");
  Await([&] { return began->load(); });
  EXPECT_OK(Ask(client, EndpointOf(node)));
  EXPECT_OK(client.Shutdown());
}

TEST(Dialling, AnUnknownHostIsNamedAndIsReachedOnceItIsKnown) {
  const Node node = Listening({.listen = {FreshEndpoint("tcp")}});
  Names names;
  Node client = names.NewNode();
  AwaitFailure(client, ByName(node), "cannot find the host 'node.invalid': no such name");
  names.Set({"127.0.0.1"});
  EXPECT_OK(Ask(client, ByName(node)));
}

TEST(Dialling, AHostIsReachedAtItsIpv6Address) {
  const absl::StatusOr<Node> node = Node::Create({.listen = {"tcp://[::1]:*"}});
  if (!node.ok()) GTEST_SKIP() << node.status();
  for (const HostAddresses& addresses : {HostAddresses{"[::1]"}, {"127.0.0.9", "[::1]"}}) {
    Names names;
    names.Set(addresses);
    Node client = names.NewNode();
    EXPECT_OK(Ask(client, ByName(*node)));
  }
}

TEST(Dialling, AHostThatHasMovedIsLookedUpAgain) {
  Node before = Listening({.listen = {FreshEndpoint("tcp")}});
  const Node after =
      Listening({.name = "after", .listen = {"tcp://127.0.0.2" + PortOf(EndpointOf(before))}});
  Names names;
  names.Set({"127.0.0.1"});
  Node client = names.NewNode();
  ASSERT_OK(Ask(client, ByName(before)));
  ASSERT_OK(before.Shutdown());
  names.Set({"127.0.0.2"});
  Await([&] { return Ask(client, ByName(after)).ok(); });
}

TEST(Dialling, TheSystemsResolverSpellsAddressesAsEndpointsDo) {
  // Digits need no name server.
  EXPECT_EQ(Must(ResolveHost("::1")), HostAddresses{"[::1]"});
  EXPECT_EQ(Must(ResolveHost("127.0.0.1")), HostAddresses{"127.0.0.1"});
}

TEST(Dialling, ASocketOfAnotherTypeIsNamedAndIsNotTheLastThatIsTried) {
  for (const char* scheme : {"tcp", "ipc"}) {
    zmq::context_t context;
    zmq::socket_t stranger(context, zmq::socket_type::pub);
    stranger.bind(FreshEndpoint(scheme));
    const std::string endpoint = stranger.get(zmq::sockopt::last_endpoint);
    const std::shared_ptr<Socket> bare = Must(ZmqTransport().Dial(endpoint, {}));
    Await([&] {
      bare->FollowLink();
      return FailsWith(bare->Obstacle(), StatusCode::kUnavailable, "not a dquob node");
    });
    Node client = Must(Node::Create({.upstreams = {endpoint}}));
    AwaitFailure(client, endpoint, "not a dquob node");
    stranger.close();
    const Node node = ListeningAgain({.listen = {endpoint}});
    EXPECT_OK(Ask(client, endpoint));
  }
}

// A relay does not wait for an upstream that is absent, so a failed handshake must not count as
// that.
TEST(Dialling, AListenerThatTurnsUsAwayIsNotAbsent) {
  zmq::context_t context;
  zmq::socket_t listener(context, zmq::socket_type::stream);
  listener.bind(FreshEndpoint("tcp"));
  const std::shared_ptr<Socket> bare =
      Must(ZmqTransport().Dial(listener.get(zmq::sockopt::last_endpoint), {}));
  for (std::set<std::string> tries; tries.size() < 3;) {
    zmq::message_t peer;
    zmq::message_t bytes;
    Await([&] {
      bare->FollowLink();
      EXPECT_EQ(bare->failed_dials(), 0);
      return listener.recv(peer, zmq::recv_flags::dontwait).has_value();
    });
    ASSERT_TRUE(listener.recv(bytes));
    if (!tries.insert(peer.to_string()).second) continue;
    listener.send(peer, zmq::send_flags::sndmore);
    listener.send(zmq::message_t(), zmq::send_flags::none);  // Hangs up.
  }
  listener.close();
  Await([&] {
    bare->FollowLink();
    return bare->failed_dials() > 0;
  });
}

// A folder that anyone may change, with the path of a socket in it.
class SocketFile : public testing::Test {
 protected:
  SocketFile() {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
    EXPECT_EQ(chmod(folder_.c_str(), 0777), 0);
  }
  ~SocketFile() override {
    EXPECT_EQ(seteuid(user_), 0);
    std::filesystem::remove_all(folder_);
  }

  std::string path() const { return folder_ + "/node"; }
  std::string endpoint() const { return "ipc://" + path(); }

  int BindBareSocket(int type) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    path().copy(address.sun_path, sizeof(address.sun_path) - 1);
    const int fd = socket(AF_UNIX, type, 0);
    EXPECT_EQ(bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
    return fd;
  }

  // As if the socket were another user's. No mode keeps root out.
  void LoseAccess() const {
    constexpr uid_t kNobody = 65534;
    ASSERT_EQ(chmod(path().c_str(), 0), 0);
    ASSERT_TRUE(user_ != 0 || seteuid(kNobody) == 0);
  }
  void RegainAccess() const {
    ASSERT_EQ(seteuid(user_), 0);
    ASSERT_EQ(chmod(path().c_str(), 0700), 0);
  }

  const uid_t user_ = geteuid();
  std::string folder_ = testing::TempDir() + "dquob-XXXXXX";
};

TEST_F(SocketFile, AnotherUsersIsNeitherReplacedNorSaidToBeSilent) {
  const Node node = Listening({.listen = {endpoint()}});
  LoseAccess();
  EXPECT_TRUE(FailsWith(Node::Create({.listen = {endpoint()}}), StatusCode::kUnavailable,
                        "may be in use (Permission denied)"));
  Node client = Must(Node::Create());
  AwaitFailure(client, endpoint(), "permission denied");
  RegainAccess();
  EXPECT_OK(Ask(client, endpoint()));
}

TEST_F(SocketFile, OneOfAnotherTypeIsReplacedOnlyOnceItIsStale) {
  const int datagrams = BindBareSocket(SOCK_DGRAM);
  EXPECT_TRUE(
      FailsWith(Node::Create({.listen = {endpoint()}}), StatusCode::kUnavailable, "it is in use"));
  close(datagrams);
  EXPECT_OK(Node::Create({.listen = {endpoint()}}).status());
}

}  // namespace
}  // namespace dquob
