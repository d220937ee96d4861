#include "channels/zmq/frame_socket.h"

#include <cerrno>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "base/sync.h"

#if defined(__SANITIZE_THREAD__)
#define DQUOB_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define DQUOB_THREAD_SANITIZER
#endif
#endif

#ifdef DQUOB_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace dquob {
namespace {

// Below this, copying a piece is cheaper than sharing it.
constexpr size_t kSharedPieceBytes = 1024;
// Smaller pieces lie, mostly misaligned, within a larger buffer of ZeroMQ's that they would pin.
constexpr size_t kOwnBufferBytes = size_t{8} << 10;

// ZeroMQ orders these hand-overs between threads with atomics that ThreadSanitizer cannot see.
#ifdef DQUOB_THREAD_SANITIZER
char handovers;
void HandOver() { __tsan_release(&handovers); }
void TakeOver() { __tsan_acquire(&handovers); }
#else
void HandOver() {}
void TakeOver() {}
#endif

zmq::message_t ToPiece(const Buffer& buffer) {
  const Bytes bytes = buffer.bytes();
  if (bytes.size() < kSharedPieceBytes) return {bytes.data(), bytes.size()};
  const auto release = [](void* /*data*/, void* hint) {
    TakeOver();
    delete static_cast<Buffer*>(hint);
  };
  return {const_cast<uint8_t*>(bytes.data()), bytes.size(), release, new Buffer(buffer)};
}

Buffer FromPiece(zmq::message_t& piece) {
  const Bytes bytes(piece.data<uint8_t>(), piece.size());
  if (bytes.size() <= kOwnBufferBytes || reinterpret_cast<uintptr_t>(bytes.data()) % 8 != 0) {
    return Chunk::CopyOf(bytes);
  }
  struct Held {
    explicit Held(zmq::message_t& piece) : message(std::move(piece)) {}
    ~Held() { HandOver(); }
    zmq::message_t message;
  };
  return {std::make_shared<Held>(piece), bytes};
}

class FrameSocket final : public Socket {
 public:
  explicit FrameSocket(OpenedSocket opened)
      : routes_(opened.socket.get(zmq::sockopt::type) == ZMQ_ROUTER),
        fd_(opened.socket.get(zmq::sockopt::fd)),
        may_be_stranded_(std::move(opened.may_be_stranded)),
        context_(std::move(opened.context)),
        gatekeeper_(std::move(opened.gatekeeper)),
        socket_(std::move(opened.socket)),
        doorman_(std::move(opened.doorman)),
        connector_(std::move(opened.connector)) {}

  bool MayBeStranded() const override { return may_be_stranded_ && may_be_stranded_(); }

  std::optional<int> link_fd() override {
    MutexLock lock(mutex_);
    return connector_ ? std::optional(connector_->fd()) : std::nullopt;
  }

  Instant LinkDue() override {
    MutexLock lock(mutex_);
    return connector_ ? connector_->due() : kNever;
  }

  void FollowLink() override {
    MutexLock lock(mutex_);
    if (!connector_) return;
    if (connector_->Follow([this]() ABSL_NO_THREAD_SAFETY_ANALYSIS { ReceiveAll(); })) {
      SendPiece({}, /*more=*/false);
    }
    NoticeInput();
  }

  int fd() const override { return fd_; }

  void OnUnsignalledInput(std::function<void()> notify) override {
    MutexLock lock(mutex_);
    notify_ = std::move(notify);
  }

  bool Send(const std::string& peer, std::span<const Frame> frames) override {
    MutexLock lock(mutex_);
    if (!socket_ || IsDown()) return false;
    if (corks_ > 0) {
      std::vector<Frame>& gathered = gathered_[peer];
      gathered.insert(gathered.end(), frames.begin(), frames.end());
      return true;
    }
    // A message is delivered only when it is whole, so a large frame must not wait for the next.
    bool sent = true;
    for (const Frame& frame : frames) sent = sent && SendMessage(peer, {&frame, 1});
    NoticeInput();
    return sent;
  }

  void Cork() override {
    MutexLock lock(mutex_);
    ++corks_;
  }

  void Uncork() override {
    MutexLock lock(mutex_);
    if (--corks_ > 0 || gathered_.empty()) return;
    for (const auto& [peer, frames] : std::exchange(gathered_, {})) {
      if (socket_) SendGathered(peer, frames);
    }
    NoticeInput();
  }

  std::optional<Arrival> Receive() override {
    MutexLock lock(mutex_);
    if (!socket_ || (pieces_.empty() && !ReceiveMessage())) return std::nullopt;
    if (connector_) connector_->OnInput();
    const Identity identity =
        gatekeeper_ != nullptr ? Gatekeeper::SenderOf(pieces_.front()) : kAnonymous;
    zmq::message_t& head = pieces_.front();
    const auto prefix = ReadHeader<FramePrefix>({head.data<uint8_t>(), head.size()});
    const bool is_data = prefix && prefix->kind != FrameKind::kControl;
    const int connection = is_data ? -1 : zmq_msg_get(head.handle(), ZMQ_SRCFD);
    Arrival arrival{sender_, {.head = TakePiece()}, identity, connection};
    const bool has_tail = prefix && (prefix->flags & FramePrefix::kHasTail) != 0;
    if (has_tail && !pieces_.empty()) arrival.frame.tail = TakePiece();
    return arrival;
  }

