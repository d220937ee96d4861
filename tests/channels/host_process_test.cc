// What a node does to the process that it runs in, and when that runs out of descriptors.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <list>
#include <string>
#include <tuple>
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

// Whether a node opens with that many descriptors.
bool WorksWith(size_t spare, const NodeOptions& options) {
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

// A bare connection to a node, which takes its descriptor before it dials.
class Caller {
 public:
  explicit Caller(const std::string& endpoint)
      : endpoint_(endpoint), fd_(socket(is_tcp() ? AF_INET : AF_UNIX, SOCK_STREAM, 0)) {}
  ~Caller() { close(fd_); }

  bool Dial() const {
    if (is_tcp()) {
      const int port = std::stoi(endpoint_.substr(endpoint_.rfind(':') + 1));
      const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
      return connect(fd_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
    }
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string name = endpoint_.substr(endpoint_.find('@') + 1);
    const size_t size = offsetof(sockaddr_un, sun_path) + 1 + name.copy(address.sun_path + 1, 100);
    return connect(fd_, reinterpret_cast<const sockaddr*>(&address), size) == 0;
  }

  // ZeroMQ greets a connection as soon as it has accepted it.
  bool IsGreeted() const {
    char first = 0;
    return recv(fd_, &first, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
  }

 private:
  bool is_tcp() const { return endpoint_.starts_with("tcp"); }

  const std::string endpoint_;
  const int fd_;
};

class ShortHub : public testing::TestWithParam<std::tuple<std::string, int>> {};

// A listener that is not let near a waiting connection can neither spin nor abort.
TEST_P(ShortHub, KeepsABurstOfConnectionsWaitingAndServesTheRest) {
  const auto& [scheme, spare] = GetParam();
  std::atomic<bool> has_warned = false;
  NodeOptions options{.listen = {FreshEndpoint(scheme)}};
  options.on_warning = [&](std::string_view text) {
    if (text.find("ulimit -n") != std::string_view::npos) has_warned = true;
  };
  const Node hub = Listening(options);
  Node early = Must(Node::Create({.upstreams = {EndpointOf(hub)}}));
  ASSERT_OK(early.Stats({EndpointOf(hub)}));
  std::list<Caller> callers;
  while (callers.size() < 80) callers.emplace_back(EndpointOf(hub));
  {
    const Shortage shortage(spare);
    EXPECT_TRUE(std::ranges::all_of(callers, &Caller::Dial));
    Await([&] { return has_warned.load(); });
    EXPECT_OK(early.Stats({EndpointOf(hub)}));
    EXPECT_LE(std::ranges::count_if(callers, &Caller::IsGreeted), spare / 2);
  }
  Await([&] { return std::ranges::all_of(callers, &Caller::IsGreeted); });
}

INSTANTIATE_TEST_SUITE_P(Descriptors, ShortHub,
                         testing::Combine(testing::Values("tcp", "ipc"), testing::Values(0, 40)));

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
  srandom(42);
  // libzmq takes a few draws, but nobody may seed the generator again.
  std::vector<int64_t> draws(100);
  std::ranges::generate(draws, random);
  srandom(42);
  Node node = Listening({.listen = {FreshEndpoint("tcp")}});
  // The node is no NATS server, but the try starts libnats.
  const bool is_stored =
      node.Channels({"nats" + EndpointOf(node).substr(3), absl::ZeroDuration()}).ok();
  return Must(Node::Create()).Stats({EndpointOf(node)}).ok() && !is_stored &&
         ProcessSettings() == before && std::ranges::count(draws, random()) > 0;
}

TEST(HostProcess, ANodeChangesNoneOfItsSettings) {
  // In a new process, which no other test has touched.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(NodesLeaveTheProcessAsItWas() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace dquob
