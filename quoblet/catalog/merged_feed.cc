#include "quoblet/catalog/merged_feed.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/catalog/repeat_filter.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// Lets the taps on several members use one predicate. The loop feeds them all, one at a time.
class SharedPredicate final : public Predicate {
 public:
  SharedPredicate(std::shared_ptr<Predicate> shared, bool is_tuned) : shared_(std::move(shared)) {
    outline = shared_->outline;
    if (is_tuned) tuner = shared_->tuner;
    if (Predicate* const scalars = shared_->without_vectors.get()) {
      without_vectors =
          std::make_unique<SharedPredicate>(std::shared_ptr<Predicate>(shared_, scalars), false);
    }
  }
  bool Accepts(const uint8_t* record, const Envelope& envelope) override {
    return shared_->Accepts(record, envelope);
  }
  bool ReadsTime() const override { return shared_->ReadsTime(); }

 private:
  const std::shared_ptr<Predicate> shared_;
};

// Null for a run whose events no other run can have.
Confluence::Gate GateAgainstRepeats(const FeedSpec& run,
                                    const std::shared_ptr<RepeatFilter>& repeats) {
  using Route = RepeatFilter::Route;
  if (!run.is_hosted && !run.is_pushed) return nullptr;
  return [repeats,
          route = run.is_hosted ? Route::kThroughHub : Route::kDirect](const Envelope& event) {
    return repeats->Admits(route, event.producer.epoch(), event.sequence);
  };
}

void AddOffered(const TapStats& more, TapStats& sum) {
  sum.offered += more.offered;
  sum.predicate_ns += more.predicate_ns;
}

}  // namespace

MergedFeed::MergedFeed(Env& env, std::shared_ptr<const FeedSpec> spec, const CopyOptions& copies)
    : Feed(std::move(spec), std::make_shared<Channel>(env.clock())), env_(env), copies_(copies) {}

absl::StatusOr<std::shared_ptr<Feed>> MergedFeed::Open(const Offering& run) const {
  DQUOB_RETURN_IF_ERROR(CheckJoins(*run.spec, *spec()));
  const Schema& schema = spec()->type.schema;
  // Its events have been verified only in the fields that its own type has.
  const absl::Status has_every_field = CheckExtends(run.spec->type.schema, schema);
  if (run.local != nullptr) {
    DQUOB_RETURN_IF_ERROR(Prefixed(Cat("'", run.spec->origin, "' and '", spec()->origin,
                                       "' both offer '", name(), "', with different fields"),
                                   has_every_field));
    return run.local;
  }
  CopyOptions copies = copies_;
  if (!run.spec->allow_blocking) copies.limits.overflow = Overflow::kDrop;
  if (has_every_field.ok()) return run.supplier->Copy(run.spec, copies);
  FeedSpec widened = *run.spec;
  widened.type.schema = schema;
  copies.is_shared = copies.narrows = false;
  return run.supplier->Copy(std::make_shared<const FeedSpec>(std::move(widened)), copies);
}

absl::Status MergedFeed::Add(const Offering& run, const Wait& wait, StreamBatch& batch) {
  DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<Feed> feed, Open(run));
  if (!readers_.empty() && !end()) ForgetEnded();
  const uint64_t id = ++last_member_;
  members_[id] = {run.spec, feed};
  if (wants_progress_) feed->WantProgress();
  for (const std::weak_ptr<Demanded>& each : demands_) {
    if (const auto demanded = each.lock()) {
      demanded->handles[id] = feed->Demand(demanded->need, &wait, batch);
    }
  }
  std::vector<std::shared_ptr<Tap>> taps;
  taps.reserve(readers_.size());
  for (auto& [order, reader] : readers_) {
    taps.push_back(NewTap(reader, id, {.since = wait.since, .made = env_.Now()}));
  }
  if (!taps.empty()) feed->Rewire({}, taps);
  return absl::OkStatus();
}

// So that a producer which restarts again and again leaves nothing behind.
void MergedFeed::ForgetEnded() {
  std::erase_if(members_, [&](const auto& entry) {
    const auto& [id, member] = entry;
    if (!member.feed->end()) return false;
    for (auto& [order, reader] : readers_) {
      const std::shared_ptr<Tap> tap = std::move(reader.taps.extract(id).mapped());
      AddOffered(member.feed->StatsOf(*tap), reader.of_departed);
      member.feed->Detach(tap);
    }
    for (const std::weak_ptr<Demanded>& each : demands_) {
      if (const auto demanded = each.lock()) demanded->handles.erase(id);
    }
    return true;
  });
}

bool MergedFeed::Has(const Offering& run) const {
  return std::ranges::any_of(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    return member.offered->family == run.spec->family &&
           (!member.feed->Lost() || member.offered == run.spec);
  });
}

std::vector<std::shared_ptr<Feed>> MergedFeed::members() {
  std::vector<std::shared_ptr<Feed>> feeds;
  feeds.reserve(members_.size());
  for (const auto& [id, member] : members_) feeds.push_back(member.feed);
  return feeds;
}

void MergedFeed::WantProgress() {
  wants_progress_ = true;
  for (const auto& [id, member] : members_) member.feed->WantProgress();
}

