// What a node does to the process that it runs in, and when that runs out of descriptors.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <list>
#include <string>
#include <vector>

#include "base/doorbell.h"
#include "base/status.h"
#include "tests/faults/support.h"

namespace dquob {
namespace {

// Leaves the process only its highest `spare` descriptors, for as long as it lives.
class Shortage {
 public:
  explicit Shortage(size_t spare) {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit lower{std::min<rlim_t>(before_.rlim_cur, 256), before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lower);
    while (held_.emplace_back().ok()) {
    }
    held_.resize(held_.size() - 1 - spare);
  }
  ~Shortage() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
  std::list<EventDoorbell> held_;
};

// Whether it could listen and dial with that many descriptors.
bool WorksWith(size_t spare, NodeOptions options) {
  const Shortage shortage(spare);
  absl::StatusOr<Node> node = Node::Create(options);
  if (!node.ok()) {
    EXPECT_THAT(std::string(node.status().message()), testing::HasSubstr("many open files"));
  }
  return node.ok();
}

TEST(Descriptors, ANodeThatCannotHaveEnoughIsAnError) {
  const KeyPair key = Must(KeyPair::Generate());
  const Security keys{.key = key, .allow = {{Role::kAdmin, key.public_key()}}};
  for (const NodeOptions& options : std::vector<NodeOptions>{
           {.listen = {FreshEndpoint("tcp"), FreshEndpoint("tcp")}},
           {.listen = {FreshEndpoint("tcp")}, .security = keys},
           {.upstreams = {FreshEndpoint("ipc"), FreshEndpoint("ipc"), FreshEndpoint("ipc")}}}) {
    EXPECT_FALSE(WorksWith(0, options));
    for (size_t spare = 1; spare < 30; ++spare) WorksWith(spare, options);
    EXPECT_TRUE(WorksWith(30, options));
  }
}

// Connects `fd` to the node, and says whether the node then closes the connection.
bool IsTurnedAway(int fd, const Node& node) {
  const std::string& endpoint = EndpointOf(node);
  const auto port = static_cast<uint16_t>(std::stoi(endpoint.substr(endpoint.rfind(':') + 1)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  pollfd closed{.fd = fd, .events = POLLRDHUP};
  return poll(&closed, 1, static_cast<int>(absl::ToInt64Milliseconds(kPatience))) == 1;
}

// ZeroMQ spins for as long as a connection waits that it cannot accept.
TEST(Descriptors, AHubWithFewOrNoneTurnsConnectionsAwayAndServesTheRest) {
  for (const size_t spare : {0, 5}) {
    std::atomic<bool> has_warned = false;
    NodeOptions options{.listen = {FreshEndpoint("tcp")}};
    options.on_warning = [&](std::string_view text) {
      if (text.find("ulimit -n") != std::string_view::npos) has_warned = true;
    };
    const Node hub = Listening(options);
    Node early = Must(Node::Create({.upstreams = {EndpointOf(hub)}}));
    ASSERT_OK(early.Stats({EndpointOf(hub)}));
    const std::array<int, 2> fds = {socket(AF_INET, SOCK_STREAM, 0),
                                    socket(AF_INET, SOCK_STREAM, 0)};
    {
      const Shortage shortage(spare);
      for (const int fd : fds) EXPECT_TRUE(IsTurnedAway(fd, hub));
      Await([&] { return has_warned.load(); });
      EXPECT_OK(early.Stats({EndpointOf(hub)}));
    }
    for (const int fd : fds) close(fd);
    EXPECT_OK(Must(Node::Create()).Stats({EndpointOf(hub)}));
  }
}

// Its blocks are never freed, since that would move glibc's threshold too.
bool MapsLargeBlocks() {
#ifdef __GLIBC__
  static std::vector<std::string>& blocks = *new std::vector<std::string>;
  const size_t before = mallinfo2().hblks;
  blocks.emplace_back().reserve(size_t{24} << 20);
  return mallinfo2().hblks > before;
#else
  return false;
#endif
}

std::string ProcessSettings() {
  std::string text = Cat(MapsLargeBlocks(), std::setlocale(LC_ALL, nullptr));
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    text += Cat(" ", reinterpret_cast<uintptr_t>(action.sa_handler), sigismember(&blocked, signal));
  }
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  for (char** variable = environ; *variable != nullptr; ++variable) text += *variable;
  return Cat(text, files.rlim_cur);
}

bool NodesLeaveTheProcessAsItWas() {
  const std::string before = ProcessSettings();
  const Node node = Listening({.listen = {FreshEndpoint("tcp")}});
  return Must(Node::Create()).Stats({EndpointOf(node)}).ok() && ProcessSettings() == before;
}

TEST(HostProcess, ANodeChangesNoneOfItsSettings) {
  // In a new process, which no other test has touched.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(NodesLeaveTheProcessAsItWas() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace dquob
