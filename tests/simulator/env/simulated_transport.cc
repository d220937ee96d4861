#include "tests/simulator/env/simulated_transport.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "base/if_alive.h"
#include "base/status.h"

namespace dquob::sim {
namespace {

constexpr Nanos kFirstRedial = std::chrono::milliseconds(25);
constexpr Nanos kLaziestRedial = std::chrono::milliseconds(250);

Parts PartsOf(std::span<const Frame> frames) {
  Parts parts;
  for (const Frame& frame : frames) {
    parts.push_back(Chunk::CopyOf(frame.head.bytes()));
    if (!frame.tail.bytes().empty()) parts.push_back(Chunk::CopyOf(frame.tail.bytes()));
  }
  return parts;
}

// What both kinds of socket do: corking, and input with ZeroMQ's edge-triggered signal.
class SimulatedSocket : public Socket {
 public:
  SimulatedSocket(SimulatedNetwork& network, std::shared_ptr<Host> host)
      : network_(network), host_(std::move(host)), fd_(host_->loop->NewDescriptor()) {}

  int fd() const final { return fd_; }
  void OnUnsignalledInput(std::function<void()> notify) final { notify_ = std::move(notify); }

  bool Send(const std::string& peer, std::span<const Frame> frames) final {
    if (is_closed_ || IsDown()) return false;
    if (corks_ > 0) {
      gathered_[peer].insert(gathered_[peer].end(), frames.begin(), frames.end());
      return true;
    }
    bool sent = true;
    for (const Frame& frame : frames) sent = sent && Transmit(peer, PartsOf({&frame, 1}));
    SwallowSignal();
    return sent;
  }

  void Cork() final { ++corks_; }

  void Uncork() final {
    if (--corks_ > 0 || gathered_.empty() || is_closed_) return;
    for (const auto& [peer, frames] : std::exchange(gathered_, {})) Transmit(peer, PartsOf(frames));
    SwallowSignal();
  }

  std::optional<Arrival> Receive() final {
    host_->loop->SetReadable(fd_, false);
    will_signal_ = inbox_.empty();
    if (inbox_.empty()) return std::nullopt;
    Arrival oldest = std::move(inbox_.front());
    inbox_.pop_front();
    return oldest;
  }

  void Close() final {
    if (std::exchange(is_closed_, true)) return;
    inbox_.clear();
    notify_ = nullptr;
    host_->loop->SetReadable(fd_, false);
    HangUp();
  }

 protected:
  virtual bool IsDown() const = 0;
  virtual bool Transmit(const std::string& peer, Parts message) = 0;
  virtual void HangUp() = 0;

  void Arrive(const std::string& sender, const std::string& route, Parts parts) {
    if (is_closed_) return;
    for (size_t i = 0; i < parts.size(); ++i) {
      network_.OnDelivered(sender, host_->name, parts[i].bytes());
      Frame frame{.head = std::move(parts[i])};
      const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(frame.head.bytes());
      const bool has_tail = prefix && (prefix->flags & FramePrefix::kHasTail) != 0;
      if (has_tail && i + 1 < parts.size()) frame.tail = std::move(parts[++i]);
      inbox_.push_back({route, std::move(frame)});
    }
    if (std::exchange(will_signal_, false)) host_->loop->SetReadable(fd_, true);
  }

  void SwallowSignal() {
    host_->loop->SetReadable(fd_, false);
    will_signal_ = inbox_.empty();
    if (notify_ && !inbox_.empty()) notify_();
  }

  SimulatedNetwork& network() const { return network_; }
  const std::shared_ptr<Host>& host() const { return host_; }
  bool is_closed() const { return is_closed_; }

