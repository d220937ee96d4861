#ifndef DQUOB_QUOBLET_CATALOG_AWAITED_H_
#define DQUOB_QUOBLET_CATALOG_AWAITED_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace dquob {

// That a reader is waiting for a channel. It travels upstream to every node that might come to have
// that channel.
struct Await {
  // What a producer is to put up with for the reader's sake, for a lease at most.
  enum class Urgency : uint8_t {
    kPassive,  // Nothing. The reader's node has fallen silent.
    kWaits,    // It stays after its end.
    kBlocks,   // It also waits for room, if it allows blocking.
  };

  auto operator<=>(const Await&) const = default;

  std::vector<uint64_t> has;  // The families that the reader has already, in order.
  Urgency urgency = Urgency::kWaits;
  // The reader has found the channel and lacks another, so it wants the producers under way too.
  bool everything = false;
  std::vector<uint64_t> via;  // The nodes that it has come through, which reveal a ring.
};

// Awaits by the channel's name in lower case, since a query takes a name in any case.
class AwaitSet {
 public:
  using Counts = std::map<Await, size_t>;

  // `on_change` is given the name whose distinct awaits have changed.
  explicit AwaitSet(std::function<void(const std::string&)> on_change)
      : on_change_(std::move(on_change)) {}

  void Add(const std::string& name, const Await& await);
  void Remove(const std::string& name, const Await& await);

  const Counts& Of(const std::string& name) const;
  const std::map<std::string, Counts>& all() const { return awaits_; }

 private:
  const std::function<void(const std::string&)> on_change_;
  std::map<std::string, Counts> awaits_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_AWAITED_H_
