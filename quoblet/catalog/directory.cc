#include "quoblet/catalog/directory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/client/upstream.h"

namespace dquob {
namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kMaxNamesListed = 20;

const Upstream* FirstSilent(const Upstreams& upstreams) {
  const auto silent = std::ranges::find_if_not(upstreams, &Upstream::ready);
  return silent == upstreams.end() ? nullptr : silent->get();
}

std::string Listing(std::vector<std::string> names) {
  if (names.empty()) return "There are no channels";
  const size_t more = names.size() - std::min(names.size(), kMaxNamesListed);
  names.resize(names.size() - more);
  return Cat("The channels are: ", absl::StrJoin(names, ", "),
             more > 0 ? Cat(" and ", more, " more") : "");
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

void Directory::AddUpstream(std::shared_ptr<Upstream> upstream) {
  watches_.push_back(upstream->connection().Watch());
  upstreams_.push_back(std::move(upstream));
}

void Directory::Add(std::shared_ptr<Feed> feed) {
  Watch(*feed);
  spellings_[absl::AsciiStrToLower(feed->name())].insert(feed->name());
  std::shared_ptr<Feed>& entry = local_[feed->name()];
  entry = std::move(feed);
}

void Directory::Remove(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  spellings_[lower].erase(name);
  if (spellings_[lower].empty()) spellings_.erase(lower);
  local_.erase(name);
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

std::shared_ptr<const FeedSpec> Directory::FindRun(const FeedSpec& spec) const {
  for (const std::shared_ptr<Upstream>& upstream : upstreams_) {
    const auto found = upstream->catalog().find(spec.type.name);
    if (found != upstream->catalog().end() && found->second->run == spec.run) return found->second;
  }
  return nullptr;
}

std::optional<Supply> Directory::FindExactly(std::string_view name, const Upstreams& from) const {
  // A node's own channels never stand in for those of another, whichever is asked.
  const bool is_own = IsSystemName(name);
  std::shared_ptr<Feed> local = is_own && !from.empty() ? nullptr : Local(name);
  if (local != nullptr && local->Lost()) local = nullptr;
  if (!from.empty() || (local == nullptr && !is_own)) {
    for (const std::shared_ptr<Upstream>& upstream : from.empty() ? upstreams_ : from) {
      const auto found = upstream->catalog().find(name);
      if (found != upstream->catalog().end()) return Supply{found->second, nullptr, upstream};
    }
  }
  // A node that has not answered might have a better claim to the name.
  if (local == nullptr || FirstSilent(from) != nullptr) return std::nullopt;
  return Supply{local->spec(), local, nullptr};
}

std::optional<Supply> Directory::FindLoosely(std::string_view name, const Upstreams& from) const {
  if (std::optional<Supply> exact = FindExactly(name, from)) return exact;
  if (FirstSilent(from) != nullptr) return std::nullopt;
  // Each new rule's name comes here, so the node's own are not gone through one by one.
  std::set<std::string> alike;
  const auto local = spellings_.find(absl::AsciiStrToLower(ToAbsl(name)));
  if (local != spellings_.end() && (from.empty() || !IsSystemName(name))) alike = local->second;
  for (const std::shared_ptr<Upstream>& upstream : from.empty() ? upstreams_ : from) {
    for (const auto& [known, spec] : upstream->catalog()) {
      if (CompareLetters(known, name) == 0) alike.insert(known);
    }
  }
  return alike.size() == 1 ? FindExactly(*alike.begin(), from) : std::nullopt;
}

absl::StatusOr<Supply> Directory::Find(std::string_view name, const Upstreams& from) const {
  if (std::optional<Supply> source = FindLoosely(name, from)) return *std::move(source);
  if (const Upstream* silent = FirstSilent(from)) return silent->Unreachable();
  std::vector<std::string> names = Names(from);
  if (!IsSystemName(name)) std::erase_if(names, IsSystemName);
  std::string problem = Cat("there is no channel '", name, "'", Suggestion(name, names));
  const Upstream* silent = from.empty() ? FirstSilent(upstreams_) : nullptr;
  return absl::NotFoundError(
      Cat(problem, problem.ends_with('?') ? " " : ". ", Listing(std::move(names)),
          silent != nullptr ? Cat("; ", silent->Unreachable().message()) : ""));
}

bool Directory::HasSourcesOf(const Script& script, const Upstreams& from) const {
  return std::ranges::all_of(script.Sources(), [&](const std::string& name) {
    return FindLoosely(name, from).has_value();
  });
}

std::vector<std::shared_ptr<void>> Directory::ExpectSourcesOf(const Script& script,
                                                              const Upstreams& from) const {
  std::vector<std::string> missing = script.Sources();
  std::erase_if(missing,
                [&](const std::string& name) { return FindLoosely(name, from).has_value(); });
  std::vector<std::shared_ptr<void>> expectations;
  if (missing.empty()) return expectations;
  for (const std::shared_ptr<Upstream>& upstream : from.empty() ? upstreams_ : from) {
    expectations.push_back(upstream->Expect(missing));
  }
  return expectations;
}

std::vector<std::string> Directory::Names(const Upstreams& from) const {
  std::set<std::string> names;
  for (const auto& [name, feed] : local_) {
    if ((from.empty() || !IsSystemName(name)) && !feed->Lost()) names.insert(name);
  }
  for (const std::shared_ptr<Upstream>& upstream : from.empty() ? upstreams_ : from) {
    for (const auto& [name, spec] : upstream->catalog()) {
      if (!from.empty() || !IsSystemName(name)) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

Catalog Directory::Offered() const {
  Catalog offered;
  for (const auto& [name, feed] : local_) {
    if (!feed->Lost()) offered.emplace(name, feed->Listed());
  }
  for (const std::shared_ptr<Upstream>& upstream : upstreams_) {
    for (const auto& entry : upstream->catalog()) {
      if (!IsSystemName(entry.first)) offered.insert(entry);
    }
  }
  return offered;
}

std::vector<std::shared_ptr<Feed>> Directory::AllFeeds() const {
  std::vector<std::shared_ptr<Feed>> feeds;
  feeds.reserve(local_.size());
  for (const auto& [name, feed] : local_) feeds.push_back(feed);
  for (const std::shared_ptr<Upstream>& upstream : upstreams_) upstream->AppendSharedCopies(feeds);
  return feeds;
}

}  // namespace dquob
