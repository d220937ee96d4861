#include "quoblet/catalog/directory.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {
namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kMaxNamesListed = 20;

const Supplier* FirstSilent(const Suppliers& upstreams) {
  const auto silent = std::ranges::find_if_not(upstreams, &Supplier::ready);
  return silent == upstreams.end() ? nullptr : silent->get();
}

std::string Listing(std::vector<std::string> names) {
  if (names.empty()) return "There are no channels";
  const size_t more = names.size() - std::min(names.size(), kMaxNamesListed);
  names.resize(names.size() - more);
  return Cat("The channels are: ", absl::StrJoin(names, ", "),
             more > 0 ? Cat(" and ", more, " more") : "");
}

// Of two routes to one run, the shorter is taken.
void AddRoute(Offering route, std::vector<Offering>& runs) {
  const auto same = std::ranges::find(runs, route.spec->family,
                                      [](const Offering& run) { return run.spec->family; });
  if (same == runs.end()) {
    runs.push_back(std::move(route));
  } else if (route.spec->path.size() < same->spec->path.size()) {
    *same = std::move(route);
  }
}

// Empty if one of the runs that `claim` names is not to be had.
std::vector<Offering> Claimed(const Claim& claim, const std::vector<Offering>& offered) {
  std::vector<Offering> runs;
  for (const uint64_t run : claim.runs) {
    const auto held =
        std::ranges::find(claim.held, run, [](const auto& feed) { return feed->spec()->run; });
    const auto listed =
        std::ranges::find(offered, run, [](const Offering& one) { return one.spec->run; });
    if (held == claim.held.end() && listed == offered.end()) return {};
    runs.push_back(held != claim.held.end() ? Offering{(*held)->spec(), *held} : *listed);
  }
  return runs;
}

}  // namespace

absl::Status CheckChannelName(std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes) {
    return Invalid("a channel's name must have 1 to ", kMaxNameBytes, " bytes");
  }
  if (std::ranges::any_of(name, absl::ascii_iscntrl)) {
    return Invalid("a channel's name cannot hold control characters");
  }
  if (IsSystemName(name)) {
    return Invalid("'", name, "' cannot be used: names that begin with 'sys.' are the node's own");
  }
  return absl::OkStatus();
}

void Directory::Changed() {
  ++version_;
  const Change change = std::exchange(change_, {});
  for (const auto& listener : listeners_) listener(change);
}

void Directory::Watch(const Feed& feed) {
  feed.channel()->OnEnd([this, &loop = env_.loop(), name = feed.name()] {
    loop.Post([this, name] { Changed(name); });
  });
}

void Directory::AddUpstream(std::shared_ptr<Supplier> upstream) {
  watches_.push_back(upstream->Watch());
  upstreams_.push_back(std::move(upstream));
}

void Directory::Add(std::shared_ptr<Feed> feed) {
  const std::string name = feed->name();
  Watch(*feed);
  spellings_[LowerCase(name)].insert(name);
  std::shared_ptr<Feed>& entry = local_[name];
  if (entry != nullptr && entry->channel() != feed->channel()) NoteDeparture(*entry);
  entry = std::move(feed);
  Touch(name);
  if (on_own_change_) on_own_change_(name);
}

void Directory::Remove(const std::string& name) {
  const auto entry = local_.extract(name);
  if (!entry) return;
  NoteDeparture(*entry.mapped());
  Touch(name);
  const std::string lower = LowerCase(name);
  spellings_[lower].erase(name);
  if (spellings_[lower].empty()) spellings_.erase(lower);
  if (on_own_change_) on_own_change_(entry.key());
}

void Directory::NoteDeparture(const Feed& feed) {
  StartLog::Summary summary = feed.channel()->Summary();
  // A rule that is taken off the list may still have results to give.
  if (!feed.end() && feed.spec()->is_rule) {
    if (summary.latest_start == Instant::min() && feed.Finishing())
      summary.latest_start = env_.Now();
    summary.events.reset();
  }
  departures_.Add(*feed.spec(), summary);
}

void Directory::Clear() {
  local_.clear();
  spellings_.clear();
  watches_.clear();
  upstreams_.clear();
}