std::shared_ptr<void> MergedFeed::Demand(const Need& need, const Wait* wait, StreamBatch& batch) {
  auto demanded = std::make_shared<Demanded>(Demanded{need});
  for (const auto& [id, member] : members_) {
    demanded->handles[id] = member.feed->Demand(need, wait, batch);
  }
  if (demands_.size() == demands_.capacity()) {
    std::erase_if(demands_, [](const auto& each) { return each.expired(); });
  }
  demands_.push_back(demanded);
  return demanded;
}

MergedFeed::Reader MergedFeed::NewReader(const std::shared_ptr<Tap>& tap, const Reader* replaced) {
  const auto own = std::make_shared<Channel>(env_.clock());
  Reader reader{.confluence = std::make_shared<Confluence>(env_, own, tap->blocks()),
                .predicate = tap->TakePredicate(),
                .mode = tap->mode()};
  const TapStart start = std::exchange(tap->start(), {});
  // The members change taps at different events, so the old tap may have had what the new one gets.
  const bool carries_on =
      replaced != nullptr && !start.takes_retained && start.since.value_or(kNever) == kNever;
  reader.repeats = carries_on ? replaced->repeats : std::make_shared<RepeatFilter>();
  // The members' taps do the muting, each between two of its own events.
  own->SetMode(*tap, {.wants_progress = true});
  own->Attach(tap);
  reader.confluence->OnAllSealed([own, tap] { own->Detach(tap); });
  for (const auto& [id, member] : members_) NewTap(reader, id, start);
  return reader;
}

std::shared_ptr<Tap> MergedFeed::NewTap(Reader& reader, uint64_t member, const TapStart& start) {
  std::unique_ptr<Predicate> predicate;
  if (reader.predicate != nullptr) {
    predicate = std::make_unique<SharedPredicate>(reader.predicate, reader.taps.empty());
  }
  const FeedSpec& run = *members_.at(member).offered;
  std::shared_ptr<Sink> branch =
      reader.confluence->NewBranch(run.origin, GateAgainstRepeats(run, reader.repeats));
  return reader.taps[member] =
             std::make_shared<Tap>(std::move(predicate), std::move(branch), reader.mode, start);
}

void MergedFeed::Rewire(Channel::Taps remove, Channel::Taps add) {
  std::erase_if(former_, [](const auto& entry) { return entry.second.tap.expired(); });
  std::vector<const Reader*> leaving;
  for (const std::shared_ptr<Tap>& tap : remove) {
    const auto known = reader_of_.extract(tap.get());
    if (!known) continue;
    Former& former =
        former_[tap.get()] = {tap, std::move(readers_.extract(known.mapped()).mapped())};
    leaving.push_back(&former.reader);
  }
  std::vector<const Reader*> joining;
  for (const std::shared_ptr<Tap>& tap : add) {
    reader_of_[tap.get()] = ++last_reader_;
    const Reader* replaced =
        leaving.empty() ? nullptr : leaving[std::min(joining.size(), leaving.size() - 1)];
    joining.push_back(&(readers_[last_reader_] = NewReader(tap, replaced)));
  }
  for (const auto& [id, member] : members_) {
    std::vector<std::shared_ptr<Tap>> old_taps;
    std::vector<std::shared_ptr<Tap>> new_taps;
    old_taps.reserve(leaving.size());
    new_taps.reserve(joining.size());
    for (const Reader* reader : leaving) old_taps.push_back(reader->taps.at(id));
    for (const Reader* reader : joining) new_taps.push_back(reader->taps.at(id));
    member.feed->Rewire(old_taps, new_taps);
  }
}

void MergedFeed::SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) {
  const auto known = reader_of_.find(tap.get());
  if (known == reader_of_.end()) return channel()->SetMode(*tap, mode);  // It is not attached yet.
  Reader& reader = readers_.at(known->second);
  reader.mode = mode;
  for (const auto& [id, own] : reader.taps) members_.at(id).feed->SetMode(own, mode);
}

const MergedFeed::Reader* MergedFeed::Find(const Tap& tap) const {
  if (const auto known = reader_of_.find(&tap); known != reader_of_.end())
    return &readers_.at(known->second);
  const auto former = former_.find(&tap);
  return former != former_.end() && !former->second.tap.expired() ? &former->second.reader
                                                                  : nullptr;
}

TapStats MergedFeed::StatsOf(const Tap& tap) const {
  const Reader* const reader = Find(tap);
  if (reader == nullptr) return {};
  const TapStats passed = reader->confluence->channel()->StatsOf(tap);
  TapStats stats = reader->of_departed;
  stats.passed = passed.passed;
  stats.queue = passed.queue;
  for (const auto& [id, own] : reader->taps) {
    const auto member = members_.find(id);
    AddOffered(member != members_.end() ? member->second.feed->StatsOf(*own)
                                        : own->FinalStats().value_or(TapStats()),
               stats);
  }
  return stats;
}

Instant MergedFeed::IdleAt(Instant now) const {
  Instant idle = now;
  for (const auto& [id, member] : members_) idle = std::min(idle, member.feed->IdleAt(now));
  return idle;
}

std::optional<std::vector<const Feed*>> MergedFeed::Inputs() const {
  std::vector<const Feed*> inputs;
  inputs.reserve(members_.size());
  for (const auto& [id, member] : members_) inputs.push_back(member.feed.get());
  return inputs;
}

std::optional<absl::Status> MergedFeed::end() const {
  absl::Status status;
  for (const auto& [id, member] : members_) {
    const std::optional<absl::Status> own = member.feed->end();
    if (!own) return std::nullopt;
    status.Update(*own);
  }
  return status;
}

}  // namespace dquob
