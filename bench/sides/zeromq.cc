// Hand-written ZeroMQ. It verifies nothing, and sends no envelope. libzmq sets TCP_NODELAY itself.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>
#include <zmq.hpp>

#include "bench/harness/batch.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"

namespace dquob::bench {
namespace {

constexpr size_t kQueueBytes = size_t{4} << 20;

// A socket that is connected to the peer's.
class Socket {
 public:
  // ZeroMQ's marks count messages, so they are worked out from `queue_bytes`.
  Socket(zmq::socket_type type, size_t message_bytes, size_t queue_bytes)
      : socket_(context_, type) {
    const int mark = static_cast<int>(std::max<size_t>(queue_bytes / message_bytes, 8));
    socket_.set(zmq::sockopt::sndhwm, mark);
    socket_.set(zmq::sockopt::rcvhwm, mark);
    socket_.set(zmq::sockopt::linger, 0);
  }

  void Bind(const Link& link) {
    socket_.bind(kAnyLoopbackPort);
    link.Send(socket_.get(zmq::sockopt::last_endpoint));
  }
  // The handshake ends during the warm-up.
  void Connect(const Link& link) { socket_.connect(link.Receive()); }

  void Send(zmq::message_t& message) { socket_.send(message, zmq::send_flags::none); }

  // With no function to free them, ZeroMQ neither copies the bytes nor allocates. They must outlive
  // the socket.
  void SendConstant(Bytes bytes) {
    zmq::message_t message(const_cast<uint8_t*>(bytes.data()), bytes.size(), nullptr);
    Send(message);
  }

  // Valid until the next call.
  zmq::message_t& Receive() {
    if (!socket_.recv(received_)) Fail("ZeroMQ gave no message");
    return received_;
  }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
  zmq::message_t received_;
};

Numbers ZeroMqStream(const Settings& settings) {
  const size_t bytes = settings["bytes"];
  const int pass = static_cast<int>(settings["pass"]);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Socket socket(zmq::socket_type::pull, bytes, settings["queue_bytes"]);
    socket.Connect(link);
    for (Consumer consumer(link); !consumer.done();) {
      consumer.Take(BlockOf(socket.Receive().data()));
    }
  });

  const Pool pool = Pool::ForStream(bytes, pass);
  Socket socket(zmq::socket_type::push, bytes, settings["queue_bytes"]);
  socket.Bind(peer.link());
  const auto send = [&](const Buffer& event) {
    if (Passes(BlockOf(event), pass)) socket.SendConstant(event.bytes());
  };
  return Produce(settings, pool, pass, peer.link(), send, [] {});
}

// Fills batches, and lends them to ZeroMQ without a copy. It must outlive the socket.
class Batcher {
 public:
  void Add(Bytes event, Socket& socket) {
    if (used_ + FrameBytes(event) > kBatchBytes) Flush(socket);
    used_ += WriteFrame(event, batch_ + used_);
  }

  void Flush(Socket& socket) {
    zmq::message_t message(batch_, used_, GiveBack, this);
    socket.Send(message);
    batch_ = Take();
    used_ = 0;
  }

 private:
  // The batch that came back last, as it is the likeliest to be in the cache.
  uint8_t* Take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return all_.emplace_back(std::make_unique<uint8_t[]>(kBatchBytes)).get();
    uint8_t* batch = free_.back();
    free_.pop_back();
    return batch;
  }

  static void GiveBack(void* batch, void* batcher) {
    auto& self = *static_cast<Batcher*>(batcher);
    const std::lock_guard lock(self.mutex_);
    self.free_.push_back(static_cast<uint8_t*>(batch));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<uint8_t[]>> all_;
  std::vector<uint8_t*> free_;
  uint8_t* batch_ = Take();
  size_t used_ = 0;
};

Numbers BatchedStream(const Settings& settings) {
  const int pass = static_cast<int>(settings["pass"]);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Socket socket(zmq::socket_type::pull, kBatchBytes, settings["queue_bytes"]);
    socket.Connect(link);
    for (Consumer consumer(link); !consumer.done();) {
      const zmq::message_t& batch = socket.Receive();
      ReadFrames({batch.data<uint8_t>(), batch.size()}, consumer);
    }
  });

  const Pool pool = Pool::ForStream(settings["bytes"], pass);
  if (FrameBytes(pool.last.bytes()) > kBatchBytes) Fail("an event must fit in a batch of 64 KB");
  Batcher batcher;
  Socket socket(zmq::socket_type::push, kBatchBytes, settings["queue_bytes"]);
  socket.Bind(peer.link());
  const auto send = [&](const Buffer& event) {
    if (Passes(BlockOf(event), pass)) batcher.Add(event.bytes(), socket);
  };
  return Produce(settings, pool, pass, peer.link(), send, [&] { batcher.Flush(socket); });
}

Numbers ZeroMqRoundTrip(const Settings& settings) {
  const size_t bytes = settings["bytes"];
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Socket socket(zmq::socket_type::dealer, bytes, kQueueBytes);
    socket.Connect(link);
    for (bool last = false; !last;) {
      zmq::message_t& message = socket.Receive();
      last = IsLast(BlockOf(message.data()));
      socket.Send(message);
    }
    link.Receive();
  });

  const Pool pool = Pool::ForStream(bytes);
  Socket socket(zmq::socket_type::dealer, bytes, kQueueBytes);
  socket.Bind(peer.link());
  Numbers figures = Ping(settings, pool, [&](const Buffer& event) {
    socket.SendConstant(event.bytes());
    return Digest(BlockOf(socket.Receive().data()));
  });
  peer.link().Send("done");
  return figures;
}

const Registration kZeroMqStream(
    {"zeromq",
     "PUSH to PULL, one event a message, filtered at the source",
     {{"bytes", kSmallBytes}, {"pass", 100}, {"queue_bytes", kQueueBytes}},
     ZeroMqStream});
const Registration kBatched({"zeromq_batched",
                             "PUSH to PULL in batches of 64 KB, filtered at the source",
                             {{"bytes", kSmallBytes}, {"pass", 100}, {"queue_bytes", kQueueBytes}},
                             BatchedStream});
const Registration kZeroMqRoundTrip({"zeromq_round_trip",
                                     "An event there and back between two DEALERs",
                                     {{"bytes", kSmallBytes}},
                                     ZeroMqRoundTrip});

}  // namespace
}  // namespace dquob::bench