std::shared_ptr<Feed> Directory::Local(std::string_view name) const {
  const auto found = local_.find(name);
  return found == local_.end() ? nullptr : found->second;
}

std::set<std::string> Directory::Spellings(const std::string& lower) const {
  const auto found = spellings_.find(lower);
  return found != spellings_.end() ? found->second : std::set<std::string>();
}

std::vector<Offering> Directory::OfferingsExactly(const std::string& name,
                                                  const Suppliers& from) const {
  // A node's `sys.` channels never stand in for those of another, whichever is asked.
  const bool is_system = IsSystemName(name);
  std::shared_ptr<Feed> local = is_system && !from.empty() ? nullptr : Local(name);
  if (local != nullptr && local->Lost()) local = nullptr;

  std::vector<Offering> runs;
  if (from.empty() && local != nullptr) runs.push_back({local->spec(), local});
  if (from.empty() && (is_system || (local != nullptr && !local->SharesItsName()))) return runs;
  for (const std::shared_ptr<Supplier>& supplier : Searched(from)) {
    const Catalog& catalog = supplier->catalog();
    auto entry = catalog.lower_bound({name, 0});
    for (; entry != catalog.end() && entry->first.first == name; ++entry) {
      AddRoute({entry->second, nullptr, supplier}, runs);
    }
    // Each node's own statistics are a different channel.
    if (is_system && !runs.empty()) break;
  }
  // A node that has not answered might have a better claim to the name.
  if (runs.empty() && local != nullptr && FirstSilent(from) == nullptr) {
    runs.push_back({local->spec(), local});
  }
  return runs;
}

std::vector<Offering> Directory::Offerings(std::string_view name, const Suppliers& from) const {
  std::vector<Offering> exact = OfferingsExactly(std::string(name), from);
  if (!exact.empty() || FirstSilent(from) != nullptr) return exact;
  std::set<std::string> alike;
  if (from.empty() || !IsSystemName(name)) alike = Spellings(LowerCase(name));
  for (const std::shared_ptr<Supplier>& supplier : Searched(from)) {
    for (const auto& [key, spec] : Alike(supplier->catalog(), name)) alike.insert(key.first);
  }
  return alike.size() == 1 ? OfferingsExactly(*alike.begin(), from) : std::vector<Offering>();
}

absl::StatusOr<Supply> Directory::Find(std::string_view name, const Suppliers& from,
                                       const Claim* claim) const {
  Supply supply{.runs = Offerings(name, from)};
  if (claim != nullptr && !claim->runs.empty()) {
    supply.runs = Claimed(*claim, supply.runs);
    if (supply.runs.empty()) return absl::NotFoundError(ProducerGone(std::string(name)).message());
  }
  if (supply.runs.empty()) return NoSuchChannel(name, from);
  DQUOB_ASSIGN_OR_RETURN(supply.spec, CommonSpec(supply.runs));
  supply.may_grow = MayGrow(supply.runs, from);
  if (claim == nullptr) return supply;

  supply.wait = claim->wait;
  const auto was_read = [&](const Offering& run) {
    return std::ranges::count(supply.wait.had, run.spec->run) > 0;
  };
  // A `sys.` channel reports on the present, so it has no start to miss.
  if (IsSystemName(name) || std::ranges::any_of(supply.runs, was_read)) supply.wait.since = kNever;
  supply.missed = Missed(supply, from);
  if (supply.wait.since != claim->wait.since && !IsSystemName(name) &&
      !std::ranges::all_of(supply.runs, was_read)) {
    supply.missed = {.reason = Gap::Reason::kMissedStart,
                     .detail = Cat("a run of '", name, "' began beside one that was being read")};
  }
  // The nodes that are asked for the other runs must not report these as missed.
  for (const std::shared_ptr<Feed>& held : claim->held)
    supply.wait.had.push_back(held->spec()->run);
  return supply;
}

bool Directory::MayGrow(const std::vector<Offering>& runs, const Suppliers& from) const {
  return !IsSystemName(runs.front().spec->type.name) &&
         std::ranges::any_of(runs, [&](const Offering& run) {
           if (run.local != nullptr && !run.local->SharesItsName()) return false;
           return run.spec->may_merge || Searched(from).size() > (run.local != nullptr ? 0 : 1);
         });
}

