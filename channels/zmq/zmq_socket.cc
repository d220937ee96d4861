#include "channels/zmq/zmq_socket.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>
#include <vector>
#include <zmq.hpp>

#include "base/status.h"
#include "base/sync.h"
#include "channels/zmq/endpoint.h"
#include "channels/zmq/gatekeeper.h"
#include "channels/zmq/handshake_watch.h"
#include "channels/zmq/monitor.h"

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

constexpr int kLingerMs = 250;
constexpr int kReconnectMs = 25;
constexpr int kMaxReconnectMs = 250;
// How long a stranger can keep a connection open.
constexpr int kHandshakeMs = 10'000;
// A connection takes three, with its monitor.
constexpr int kMaxSockets = 1 << 14;
// The largest FlatBuffer, with room for what encryption adds.
constexpr int64_t kMaxPartBytes = (int64_t{1} << 31) + 1024;
// Below this, copying a part is cheaper than sharing it.
constexpr size_t kSharedPartBytes = 1024;
// Smaller parts lie, mostly misaligned, within a larger buffer of ZeroMQ's that they would pin.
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

// ZeroMQ allocates each large message that it receives. By default glibc hands such memory back to
// the kernel at once, and faulting it in again costs more than receiving it. Having once freed a
// block of this size, glibc keeps up to twice as much. Unlike mallopt, this overrides no setting of
// the host program's.
void LetTheAllocatorKeepMessages() {
  constexpr size_t kBlockBytes = size_t{31} << 20;
  void* volatile block = std::malloc(kBlockBytes);
  std::free(block);
}

// How often this process has bound `endpoint`, or one that shares its counter.
std::atomic<uint64_t>& BindsOf(const std::string& endpoint) {
  static std::array<std::atomic<uint64_t>, 256> counters;
  return counters[std::hash<std::string>()(endpoint) % counters.size()];
}

// One for the whole process, since inproc:// works only within a context.
std::shared_ptr<zmq::context_t> SharedContext() {
  static auto* const mutex = new Mutex;
  static auto* const current = new std::weak_ptr<zmq::context_t>;
  MutexLock lock(*mutex);
  std::shared_ptr<zmq::context_t> context = current->lock();
  if (context != nullptr) return context;
  LetTheAllocatorKeepMessages();
  *current = context = std::make_shared<zmq::context_t>(/*io_threads=*/1, kMaxSockets);
  return context;
}

zmq::message_t ToPart(const Buffer& buffer) {
  const Bytes bytes = buffer.bytes();
  if (bytes.size() < kSharedPartBytes) return {bytes.data(), bytes.size()};
  const auto release = [](void* /*data*/, void* hint) {
    TakeOver();
    delete static_cast<Buffer*>(hint);
  };
  return {const_cast<uint8_t*>(bytes.data()), bytes.size(), release, new Buffer(buffer)};
}

Buffer FromPart(zmq::message_t& part) {
  const Bytes bytes(part.data<uint8_t>(), part.size());
  if (bytes.size() <= kOwnBufferBytes || reinterpret_cast<uintptr_t>(bytes.data()) % 8 != 0) {
    return Chunk::CopyOf(bytes);
  }
  struct Held {
    explicit Held(zmq::message_t& part) : message(std::move(part)) {}
    ~Held() { HandOver(); }
    zmq::message_t message;
  };
  return {std::make_shared<Held>(part), bytes};
}

class ZmqSocket final : public Socket {
 public:
  explicit ZmqSocket(zmq::socket_type type, std::unique_ptr<Gatekeeper> gatekeeper = nullptr)
      : routes_(type == zmq::socket_type::router),
        context_(gatekeeper != nullptr ? gatekeeper->context() : SharedContext()),
        gatekeeper_(std::move(gatekeeper)),
        socket_(*context_, type),
        fd_(socket_.get(zmq::sockopt::fd)) {
    // Credit bounds what is sent. A high-water mark would count messages, and drop them.
    socket_.set(zmq::sockopt::sndhwm, 0);
    socket_.set(zmq::sockopt::maxmsgsize, kMaxPartBytes);
    socket_.set(zmq::sockopt::linger, kLingerMs);
  }

  void Bind(std::string& endpoint, const ListenOptions& options) {
    MutexLock lock(mutex_);
    if (gatekeeper_ != nullptr) {
      socket_.set(zmq::sockopt::curve_server, true);
      socket_.set(zmq::sockopt::curve_secretkey,
                  zmq::buffer(options.security.key.value().secret()));
      socket_.set(zmq::sockopt::zap_domain, "dquob");
    }
    if (options.max_part_bytes) {
      socket_.set(zmq::sockopt::maxmsgsize, static_cast<int64_t>(*options.max_part_bytes));
    }
    socket_.set(zmq::sockopt::handshake_ivl, kHandshakeMs);
    socket_.set(zmq::sockopt::router_mandatory, true);
    socket_.set(zmq::sockopt::router_handover, true);
    socket_.set(zmq::sockopt::backlog, 1024);
    socket_.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
    socket_.bind(endpoint);
    ++BindsOf(endpoint);
    endpoint = socket_.get(zmq::sockopt::last_endpoint);
  }