 private:
  SimulatedNetwork& network_;
  const std::shared_ptr<Host> host_;
  const int fd_;
  bool is_closed_ = false;
  bool will_signal_ = true;
  std::deque<Arrival> inbox_;
  std::function<void()> notify_;
  int corks_ = 0;
  std::map<std::string, std::vector<Frame>> gathered_;
};

class ListeningSocket final : public SimulatedSocket,
                              public std::enable_shared_from_this<ListeningSocket> {
 public:
  using SimulatedSocket::SimulatedSocket;
  ~ListeningSocket() override { Close(); }

  bool Bind(const std::string& endpoint) {
    if (!network().Bind(endpoint, {host(), std::bind_front(&ListeningSocket::Accept, this)})) {
      return false;
    }
    endpoints_.push_back(endpoint);
    return true;
  }

 private:
  Wire::End Accept(const std::string& client, const std::string& route,
                   const std::shared_ptr<Wire>& wire) {
    wires_[route] = wire;
    const auto on_message = [client, route, wire = wire.get()](ListeningSocket& self, Parts parts) {
      for (const Buffer& part : parts) {
        if (part.bytes().size() > kMaxWholeFrameBytes) return wire->Break(Nanos(0));
      }
      self.Arrive(client, route, std::move(parts));
    };
    const auto on_closed = [route, wire = wire.get()](ListeningSocket& self) {
      const auto found = self.wires_.find(route);
      if (found != self.wires_.end() && found->second.get() == wire) self.wires_.erase(found);
    };
    return {.on_message = IfAlive(weak_from_this(), on_message),
            .on_closed = IfAlive(weak_from_this(), on_closed)};
  }

  bool IsDown() const override { return false; }

  bool Transmit(const std::string& peer, Parts message) override {
    const auto found = wires_.find(peer);
    if (found == wires_.end()) return false;
    found->second->Send(Wire::kListener, std::move(message));
    return true;
  }

  void HangUp() override {
    for (const std::string& endpoint : endpoints_) network().Unbind(endpoint, *host());
    for (const auto& [route, wire] : std::exchange(wires_, {})) wire->Close(Wire::kListener);
  }

  std::vector<std::string> endpoints_;
  std::map<std::string, std::shared_ptr<Wire>> wires_;  // By route.
};

class DiallingSocket final : public SimulatedSocket,
                             public std::enable_shared_from_this<DiallingSocket> {
 public:
  DiallingSocket(SimulatedNetwork& network, const std::shared_ptr<Host>& host, std::string endpoint)
      : SimulatedSocket(network, host),
        endpoint_(std::move(endpoint)),
        dice_(host->dice.Next()),
        route_(Cat(absl::Hex(dice_.Next()))),
        link_fd_(host->loop->NewDescriptor()) {}
  ~DiallingSocket() override { Close(); }

  void Dial() {
    if (is_closed() || host()->is_unplugged) return;
    const SimulatedNetwork::Binding* binding = network().Find(endpoint_);
    if (binding == nullptr) return Redial();
    const Path& path = network().Between(host()->name, binding->host->name);
    Timeline& timeline = network().timeline();
    timeline.At(std::max(timeline.now() + path.delay, path.frozen_until),
                IfAlive(weak_from_this(), &DiallingSocket::ReachListener));
  }

  std::optional<int> link_fd() override { return link_fd_; }
  uint64_t failed_dials() override { return failed_dials_; }

  void FollowLink() override {
    host()->loop->SetReadable(link_fd_, false);
    if (!std::exchange(has_news_, false) || is_closed()) return;
    seems_up_ = is_up_;
    if (!is_up_) return;
    Transmit("", Parts(1));
    SwallowSignal();
  }

 private:
  void Redial() {
    ++failed_dials_;
    network().timeline().After(std::min(redial_ + dice_.UpTo(kFirstRedial), kLaziestRedial),
                               IfAlive(weak_from_this(), &DiallingSocket::Dial));
    redial_ = std::min(2 * redial_, kLaziestRedial);
  }

  void ReachListener() {
    if (is_closed() || host()->is_unplugged) return;
    const SimulatedNetwork::Binding* binding = network().Find(endpoint_);
    if (binding == nullptr) return Redial();
    Path& path = network().Between(host()->name, binding->host->name);
    if (network().timeline().now() < path.cut_until) return Redial();
    wire_ = std::make_shared<Wire>(network().timeline(), path);
    const auto on_message = [listener = binding->host->name](DiallingSocket& self, Parts parts) {
      self.Arrive(listener, "", std::move(parts));
    };
    const auto on_closed = [wire = wire_.get()](DiallingSocket& self) {
      if (self.wire_.get() == wire) self.OnClosed();
    };
    wire_->Open({.on_open = IfAlive(weak_from_this(), &DiallingSocket::OnOpen),
                 .on_message = IfAlive(weak_from_this(), on_message),
                 .on_closed = IfAlive(weak_from_this(), on_closed)},
                binding->accept(host()->name, route_, wire_));
  }

  void OnOpen() {
    if (is_closed()) return;
    redial_ = kFirstRedial;
    Report(/*is_up=*/true);
    for (Parts& message : std::exchange(unsent_, {})) Transmit("", std::move(message));
  }

  void OnClosed() {
    for (Parts& message : wire_->TakeStragglers()) unsent_.push_back(std::move(message));
    wire_.reset();
    Report(/*is_up=*/false);
    Redial();
  }

  void Report(bool is_up) {
    is_up_ = is_up;
    has_news_ = true;
    host()->loop->SetReadable(link_fd_, true);
  }

  bool IsDown() const override { return !seems_up_; }

  bool Transmit(const std::string& /*peer*/, Parts message) override {
    if (is_up_) {
      wire_->Send(Wire::kClient, std::move(message));
    } else {
      unsent_.push_back(std::move(message));
    }
    return true;
  }

  void HangUp() override {
    host()->loop->SetReadable(link_fd_, false);
    if (wire_ != nullptr) std::exchange(wire_, nullptr)->Close(Wire::kClient);
  }

  const std::string endpoint_;
  Dice dice_;
  const std::string route_;
  const int link_fd_;
  Nanos redial_ = kFirstRedial;
  uint64_t failed_dials_ = 0;
  std::shared_ptr<Wire> wire_;
  bool is_up_ = false;
  bool seems_up_ = false;  // As of the last FollowLink.
  bool has_news_ = false;
  std::vector<Parts> unsent_;  // They go first on the next connection.
};

}  // namespace

absl::StatusOr<std::shared_ptr<Socket>> SimulatedTransport::Listen(
    std::span<std::string> endpoints, const Socket::ListenOptions& /*options*/) {
  auto socket = std::make_shared<ListeningSocket>(network_, host_);
  for (const std::string& endpoint : endpoints) {
    if (!socket->Bind(endpoint)) {
      return absl::UnavailableError(Cat("cannot listen on ", endpoint, ": it is in use"));
    }
  }
  return socket;
}

absl::StatusOr<std::shared_ptr<Socket>> SimulatedTransport::Dial(const std::string& endpoint,
                                                                 const Security& /*security*/) {
  auto socket = std::make_shared<DiallingSocket>(network_, host_, endpoint);
  socket->Dial();
  return socket;
}

}  // namespace dquob::sim