std::optional<Gap> Directory::Missed(const Supply& supply, const Suppliers& from) const {
  std::optional<Gap> missed;
  if (supply.wait.since == kNever || env_.Omits(Env::Safeguard::kMissedStartGap)) return missed;
  const std::string& name = supply.spec->type.name;
  // One route to a run may have gone while the reader has it by another.
  std::vector<uint64_t> reading;
  reading.reserve(supply.runs.size());
  for (const Offering& run : supply.runs) reading.push_back(run.spec->run);
  std::vector<const Departures*> places;
  if (from.empty()) places.push_back(&departures_);
  for (const std::shared_ptr<Supplier>& supplier : Searched(from))
    places.push_back(&supplier->departures());
  Instant told_until = Instant::min();
  for (const Departures* place : places)
    told_until = std::max(told_until, place->ToldUntil(supply.wait));
  for (const Departures* place : places)
    place->AddMissed(name, supply.wait, reading, told_until, missed);
  return missed;
}

absl::Status Directory::NoSuchChannel(std::string_view name, const Suppliers& from) const {
  if (const Supplier* silent = FirstSilent(from)) return silent->Unreachable();
  std::vector<std::string> names = Names(from);
  if (!IsSystemName(name)) std::erase_if(names, IsSystemName);
  std::string problem = Cat("there is no channel '", name, "'", Suggestion(name, names));
  const Supplier* silent = from.empty() ? FirstSilent(upstreams_) : nullptr;
  return absl::NotFoundError(
      Cat(problem, problem.ends_with('?') ? " " : ". ", Listing(std::move(names)),
          silent != nullptr ? Cat("; ", silent->Unreachable().message()) : ""));
}

std::vector<std::string> Directory::Names(const Suppliers& from) const {
  std::set<std::string> names;
  for (const auto& [name, feed] : local_) {
    if ((from.empty() || !IsSystemName(name)) && !feed->Lost()) names.insert(name);
  }
  for (const std::shared_ptr<Supplier>& supplier : Searched(from)) {
    for (const auto& [key, spec] : supplier->catalog()) {
      if (!from.empty() || !IsSystemName(key.first)) names.insert(key.first);
    }
  }
  return {names.begin(), names.end()};
}

Catalog Directory::Offered() const {
  Catalog offered;
  for (const auto& [name, feed] : local_) {
    if (!feed->Lost()) offered[{name, feed->spec()->family}] = feed->Listed();
  }
  for (const std::shared_ptr<Supplier>& upstream : upstreams_) {
    for (const Catalog::value_type& entry : upstream->catalog()) OfferRelayed(entry, offered);
  }
  return offered;
}

Catalog Directory::Offered(const std::string& lower) const {
  Catalog offered;
  for (const std::string& name : Spellings(lower)) {
    const std::shared_ptr<Feed> feed = Local(name);
    if (!feed->Lost()) offered[{name, feed->spec()->family}] = feed->Listed();
  }
  for (const std::shared_ptr<Supplier>& upstream : upstreams_) {
    for (const Catalog::value_type& entry : Alike(upstream->catalog(), lower))
      OfferRelayed(entry, offered);
  }
  return offered;
}

void Directory::OfferRelayed(const Catalog::value_type& entry, Catalog& offered) const {
  const auto& [key, spec] = entry;
  const std::shared_ptr<Feed> own = Local(key.first);
  if (IsSystemName(key.first) || (own != nullptr && !own->Lost() && !own->SharesItsName())) return;
  std::shared_ptr<const FeedSpec>& shortest = offered[key];
  if (shortest == nullptr || spec->path.size() < shortest->path.size()) shortest = spec;
}

std::vector<std::shared_ptr<Feed>> Directory::AllFeeds() const {
  std::vector<std::shared_ptr<Feed>> feeds;
  feeds.reserve(local_.size());
  for (const auto& [name, feed] : local_) feeds.push_back(feed);
  for (const std::shared_ptr<Supplier>& upstream : upstreams_) upstream->AppendSharedCopies(feeds);
  return feeds;
}

}  // namespace dquob
