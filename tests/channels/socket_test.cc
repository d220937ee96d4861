// What a connecting socket does when its link is cut in the middle of a message.
#include "channels/session/socket.h"

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "channels/zmq/zmq_socket.h"
#include "tests/faults/support.h"

namespace dquob {
namespace {

Frame FrameOf(size_t bytes) { return {.head = Buffer::Own(std::vector<uint8_t>(bytes))}; }

bool Sends(Socket& dialer, size_t bytes) {
  dialer.FollowLink();
  return dialer.Send("", std::vector{FrameOf(bytes)});
}

Socket::Arrival NextArrival(Socket& socket) {
  std::optional<Socket::Arrival> arrival;
  Await([&] { return (arrival = socket.Receive()).has_value(); });
  return arrival.value_or(Socket::Arrival());
}

class CutSocket : public testing::Test {
 protected:
  CutSocket() {
    Listen();
    dialer_ = Must(ZmqTransport().Dial(endpoint_, {}));
    AwaitDialer();
  }

  void Listen() {
    Await([&] {
      listener_ = ZmqTransport().Listen({&endpoint_, 1}, {}).value_or(nullptr);
      return listener_ != nullptr;
    });
  }
  void AwaitDialer() {
    std::optional<Socket::Arrival> probe;
    Await([&] {
      dialer_->FollowLink();
      while ((probe = listener_->Receive()) && probe->frame.size() > 0) {
      }
      return probe.has_value();
    });
    route_ = probe.value_or(Socket::Arrival()).peer;
  }

  std::string endpoint_ = FreshEndpoint("ipc");
  std::shared_ptr<Socket> listener_;
  std::shared_ptr<Socket> dialer_;
  std::string route_;
};

TEST_F(CutSocket, GivesTheRestOfAMessageThatItHasBegun) {
  listener_->Cork();
  listener_->Send(route_, std::vector{FrameOf(1), FrameOf(2), FrameOf(3)});
  listener_->Uncork();
  EXPECT_EQ(NextArrival(*dialer_).frame.size(), 1);
  listener_->Close();
  Await([&] { return !Sends(*dialer_, 1); });
  EXPECT_EQ(NextArrival(*dialer_).frame.size(), 2);
  EXPECT_EQ(NextArrival(*dialer_).frame.size(), 3);
  EXPECT_FALSE(dialer_->Receive());
}

TEST_F(CutSocket, GivesOnlyWholeMessagesOfABacklog) {
  // It shows when ZeroMQ has seen the link go and come back, which asking `dialer_` would disturb.
  const std::shared_ptr<Socket> witness = Must(ZmqTransport().Dial(endpoint_, {}));
  Await([&] { return Sends(*witness, 1); });
  for (int i = 0; i < 100; ++i) {
    listener_->Cork();
    listener_->Send(route_, std::vector(7, FrameOf(1)));
    listener_->Uncork();
  }
  NextArrival(*dialer_);
  listener_->Close();
  Await([&] { return !Sends(*witness, 1); });
  Listen();
  Await([&] { return Sends(*witness, 1); });
  size_t frames = 1;
  while (dialer_->Receive()) ++frames;
  EXPECT_EQ(frames % 7, 0);
}

TEST_F(CutSocket, SurvivesACutWhileItReadsOneLongMessage) {
  constexpr size_t kFrames = 100'000;
  listener_->Cork();
  listener_->Send(route_, std::vector(kFrames, FrameOf(1)));
  listener_->Uncork();
  const std::jthread cut([&] { listener_->Close(); });
  size_t frames = 0;
  Await([&] {
    const bool is_down = !Sends(*dialer_, 1);
    while (dialer_->Receive()) ++frames;
    return is_down;
  });
  EXPECT_EQ(frames % kFrames, 0);
}

TEST_F(CutSocket, DeliversWhatFollowsAMessageThatWasBrokenOff) {
  // ZeroMQ shares a frame this large, which shows when the sending has begun.
  const Frame first = FrameOf(4096);
  dialer_->Cork();
  dialer_->Send("", {&first, 1});
  dialer_->Send("", std::vector(200'000, FrameOf(1)));
  {
    const std::jthread cut(
        [&, unsent = first.head.owner().use_count()](const std::stop_token& sent) {
          Await([&] { return first.head.owner().use_count() != unsent || sent.stop_requested(); });
          listener_->Close();
        });
    dialer_->Uncork();
  }
  Listen();
  AwaitDialer();
  EXPECT_TRUE(Sends(*dialer_, 2));
  EXPECT_TRUE(Sends(*dialer_, 3));
  EXPECT_EQ(NextArrival(*listener_).frame.size(), 2);
}

}  // namespace
}  // namespace dquob
