#include "quoblet/subscriptions/census.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/status.h"
#include "quoblet/client/channel_copy.h"

namespace dquob {
namespace {

// Round a ring of relays the count of hops only grows, so this ends it once no producer is
// counting.
constexpr uint32_t kMostCountingHops = 16;

// What a node reads straight from another is counted there.
bool IsCounted(const SubscriptionPart& part) {
  return part.in_place() && part.local() != nullptr && !part.OnlyWatches();
}

}  // namespace

Census::Census(Network& network, Waits& waits, Directory& directory,
               SubscriptionTable& subscriptions)
    : network_(network), waits_(waits), directory_(directory), subscriptions_(subscriptions) {
  directory_.OnChange([this](const Directory::Change& /*change*/) { Changed(); });
  subscriptions_.OnChange([this] { Changed(); });
}

void Census::AddIds(const SubscriptionPart& part, std::set<uint64_t>& ids) const {
  const auto& behind = part.reader().behind;
  const std::set<uint64_t>* named =
      behind && !part.source_names().empty() ? behind(part.source_names().front()) : nullptr;
  if (named != nullptr && !named->empty()) {
    ids.insert(named->begin(), named->end());
  } else if (part.seam_key() != 0 && !behind) {
    // A subscriber has two streams while it is being moved.
    ids.insert(part.seam_key());
  } else {
    ids.insert(network_.node_id + part.reader().subscriber);
  }
}

bool Census::Has(size_t count, const Feed* feed) const {
  if (!subscriptions_.serves_a_relay() && subscriptions_.parts().size() < count) return false;
  std::set<uint64_t> ids;
  // The newest are the likeliest to be those that are awaited.
  for (const auto& [id, part] : std::views::reverse(subscriptions_.parts())) {
    if (ids.size() >= count) break;
    if (!IsCounted(*part)) continue;
    if (feed == nullptr || std::ranges::count(part->local()->result().Lineage(), feed) > 0)
      AddIds(*part, ids);
  }
  return ids.size() >= count;
}

void Census::Await(std::shared_ptr<Feed> feed, size_t count, Instant deadline, const Done<>& done) {
  const auto enough = [this, feed = std::move(feed), count] { return Has(count, feed.get()); };
  const bool asks_relays = count > 1;
  if (asks_relays && counting_++ == 0 && network_.Now() >= counts_until_) directory_.Changed();
  waits_.Until(enough, deadline, [this, done, count, asks_relays](bool held) {
    if (asks_relays && --counting_ == 0) {
      counts_until_ = network_.Now() + (held ? Nanos() : network_.lease);
      network_.loop.At(counts_until_, [this] {
        if (counting_ == 0 && network_.Now() >= counts_until_) directory_.Changed();
      });
    }
    done(held ? absl::OkStatus()
              : absl::DeadlineExceededError(Cat("there are fewer than ", count, " subscribers")));
  });
}

uint32_t Census::counting_hops() const {
  if (counting_ > 0 || network_.Now() < counts_until_) return 1;
  uint32_t nearest = kMostCountingHops;
  for (const std::shared_ptr<Supplier>& supplier : directory_.upstreams()) {
    const uint32_t hops = Upstream::Of(supplier)->counting_hops();
    if (hops > 0) nearest = std::min(nearest, hops);
  }
  return nearest < kMostCountingHops ? nearest + 1 : 0;
}

void Census::Changed() {
  waits_.Changed();
  if (directory_.upstreams().empty() || std::exchange(report_is_posted_, true)) return;
  network_.loop.Post([this] {
    report_is_posted_ = false;
    Report();
  });
}

void Census::Report() {
  std::map<const Upstream*, ReaderIds> readers;
  for (const std::shared_ptr<Supplier>& supplier : directory_.upstreams()) {
    if (Upstream::Of(supplier)->counting_hops() > 0) readers[Upstream::Of(supplier).get()];
  }
  for (const auto& [id, part] : subscriptions_.parts()) {
    if (readers.empty()) break;
    if (!IsCounted(*part)) continue;
    for (const Feed* feed : part->local()->result().Lineage()) {
      const auto* copy = dynamic_cast<const ChannelCopy*>(feed);
      const auto asking = copy != nullptr && copy->is_shared()
                              ? readers.find(copy->upstream().get())
                              : readers.end();
      if (asking != readers.end()) AddIds(*part, asking->second[copy->name()]);
    }
  }
  for (const std::shared_ptr<Supplier>& supplier : directory_.upstreams()) {
    Upstream::Of(supplier)->ReportReaders(std::move(readers[Upstream::Of(supplier).get()]));
  }
}

}  // namespace dquob
