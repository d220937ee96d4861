#include "quoblet/server/announcements.h"

#include <map>
#include <ranges>
#include <utility>

#include "base/status.h"
#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

// Changes pile up while there is no peer to tell.
constexpr size_t kMostNamesNoted = 4096;

}  // namespace

Announcements::Announcements(const Directory& directory, const TimeSource& clock, uint64_t node_id,
                             std::string node_name, std::vector<std::string> upcoming)
    : directory_(directory),
      clock_(clock),
      node_id_(node_id),
      node_name_(std::move(node_name)),
      upcoming_(std::move(upcoming)) {}

void Announcements::Note(const Directory::Change& change) {
  has_changes_ = true;
  if (!unannounced_.is_total) unannounced_.Add(change);
  if (unannounced_.names.size() > kMostNamesNoted) unannounced_ = {.is_total = true};
}

std::unique_ptr<wire::ChannelEntryT> Announcements::EntryFor(const FeedSpec& spec) const {
  std::unique_ptr<wire::ChannelEntryT> entry = ToWire(spec, node_id_, clock_.Now());
  const size_t upstreams = directory_.upstreams().size();
  const std::shared_ptr<Feed> own = spec.path.empty() ? directory_.Local(spec.type.name) : nullptr;
  entry->may_merge |= own != nullptr ? own->SharesItsName() && upstreams > 0 : upstreams > 1;
  return entry;
}

template <typename Entries>
void Announcements::Replace(Entries before, const Catalog& after, wire::CatalogT& news) {
  for (auto entry = before.begin(); entry != before.end();) {
    if (after.contains(entry->first)) {
      ++entry;
      continue;
    }
    wire::WithdrawnT& gone = *news.removed.emplace_back(std::make_unique<wire::WithdrawnT>());
    gone.name = entry->first.first;
    gone.family = entry->first.second;
    entry = catalog_.erase(entry);
  }
  for (const auto& [key, spec] : after) {
    if (std::exchange(catalog_[key], spec) != spec) news.added.push_back(EntryFor(*spec));
  }
}

std::vector<Doubt> Announcements::CollectDoubts() {
  std::erase_if(upcoming_,
                [&](const std::string& name) { return directory_.Local(name) != nullptr; });
  // One for each channel is enough, and the nearest keeps a mesh of relays from multiplying them.
  std::map<std::string, Doubt> nearest;
  for (const std::string& name : upcoming_) {
    nearest[name] = {name, Cat("'", node_name_, "' has yet to begin its part of '", name, "'")};
  }
  for (const std::shared_ptr<Supplier>& upstream : directory_.upstreams()) {
    for (const Doubt& doubt : directory_.DoubtsOf(*upstream)) {
      Doubt& known = nearest.try_emplace(doubt.channel, doubt).first->second;
      if (doubt.path.size() < known.path.size()) known = doubt;
    }
  }
  std::vector<Doubt> doubts;
  doubts.reserve(nearest.size());
  for (auto& [name, doubt] : nearest) doubts.push_back(std::move(doubt));
  return doubts;
}

void Announcements::AddConstants(wire::CatalogT& message) const {
  for (const Doubt& doubt : doubts_) {
    wire::DoubtT& copy = *message.doubts.emplace_back(std::make_unique<wire::DoubtT>());
    copy.channel = doubt.channel;
    copy.why = doubt.why;
    copy.path = doubt.path;
    copy.path.push_back(node_id_);
  }
  message.counting_hops = counting_hops_;
}

std::unique_ptr<wire::CatalogT> Announcements::TakeNews(uint32_t counting_hops) {
  if (!std::exchange(has_changes_, false)) return nullptr;
  auto news = std::make_unique<wire::CatalogT>();
  const Directory::Change change = std::exchange(unannounced_, {});
  if (change.is_total) {
    Replace(std::ranges::subrange(catalog_.begin(), catalog_.end()), directory_.Offered(), *news);
  } else {
    for (const std::string& name : change.names)
      Replace(Alike(catalog_, name), directory_.Offered(name), *news);
  }
  std::vector<Doubt> doubts = CollectDoubts();
  if (news->added.empty() && news->removed.empty() && doubts == doubts_ &&
      counting_hops == counting_hops_) {
    return nullptr;
  }
  doubts_ = std::move(doubts);
  counting_hops_ = counting_hops;
  AddConstants(*news);
  return news;
}

std::unique_ptr<wire::CatalogT> Announcements::Whole() const {
  auto whole = std::make_unique<wire::CatalogT>();
  whole->whole = true;
  for (const auto& [key, spec] : catalog_) whole->added.push_back(EntryFor(*spec));
  AddConstants(*whole);
  return whole;
}

}  // namespace dquob
