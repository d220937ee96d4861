#include "channels/shm/system_port.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "channels/shm/ring_link.h"

namespace dquob {
namespace {

constexpr Nanos kTidyPeriod = std::chrono::seconds(2);
// For a Hello to follow its knock.
constexpr Nanos kKnockLasts = std::chrono::seconds(10);
constexpr size_t kMaxKnocks = 256;
constexpr size_t kMaxKnockBytes = 256;

// `name_of` is getsockname or getpeername. It gives "" for a Unix socket.
std::optional<std::string> AddressOf(int connection, int (*name_of)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  if (name_of(connection, address, &size) != 0) return std::nullopt;
  if (storage.ss_family == AF_UNIX) return "";
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return std::nullopt;
  }
  std::string_view text = host.data();
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  if (text.starts_with(kMappedIpv4)) text.remove_prefix(kMappedIpv4.size());
  return Cat(text, ":", port.data());
}

// What a client says when it knocks. The listener works out the same text only if the two see one
// connection, with no proxy or tunnel between them.
std::optional<std::string> KnockText(uint64_t token, int connection, const SideSocket& side,
                                     bool is_client) {
  const std::optional<std::string> client =
      AddressOf(connection, is_client ? getsockname : getpeername);
  const std::optional<std::string> listener =
      AddressOf(connection, is_client ? getpeername : getsockname);
  if (!client || !listener) return std::nullopt;
  if (client->empty() && PeerProcess(connection) != PeerProcess(side.fd())) return std::nullopt;
  return Cat(token, " ", *client, " ", *listener);
}

class SystemPort final : public LocalPort, public std::enable_shared_from_this<SystemPort> {
 public:
  explicit SystemPort(Network& network)
      : network_(network), heap_(std::make_shared<EventHeap>(network.memory->limit())) {}
  ~SystemPort() override { heap_->RetireAll(); }

  std::shared_ptr<BlockSource> blocks() override { return heap_; }

  std::optional<uint64_t> OpenDoor(int connection) override {
    if (connection >= 0 && !door_) door_ = SideSocket::Listen(door_id_);
    return connection >= 0 && door_ ? std::optional(door_id_) : std::nullopt;
  }

  std::shared_ptr<LocalLink> Knock(uint64_t door, uint64_t token, int connection) override {
    std::optional<SideSocket> side = SideSocket::Connect(door);
    if (!side) return nullptr;
    const std::optional<std::string> text = KnockText(token, connection, *side, /*is_client=*/true);
    if (!text || !side->Send({reinterpret_cast<const uint8_t*>(text->data()), text->size()}))
      return nullptr;
    return NewLink(*std::move(side));
  }

  std::shared_ptr<LocalLink> Admit(uint64_t token, int connection) override {
    TakeKnocks();
    const auto found = std::ranges::find_if(knocks_, [start = Cat(token, " ")](const Caller& each) {
      return each.text.starts_with(start);
    });
    if (found == knocks_.end()) return nullptr;
    Caller caller = std::move(*found);
    knocks_.erase(found);
    if (caller.text != KnockText(token, connection, caller.side, /*is_client=*/false))
      return nullptr;
    return NewLink(std::move(caller.side));
  }

  void Tidy() {
    heap_->Trim();
    TakeKnocks();
    network_.loop.At(network_.Now() + kTidyPeriod, IfAlive(weak_from_this(), &SystemPort::Tidy));
  }

 private:
  struct Caller {
    SideSocket side;
    Instant came;
    std::string text;  // Empty until it has arrived.
  };

  void TakeKnocks() {
    if (!door_) return;
    const Instant now = network_.Now();
    while (!knocks_.empty() && knocks_.front().came + kKnockLasts < now) knocks_.pop_front();
    while (knocks_.size() < kMaxKnocks) {
      std::optional<SideSocket> side = door_->Accept();
      if (!side) break;
      knocks_.push_back({*std::move(side), now});
    }
    for (Caller& caller : knocks_) {
      std::array<uint8_t, kMaxKnockBytes> text{};
      if (caller.text.empty())
        caller.text.assign(text.begin(), text.begin() + caller.side.Receive(text).size);
    }
  }

  // A reader maps whole segments, so a node that tells its peers apart by key lends nothing.
  std::shared_ptr<LocalLink> NewLink(SideSocket side) const {
    return NewRingLink(std::move(side), network_.security.key ? nullptr : heap_, network_.memory);
  }

  Network& network_;
  const std::shared_ptr<EventHeap> heap_;
  const uint64_t door_id_ = network_.env.RandomId();
  std::optional<SideSocket> door_;
  std::deque<Caller> knocks_;
};

}  // namespace

std::shared_ptr<LocalPort> NewSystemPort(Network& network) {
  auto port = std::make_shared<SystemPort>(network);
  port->Tidy();
  return port;
}

}  // namespace dquob