  absl::Status Refusal() override {
    MutexLock lock(mutex_);
    return connector_ ? connector_->Refusal() : absl::OkStatus();
  }

  // Within a process there is no dialling, so each look at a silent socket stands for a try.
  uint64_t failed_dials() override {
    MutexLock lock(mutex_);
    return connector_ ? connector_->FailedDials() : ++looks_;
  }

  absl::Status Obstacle() override {
    MutexLock lock(mutex_);
    return connector_ ? connector_->Obstacle() : absl::OkStatus();
  }

  void Close() override {
    std::shared_ptr<zmq::context_t> context;  // Ending it waits for sockets that linger.
    MutexLock lock(mutex_);
    if (IsDown()) socket_.set(zmq::sockopt::linger, 0);
    connector_.reset();
    doorman_.reset();
    pieces_.clear();
    socket_.close();
    gatekeeper_.reset();
    context.swap(context_);
    notify_ = nullptr;
  }

 private:
  // The C calls report a full or absent peer without an exception, and signals are retried.
  template <typename Call>
  static bool Retrying(Call call) {
    while (call() < 0) {
      if (zmq_errno() != EINTR) return false;
    }
    return true;
  }

  bool IsDown() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return connector_ && !connector_->is_up();
  }

  // The peer hears nothing until a message is whole, so one must not grow to outlast the lease.
  void SendGathered(const std::string& peer, std::span<const Frame> frames)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    while (!frames.empty()) {
      size_t count = 0;
      for (size_t bytes = 0; count < frames.size() && bytes < kPartBytes; ++count) {
        bytes += frames[count].size();
      }
      if (!SendMessage(peer, frames.first(count))) return;
      frames = frames.subspan(count);
    }
  }

  bool SendMessage(const std::string& peer, std::span<const Frame> frames)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (routes_ && !SendPiece({peer.data(), peer.size()}, true)) return false;
    bool sent = true;
    for (const Frame& frame : frames) {
      const bool has_tail = !frame.tail.bytes().empty();
      const bool more = &frame != &frames.back();
      sent &= SendPiece(ToPiece(frame.head), has_tail || more);
      if (!sent && &frame == &frames.front()) return false;
      // Once a listener's going has broken a message off, a DEALER discards all that it is given up
      // to the next last piece. So it is given the rest, or it would discard the next message
      // instead.
      if (has_tail) sent &= SendPiece(ToPiece(frame.tail), more);
    }
    return sent;
  }

  bool SendPiece(zmq::message_t piece, bool more) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    HandOver();
    void* const socket = socket_.handle();
    const int flags = ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0);
    return Retrying([&] { return zmq_msg_send(piece.handle(), socket, flags); });
  }

  bool ReceiveMessage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    zmq::message_t piece;
    if (!ReceivePiece(piece)) return false;
    if (routes_) {
      sender_ = piece.to_string();
      if (!ReceivePiece(piece)) return false;
    }
    do {
      pieces_.push_back(std::exchange(piece, zmq::message_t()));
    } while (pieces_.back().more() && ReceivePiece(piece));
    return true;
  }

  void ReceiveAll() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    while (ReceiveMessage()) {
    }
  }

  bool ReceivePiece(zmq::message_t& piece) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    void* const socket = socket_.handle();
    const bool got = Retrying([&] { return zmq_msg_recv(piece.handle(), socket, ZMQ_DONTWAIT); });
    TakeOver();
    return got;
  }

  Buffer TakePiece() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Buffer oldest = FromPiece(pieces_.front());
    pieces_.pop_front();
    return oldest;
  }

  // After a false, `fd_` signals the next input.
  bool HasInput() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    void* const socket = socket_.handle();
    int events = 0;
    size_t size = sizeof(events);
    Retrying([&] { return zmq_getsockopt(socket, ZMQ_EVENTS, &events, &size); });
    return (events & ZMQ_POLLIN) != 0;
  }

  void NoticeInput() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (notify_ && (HasInput() || !pieces_.empty())) notify_();
  }

  const bool routes_;
  const int fd_;
  const std::function<bool()> may_be_stranded_;

  Mutex mutex_;
  std::shared_ptr<zmq::context_t> context_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Gatekeeper> gatekeeper_ ABSL_GUARDED_BY(mutex_);
  zmq::socket_t socket_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Doorman> doorman_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Connector> connector_ ABSL_GUARDED_BY(mutex_);
  uint64_t looks_ ABSL_GUARDED_BY(mutex_) = 0;
  std::function<void()> notify_ ABSL_GUARDED_BY(mutex_);
  int corks_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, std::vector<Frame>> gathered_ ABSL_GUARDED_BY(mutex_);
  // What is left of the message being read, and whom it is from.
  std::deque<zmq::message_t> pieces_ ABSL_GUARDED_BY(mutex_);
  std::string sender_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Socket> NewFrameSocket(OpenedSocket opened) {
  return std::make_shared<FrameSocket>(std::move(opened));
}

}  // namespace dquob
