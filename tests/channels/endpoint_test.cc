#include "channels/zmq/endpoint.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/status.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

// These only check the text: nothing is bound or dialled.
TEST(Endpoint, ListeningBeyondLoopbackMustBeAskedFor) {
  for (const char* open : {"tcp://*:1", "tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://eth0:1"}) {
    EXPECT_TRUE(FailsWith(EndpointToBind(open, false), kInvalid, "NodeOptions::insecure")) << open;
    EXPECT_OK(EndpointToBind(open, true));
  }
  for (const char* local : {"tcp://127.0.0.2:*", "tcp://[::1]:1", "inproc://a"}) {
    EXPECT_EQ(Must(EndpointToBind(local, false)), local);
  }
  EXPECT_EQ(Must(EndpointToBind("tcp://localhost:1", false)), "tcp://127.0.0.1:1");
}

TEST(Endpoint, AMistakeIsExplained) {
  EXPECT_TRUE(FailsWith(EndpointToDial("127.0.0.1:7400"), kInvalid, "tcp://HOST:PORT"));
  EXPECT_TRUE(FailsWith(EndpointToDial("tcp://127.0.0.1"), kInvalid, "port"));
  EXPECT_TRUE(FailsWith(EndpointToDial("tcp://127.0.0.1:70000"), kInvalid, "port"));
  EXPECT_TRUE(FailsWith(EndpointToDial("tcp://127.0.0.1:*"), kInvalid, "listens on"));
  EXPECT_TRUE(FailsWith(EndpointToDial("ipc://" + std::string(200, 'a')), kInvalid, "too long"));
  EXPECT_TRUE(FailsWith(EndpointToDial("tcp://a b:1"), kInvalid, "not a host"));
}

TEST(Endpoint, OnlyAHostThatIsNotDigitsIsLookedUp) {
  for (const char* digits : {"127.0.0.1", "localhost", "[::1]", "[fe80::1%lo]"}) {
    EXPECT_EQ(Must(EndpointToDial(Cat("tcp://", digits, ":1"))).host_name, "") << digits;
  }
  for (const char* name : {"a.invalid", "[a.invalid]"}) {
    EXPECT_EQ(Must(EndpointToDial(Cat("tcp://", name, ":1"))).host_name, "a.invalid");
  }
}

TEST(Endpoint, AFileIsNotReplacedByASocket) {
  const std::string path = testing::TempDir() + "dquob-endpoint-test";
  std::ofstream(path) << "precious";
  EXPECT_TRUE(FailsWith(EndpointToBind("ipc://" + path, false), kInvalid, "not a socket"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace dquob
