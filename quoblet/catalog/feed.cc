#include "quoblet/catalog/feed.h"

#include <algorithm>
#include <atomic>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "schemas/field_key.h"

namespace dquob {

std::shared_ptr<const FeedSpec> NewRun(FeedSpec spec, Env& env) {
  spec.run = spec.family = env.RandomId();
  return std::make_shared<const FeedSpec>(std::move(spec));
}

absl::StatusOr<std::shared_ptr<Channel>> NewChannel(const FeedSpec& spec, const TimeSource& clock,
                                                    std::optional<Stamping> stamping) {
  if (!spec.retain) return std::make_shared<Channel>(stamping, std::nullopt, clock);
  Retained::KeyOf key_of;
  if (!spec.retain_key.empty()) {
    DQUOB_ASSIGN_OR_RETURN(FieldKey key, FieldKey::Resolve(spec.type.schema, spec.retain_key));
    key_of = [key = std::move(key)](Bytes record) { return key.Of(record); };
  }
  return std::make_shared<Channel>(stamping, Retained(std::move(key_of), kMaxRetainedBytes), clock);
}

void Feed::PutSeam(Seam seam, const Done<>& done) {
  channel_->Forward(SeamMark(seam));
  done(absl::OkStatus());
}

std::vector<const Feed*> Feed::Lineage() const {
  std::vector<const Feed*> lineage = {this};
  absl::flat_hash_set<const Feed*> seen = {this};
  for (size_t i = 0; i < lineage.size(); ++i) {
    for (const Feed* input : lineage[i]->Inputs().value_or(std::vector<const Feed*>())) {
      if (seen.insert(input).second) lineage.push_back(input);
    }
  }
  return lineage;
}

absl::Status ProducerGone(const std::string& channel) {
  return absl::UnavailableError("the producer of '" + channel + "' has gone");
}

const std::shared_ptr<const FeedSpec>& Feed::Listed() {
  if (!listed_->end && channel_->ended()) {
    FeedSpec ended = *listed_;
    ended.end = channel_->end_status();
    listed_ = std::make_shared<const FeedSpec>(std::move(ended));
  }
  return listed_;
}

bool Feed::CloseToNewcomers(Instant now) {
  if (closed_at() != kNever) return false;
  FeedSpec closed = *listed_;
  closed.closed_at = now;
  listed_ = std::make_shared<const FeedSpec>(std::move(closed));
  return true;
}

bool Feed::Finishing() const {
  return end() || std::ranges::all_of(
                      Lineage(), [](const Feed* feed) { return feed->Inputs() || feed->end(); });
}

}  // namespace dquob