  void ConnectWithKeys(const std::string& endpoint, const KeyPair& own, const PublicKey& server) {
    {
      MutexLock lock(mutex_);
      socket_.set(zmq::sockopt::curve_serverkey, zmq::buffer(server.bytes));
      socket_.set(zmq::sockopt::curve_publickey, zmq::buffer(own.public_key().bytes));
      socket_.set(zmq::sockopt::curve_secretkey, zmq::buffer(own.secret()));
    }
    Connect(endpoint, /*has_keys=*/true);
  }

  void Connect(const std::string& endpoint, bool has_keys) {
    MutexLock lock(mutex_);
    // ZMQ_IMMEDIATE would have ZeroMQ probe each connection, and refuse what is sent between them.
    // But such a socket aborts the process if it learns of a cut between two parts of a message.
    if (endpoint.starts_with("inproc://")) {
      inproc_ = {endpoint, BindsOf(endpoint)};
      socket_.set(zmq::sockopt::probe_router, true);
    } else {
      monitor_.emplace(*context_, socket_);
      watch_.emplace(*context_, endpoint, has_keys);
      is_down_ = true;
    }
    // The same on every reconnection, which is how the listener finds the session. Nobody else
    // learns it, and ZeroMQ would hand the route to anyone who did.
    socket_.set(zmq::sockopt::routing_id, Cat(absl::Hex(RandomId()), absl::Hex(RandomId())));
    socket_.set(zmq::sockopt::rcvhwm, 0);
    socket_.set(zmq::sockopt::reconnect_ivl, kReconnectMs);
    socket_.set(zmq::sockopt::reconnect_ivl_max, kMaxReconnectMs);
    socket_.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
    socket_.set(zmq::sockopt::handshake_ivl, kHandshakeMs);
    socket_.connect(endpoint);
  }

  bool MayBeStranded() const override {
    return inproc_ && BindsOf(inproc_->first) != inproc_->second;
  }

  // Within a process there is no dialling, so each look at a silent socket stands for a try.
  uint64_t failed_dials() override {
    MutexLock lock(mutex_);
    return inproc_ ? ++failed_dials_ : failed_dials_;
  }

  std::optional<int> link_fd() override {
    MutexLock lock(mutex_);
    return monitor_ ? std::optional(monitor_->fd()) : std::nullopt;
  }

  void FollowLink() override {
    MutexLock lock(mutex_);
    if (!monitor_) return;
    bool is_new = false;
    while (const std::optional<Monitor::News> news = monitor_->Next()) {
      is_new = *news == Monitor::News::kUp;
      is_down_ = !is_new;
      failed_dials_ += *news == Monitor::News::kDialFailed ? 1 : 0;
      const bool key_was_refused = *news == Monitor::News::kKeyRefused;
      if (watch_ && (key_was_refused || *news == Monitor::News::kHandshakeFailed)) {
        watch_->CountFailure(key_was_refused);
      }
    }
    if (!is_new) return;
    SendPart({}, /*more=*/false);
    NoticeInput();
  }

  int fd() const override { return fd_; }

  void OnUnsignalledInput(std::function<void()> notify) override {
    MutexLock lock(mutex_);
    notify_ = std::move(notify);
  }

