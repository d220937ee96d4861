#include "quoblet/catalog/supply.h"

#include <algorithm>

#include "base/status.h"
#include "quoblet/catalog/merged_feed.h"
#include "schemas/common_type.h"

namespace dquob {
namespace {

absl::Status Disagreement(const FeedSpec& one, const FeedSpec& other, const absl::Status& why) {
  return Prefixed(Cat("'", one.origin, "' and '", other.origin, "' both offer '", one.type.name,
                      "', with types that do not agree"),
                  why);
}

absl::Status CheckSameClocks(const ChannelType& one, const ChannelType& other) {
  if (HasSameClocks(one, other)) return absl::OkStatus();
  return absl::FailedPreconditionError("they take their time or step from different fields");
}

}  // namespace

bool Supply::is_local() const {
  return std::ranges::all_of(runs, [](const Offering& run) { return run.local != nullptr; });
}

std::shared_ptr<Supplier> Supply::sole_supplier() const {
  const std::shared_ptr<Supplier>& first = runs.front().supplier;
  return std::ranges::count(runs, first, &Offering::supplier) == std::ssize(runs) ? first : nullptr;
}

std::shared_ptr<Supplier> SoleSupplier(const Sources& sources) {
  if (sources.empty()) return nullptr;
  const std::shared_ptr<Supplier> first = sources.begin()->second.sole_supplier();
  const auto is_there = [&](const auto& entry) { return entry.second.sole_supplier() == first; };
  return std::ranges::all_of(sources, is_there) ? first : nullptr;
}

absl::Status CheckJoins(const FeedSpec& run, const FeedSpec& channel) {
  absl::Status fits = CheckSameClocks(run.type, channel.type);
  fits.Update(CheckFeeds(run.type.schema, channel.type.schema));
  return Disagreement(channel, run, fits);
}

absl::StatusOr<std::shared_ptr<const FeedSpec>> CommonSpec(const std::vector<Offering>& runs) {
  if (runs.size() == 1) return runs.front().spec;
  FeedSpec common = *runs.front().spec;
  common.end.reset();
  for (const Offering& run : runs) {
    const FeedSpec& spec = *run.spec;
    const absl::StatusOr<Schema> schema = CommonType(common.type.schema, spec.type.schema);
    DQUOB_RETURN_IF_ERROR(Disagreement(common, spec, schema.status()));
    if (schema->fingerprint() != common.type.schema.fingerprint()) common.origin = spec.origin;
    common.type.schema = *schema;
    common.allow_blocking &= spec.allow_blocking;
    common.retain &= spec.retain;
  }
  for (const Offering& run : runs) DQUOB_RETURN_IF_ERROR(CheckJoins(*run.spec, common));
  return std::make_shared<const FeedSpec>(std::move(common));
}

absl::StatusOr<std::shared_ptr<Feed>> OpenSupply(const Supply& supply, const CopyOptions& copies,
                                                 bool for_rule, Env& env) {
  if (supply.runs.size() == 1 && !supply.may_grow) {
    const Offering& run = supply.runs.front();
    if (run.local != nullptr) return run.local->ForReader(for_rule);
    return run.supplier->Copy(run.spec, copies);
  }
  auto merged = std::make_shared<MergedFeed>(env, supply.spec, copies);
  StreamBatch nothing_to_ask;
  for (const Offering& run : supply.runs) {
    DQUOB_RETURN_IF_ERROR(merged->Add(run, {}, nothing_to_ask));
  }
  return merged;
}

}  // namespace dquob
