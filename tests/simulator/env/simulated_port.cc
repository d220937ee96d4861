#include "tests/simulator/env/simulated_port.h"

#include <deque>
#include <optional>
#include <utility>

#include "base/if_alive.h"

namespace dquob::sim {
namespace {

std::optional<Ack> QuietAckIn(const Frame& frame) {
  const std::optional<Ack> ack = ReadHeader<Ack>(frame.head.bytes());
  return ack && ack->IsQuiet() ? ack : std::nullopt;
}

class SimulatedLink final : public LocalLink, public std::enable_shared_from_this<SimulatedLink> {
 public:
  SimulatedLink(SimulatedNetwork& network, std::shared_ptr<Host> host, std::shared_ptr<Wire> wire,
                Wire::Side side)
      : network_(network),
        host_(std::move(host)),
        wire_(std::move(wire)),
        side_(side),
        fd_(host_->loop->NewDescriptor()) {}
  ~SimulatedLink() override {
    Close();
    host_->loop->SetReadable(fd_, false);
  }

  Wire::End EndFor(const std::string& peer) {
    const auto on_message = [peer](SimulatedLink& self, Parts parts) {
      self.network_.OnDelivered(peer, self.host_->name, parts[0].bytes());
      self.inbox_.push_back({parts[0], parts[1]});
      if (QuietAckIn(self.inbox_.back())) return;
      if (std::exchange(self.is_armed_, false)) self.host_->loop->SetReadable(self.fd_, true);
    };
    return {.on_open = [] {},
            .on_message = IfAlive(weak_from_this(), on_message),
            .on_closed = IfAlive(weak_from_this(), &SimulatedLink::OnHangUp)};
  }

  bool Open(Assembler::Room /*room*/) override { return !host_->dice.Percent(3); }
  bool lends() const override { return true; }

  bool Send(std::span<const Frame> frames) override {
    if (knows_of_hang_up_) return false;
    for (const Frame& frame : frames) wire_->Send(side_, {frame.head, frame.tail});
    return true;
  }

  std::optional<Frame> Receive() override {
    if (inbox_.empty()) return std::nullopt;
    Frame oldest = std::move(inbox_.front());
    inbox_.pop_front();
    bytes_read_ += oldest.size();
    return oldest;
  }

  std::optional<Ack> TakeQuietAck(uint32_t stream) override {
    const std::optional<Ack> ack = inbox_.empty() ? std::nullopt : QuietAckIn(inbox_.front());
    if (!ack || ack->prefix.stream != stream) return std::nullopt;
    Receive();
    return ack;
  }

  bool HasInput() const override { return !inbox_.empty(); }

  bool Arm() override {
    is_armed_ = true;
    knows_of_hang_up_ = is_hung_up_;
    host_->loop->SetReadable(fd_, is_hung_up_);
    return inbox_.empty();
  }

  int fd() const override { return fd_; }
  bool is_over() const override { return knows_of_hang_up_ && inbox_.empty(); }
  uint64_t bytes_read() const override { return bytes_read_; }
  bool Tidy() override { return false; }

  void Close() override {
    if (!std::exchange(is_closed_, true)) wire_->Close(side_);
    knows_of_hang_up_ = true;
    OnHangUp();
  }

 private:
  void OnHangUp() {
    is_hung_up_ = true;
    host_->loop->SetReadable(fd_, true);
  }

  SimulatedNetwork& network_;
  const std::shared_ptr<Host> host_;
  const std::shared_ptr<Wire> wire_;
  const Wire::Side side_;
  const int fd_;
  std::deque<Frame> inbox_;
  uint64_t bytes_read_ = 0;
  bool is_armed_ = false;
  bool is_closed_ = false;
  bool is_hung_up_ = false;
  bool knows_of_hang_up_ = false;
};

class SimulatedPort final : public LocalPort {
 public:
  SimulatedPort(SimulatedNetwork& network, std::shared_ptr<Host> host)
      : network_(network), host_(std::move(host)), door_(host_->dice.Next()) {
    network_.doors()[door_].host = host_;
  }
  ~SimulatedPort() override { network_.doors().erase(door_); }

  std::shared_ptr<BlockSource> blocks() override { return blocks_; }
  std::optional<uint64_t> OpenDoor(int /*connection*/) override { return door_; }

  std::shared_ptr<LocalLink> Knock(uint64_t door, uint64_t token, int /*connection*/) override {
    const auto found = network_.doors().find(door);
    if (found == network_.doors().end() || host_->is_unplugged) return nullptr;
    const std::shared_ptr<Host>& listener = found->second.host;
    if (listener->is_unplugged) return nullptr;
    const auto wire =
        std::make_shared<Wire>(network_.timeline(), network_.Between(host_->name, listener->name));
    auto near = std::make_shared<SimulatedLink>(network_, host_, wire, Wire::kClient);
    auto far = std::make_shared<SimulatedLink>(network_, listener, wire, Wire::kListener);
    wire->Open(near->EndFor(listener->name), far->EndFor(host_->name));
    found->second.knocks[token] = std::move(far);
    return near;
  }

  std::shared_ptr<LocalLink> Admit(uint64_t token, int /*connection*/) override {
    const auto knock = network_.doors()[door_].knocks.extract(token);
    return knock.empty() || host_->dice.Percent(3) ? nullptr : knock.mapped();
  }

 private:
  SimulatedNetwork& network_;
  const std::shared_ptr<Host> host_;
  const uint64_t door_;
  const std::shared_ptr<BlockSource> blocks_ = std::make_shared<BlockSource>();
};

}  // namespace

std::shared_ptr<LocalPort> NewSimulatedPort(SimulatedNetwork& network, std::shared_ptr<Host> host) {
  return std::make_shared<SimulatedPort>(network, std::move(host));
}

}  // namespace dquob::sim