  bool Send(const std::string& peer, std::span<const Frame> frames) override {
    MutexLock lock(mutex_);
    if (!socket_ || is_down_) return false;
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
      if (socket_) SendMessage(peer, frames);
    }
    NoticeInput();
  }

  std::optional<Arrival> Receive() override {
    MutexLock lock(mutex_);
    if (!socket_ || (parts_.empty() && !ReceiveMessage())) return std::nullopt;
    watch_.reset();
    const Identity identity =
        gatekeeper_ != nullptr ? Gatekeeper::SenderOf(parts_.front()) : kAnonymous;
    Arrival arrival{sender_, {.head = TakePart()}, identity};
    const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(arrival.frame.head.bytes());
    const bool has_tail = prefix && (prefix->flags & FramePrefix::kHasTail) != 0;
    if (has_tail && !parts_.empty()) arrival.frame.tail = TakePart();
    return arrival;
  }

  absl::Status Refusal() override {
    MutexLock lock(mutex_);
    try {
      return watch_ ? watch_->Check() : absl::OkStatus();
    } catch (const zmq::error_t& /*such as too many open files*/) {
      return absl::OkStatus();
    }
  }

  void Close() override {
    std::shared_ptr<zmq::context_t> context;  // Ending it waits for sockets that linger.
    MutexLock lock(mutex_);
    watch_.reset();
    monitor_.reset();
    parts_.clear();
    if (socket_ && is_down_) socket_.set(zmq::sockopt::linger, 0);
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

  bool SendMessage(const std::string& peer, std::span<const Frame> frames)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (routes_ && !SendPart({peer.data(), peer.size()}, true)) return false;
    bool sent = true;
    for (const Frame& frame : frames) {
      const bool has_tail = !frame.tail.bytes().empty();
      const bool more = &frame != &frames.back();
      sent &= SendPart(ToPart(frame.head), has_tail || more);
      if (!sent && &frame == &frames.front()) return false;
      // Once a listener's going has broken a message off, a DEALER discards all that it is given up
      // to the next last part. So it is given the rest, or it would discard the next message
      // instead.
      if (has_tail) sent &= SendPart(ToPart(frame.tail), more);
    }
    return sent;
  }

  bool SendPart(zmq::message_t part, bool more) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    HandOver();
    void* const socket = socket_.handle();
    const int flags = ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0);
    return Retrying([&] { return zmq_msg_send(part.handle(), socket, flags); });
  }

  bool ReceiveMessage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    zmq::message_t part;
    if (!ReceivePart(part)) return false;
    if (routes_) {
      sender_ = part.to_string();
      if (!ReceivePart(part)) return false;
    }
    do {
      parts_.push_back(std::exchange(part, zmq::message_t()));
    } while (parts_.back().more() && ReceivePart(part));
    return true;
  }

  bool ReceivePart(zmq::message_t& part) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    void* const socket = socket_.handle();
    const bool got = Retrying([&] { return zmq_msg_recv(part.handle(), socket, ZMQ_DONTWAIT); });
    TakeOver();
    return got;
  }

  Buffer TakePart() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Buffer oldest = FromPart(parts_.front());
    parts_.pop_front();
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
    if (notify_ && (HasInput() || !parts_.empty())) notify_();
  }

  const bool routes_;
  Mutex mutex_;
  std::shared_ptr<zmq::context_t> context_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Gatekeeper> gatekeeper_ ABSL_GUARDED_BY(mutex_);
  uint64_t failed_dials_ ABSL_GUARDED_BY(mutex_) = 0;
  zmq::socket_t socket_ ABSL_GUARDED_BY(mutex_);
  std::optional<Monitor> monitor_ ABSL_GUARDED_BY(mutex_);
  bool is_down_ ABSL_GUARDED_BY(mutex_) = false;  // As far as the monitor has been read.
  std::optional<HandshakeWatch> watch_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> notify_ ABSL_GUARDED_BY(mutex_);
  int corks_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, std::vector<Frame>> gathered_ ABSL_GUARDED_BY(mutex_);
  // What is left of the message being read, and whom it is from.
  std::deque<zmq::message_t> parts_ ABSL_GUARDED_BY(mutex_);
  std::string sender_ ABSL_GUARDED_BY(mutex_);
  const int fd_;
  // Set once, on connecting within the process: the endpoint, and its binds until then.
  std::optional<std::pair<std::string, uint64_t>> inproc_;
};

absl::Status Failure(std::string_view what, const zmq::error_t& error) {
  const bool mistyped = error.num() == EINVAL || error.num() == ENODEV;
  return {mistyped ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kUnavailable,
          Cat(what, ": ", error.what())};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Socket>> ZmqTransport::Listen(std::span<std::string> endpoints,
                                                             const Socket::ListenOptions& options) {
  std::string attempt = "cannot open a socket";
  try {
    const bool has_keys = options.identify != nullptr;
    std::unique_ptr<Gatekeeper> gatekeeper;
    if (has_keys) {
      LetTheAllocatorKeepMessages();
      DQUOB_ASSIGN_OR_RETURN(gatekeeper, Gatekeeper::Start(options.identify, options.warn));
    }
    auto socket = std::make_shared<ZmqSocket>(zmq::socket_type::router, std::move(gatekeeper));
    for (std::string& endpoint : endpoints) {
      attempt = Cat("cannot listen on ", endpoint);
      if (has_keys) DQUOB_RETURN_IF_ERROR(CheckTakesKeys(endpoint));
      DQUOB_ASSIGN_OR_RETURN(endpoint, EndpointToBind(endpoint, options.insecure || has_keys));
      socket->Bind(endpoint, options);
    }
    return socket;
  } catch (const zmq::error_t& error) {
    return Failure(attempt, error);
  }
}

absl::StatusOr<std::shared_ptr<Socket>> ZmqTransport::Dial(const std::string& endpoint,
                                                           const Security& security) {
  DQUOB_ASSIGN_OR_RETURN(const std::string address, EndpointToDial(endpoint));
  DQUOB_ASSIGN_OR_RETURN(const std::optional<PublicKey> server, ServerKeyFor(security, endpoint));
  try {
    auto socket = std::make_shared<ZmqSocket>(zmq::socket_type::dealer);
    if (server) {
      socket->ConnectWithKeys(address, security.key.value(), *server);
    } else {
      socket->Connect(address, /*has_keys=*/false);
    }
    return socket;
  } catch (const zmq::error_t& error) {
    return Failure(Cat("cannot connect to ", endpoint), error);
  }
}

}  // namespace dquob
