#include "quoblet/catalog/feed.h"

#include <algorithm>
#include <atomic>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "channels/session/socket.h"
#include "quoblet/dataflow/running_rule.h"
#include "schemas/field_key.h"

namespace dquob {
namespace {

constexpr size_t kMaxRetainedBytes = size_t{256} << 20;

}  // namespace

uint64_t NewRunId() {
  static std::atomic<uint64_t> last = RandomId();
  return ++last;
}

absl::StatusOr<std::shared_ptr<Channel>> NewChannel(const FeedSpec& spec,
                                                    std::optional<Stamping> stamping) {
  if (!spec.retain) return std::make_shared<Channel>(stamping);
  Retained::KeyOf key_of;
  if (!spec.retain_key.empty()) {
    DQUOB_ASSIGN_OR_RETURN(FieldKey key, FieldKey::Resolve(spec.type.schema, spec.retain_key));
    key_of = [key = std::move(key)](Bytes record) { return key.Of(record); };
  }
  return std::make_shared<Channel>(stamping, Retained(std::move(key_of), kMaxRetainedBytes));
}

std::vector<const Feed*> Feed::Lineage() const {
  std::vector<const Feed*> lineage = {this};
  absl::flat_hash_set<const Feed*> seen = {this};
  for (size_t i = 0; i < lineage.size(); ++i) {
    const std::shared_ptr<RunningRule> rule = lineage[i]->running_rule();
    if (rule == nullptr) continue;
    for (const Reader& reader : rule->readers()) {
      if (seen.insert(reader.feed.get()).second) lineage.push_back(reader.feed.get());
    }
  }
  return lineage;
}

absl::Status ProducerGone(const std::string& channel) {
  return absl::UnavailableError("the producer of '" + channel + "' has gone");
}

bool Feed::Lost() const { return IsLoss(channel_->end_status().value_or(absl::OkStatus())); }

const std::shared_ptr<const FeedSpec>& Feed::Listed() {
  if (ended_spec_ == nullptr && channel_->ended()) {
    FeedSpec ended = *spec_;
    ended.end = channel_->end_status();
    ended_spec_ = std::make_shared<const FeedSpec>(std::move(ended));
  }
  return ended_spec_ != nullptr ? ended_spec_ : spec_;
}

bool Feed::Finishing() const {
  return channel_->ended() || std::ranges::all_of(Lineage(), [](const Feed* feed) {
           return feed->running_rule() != nullptr || feed->channel_->ended();
         });
}

}  // namespace dquob
