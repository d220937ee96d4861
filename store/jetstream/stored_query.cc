#include "store/jetstream/stored_query.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/option_names.h"
#include "base/status.h"
#include "store/jetstream/partition_key.h"
#include "store/jetstream/reader.h"

namespace dquob::jetstream {
namespace {

absl::Status CheckShare(const Description& channel, Partition share) {
  if (share.count == 1) return absl::OkStatus();
  const std::string cannot = Cat("'", channel.type.name, "' cannot be split in ", share.count);
  if (channel.key.empty()) {
    return absl::FailedPreconditionError(Cat(cannot, ": it is not partitioned; its producer needs ",
                                             OptionName(OptionId::kPartitionBy)));
  }
  if (channel.lanes % share.count == 0) return absl::OkStatus();
  std::vector<uint32_t> divisors;
  for (uint32_t n = 1; n <= channel.lanes; ++n) {
    if (channel.lanes % n == 0) divisors.push_back(n);
  }
  return absl::FailedPreconditionError(Cat(cannot, ": its ", channel.lanes,
                                           " partitions divide only by ",
                                           absl::StrJoin(divisors, ", ")));
}

struct ParameterText {
  std::string operator()(std::monostate /*null*/) const { return ""; }
  std::string operator()(double value) const { return Cat(std::bit_cast<uint64_t>(value)); }
  template <typename T>
  std::string operator()(const T& value) const {
    return Cat(value);
  }
};

std::string HashedText(const Parameter& value) {
  const std::string spelt = std::visit(ParameterText(), value);
  return Cat(" ", value.index(), " ", spelt.size(), " ", spelt);
}

}  // namespace

absl::StatusOr<StoredQuery> StoredQuery::Open(const Host& host,
                                              const std::vector<std::string>& from,
                                              const Script& script, CompileOptions options,
                                              Instant deadline) {
  std::vector<std::shared_ptr<Link>> links;
  for (const std::string& endpoint : from) {
    DQUOB_ASSIGN_OR_RETURN(links.emplace_back(), Link::Open(host, endpoint, deadline));
  }
  StoredQuery query{.script = script, .options = std::move(options), .limits = host.limits};
  DQUOB_ASSIGN_OR_RETURN(query.stores, FindStores(links, script.Sources(), deadline));
  std::vector<ChannelType> types;
  for (const Store& store : query.stores) types.push_back(store.about().type);
  query.options.find_channel =
      [types, names = query.ChannelNames()](std::string_view name) -> absl::StatusOr<ChannelType> {
    if (const std::optional<size_t> match = FindName(name, names)) return types[*match];
    return absl::NotFoundError(Cat("there is no channel '", name, "'"));
  };
  query.options.check_switch = [](std::string_view rule) {
    return Invalid("the text can switch only its own rules, and it defines no '", rule, "'");
  };
  // No clock, and no other query, may affect the answer.
  query.options.max_wait.reset();
  query.options.window_horizon.reset();
  query.options.shared_work = nullptr;
  DQUOB_ASSIGN_OR_RETURN(const std::vector<CompiledRule> rules, query.Compile());
  query.results = std::ranges::find_if(rules, &CompiledRule::is_last)->output;
  return query;
}

absl::Status StoredQuery::Prepare(Partition wanted, bool is_resumable) {
  share = wanted;
  resumes = is_resumable;
  std::map<std::string, std::string> keys;
  for (const Store& store : stores) {
    DQUOB_RETURN_IF_ERROR(CheckShare(store.about(), share));
    keys[store.name()] = store.about().key;
  }
  DQUOB_ASSIGN_OR_RETURN(const std::vector<CompiledRule> rules, Compile());
  DQUOB_ASSIGN_OR_RETURN(traits, Analyse(script, options, rules, keys, {share.count > 1, resumes}));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<CompiledRule>> StoredQuery::Compile() const {
  return dquob::Compile(script, options);
}

std::vector<std::string> StoredQuery::ChannelNames() const {
  std::vector<std::string> names;
  for (const Store& store : stores) names.push_back(store.name());
  return names;
}

uint64_t StoredQuery::Hash(Partition of) const {
  std::string text = Cat(of.index, "/", of.count, "\n", StoredSpelling(script.Canonical()));
  for (const auto& [name, value] : options.parameters) {
    text += Cat("\n", absl::AsciiStrToLower(name),
                value.list() != nullptr ? " list" : HashedText(value));
    if (value.list() == nullptr) continue;
    for (const Parameter& choice : *value.list()) text += HashedText(choice);
  }
  for (const Store& store : stores) {
    if (store.about().identity != 0) text += Cat("\n", store.about().identity);
  }
  return StableHash(text);
}

absl::StatusOr<Place> StoredQuery::FirstPlace(StartAt start) const {
  Place place{.query = Hash(share)};
  if (start.kind == StartAt::Kind::kTime) place.min_time_ns = start.value;
  if (start.kind == StartAt::Kind::kSequence) {
    if (start.value < 0) return Invalid("a sequence number cannot be negative");
    place.min_sequence = start.value;
  }
  for (const Store& store : stores) {
    const bool is_standing = traits.standing.contains(store.name());
    DQUOB_ASSIGN_OR_RETURN(place.cursors.emplace_back(),
                           Seek(store, share, is_standing ? StartAt() : start));
  }
  return place;
}

absl::StatusOr<Place> StoredQuery::ReadPlace(Bytes stored, std::string_view whose) const {
  DQUOB_ASSIGN_OR_RETURN(Place place, DecodePlace(stored));
  if (place.query != Hash(share)) {
    return absl::FailedPreconditionError(
        Cat(whose,
            " belongs to another query: the text, parameters or partition differ, or a channel "
            "has been deleted and made again; choose another name"));
  }
  const auto fits = [&](const Cursor& cursor, const Store& store) {
    return cursor.channel == store.name() && cursor.replay <= cursor.position &&
           cursor.lanes.size() == store.about().lanes / share.count;
  };
  if (std::ranges::equal(place.cursors, stores, fits)) return place;
  return absl::FailedPreconditionError(Cat(whose, " was made from other channels of these names"));
}

}  // namespace dquob::jetstream
