#include "store/jetstream/stored_execution.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "base/status.h"

namespace dquob::jetstream {
namespace {

// How long one quiet input is waited on, while there are others to look at.
constexpr Nanos kTurn = std::chrono::milliseconds(5);

bool IsEvent(const Item& item) { return item.event() != nullptr; }

// An order that owes nothing to the order in which they were made.
void SortResults(std::vector<Item>& results) {
  const auto end = std::ranges::find_if(results, [](const Item& item) {
    return item.progress() != nullptr || item.end() != nullptr;
  });
  const auto events = std::stable_partition(results.begin(), end, std::not_fn(IsEvent));
  std::stable_sort(events, end, [](const Item& a, const Item& b) {
    const auto& [x, first] = *a.event();
    const auto& [y, second] = *b.event();
    if (x.time_ns != y.time_ns) return x.time_ns < y.time_ns;
    if (x.step != y.step) return x.step < y.step;
    return std::ranges::lexicographical_compare(first.bytes(), second.bytes());
  });
}

int64_t Behind(int64_t progress, std::optional<int64_t> reach) {
  // Twice, as a row that was wrongly left unmatched in a replay must be out of reach too.
  int64_t floor = 0;
  return !reach || __builtin_sub_overflow(progress, 2 * *reach, &floor) ? Progress::kNone : floor;
}

std::vector<Item> LossesOfReplay(const Store& store, const Reader::Delivery& delivery) {
  if (delivery.is_rollback) return {RollbackGap(store)};
  if (!delivery.is_incomplete) return {};
  Gap gap = Expired(store.name());
  gap.detail += ", so the query's windows could not be rebuilt in full";
  return {std::move(gap)};
}

}  // namespace

absl::StatusOr<std::unique_ptr<StoredExecution>> StoredExecution::Start(const StoredQuery& query,
                                                                        Place place,
                                                                        Reader::Ends ends) {
  // A replay takes every result that it repeats to have been given.
  StoredQuery as_stored = query;
  as_stored.options.closes_early = place.closes_early;
  if (!place.closes_early) DQUOB_RETURN_IF_ERROR(as_stored.Prepare(query.share, query.resumes));
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules, as_stored.Compile());
  std::unique_ptr<StoredExecution> run(
      new StoredExecution(query, std::move(place), std::move(rules)));
  run->reach_ = as_stored.traits.reach;
  for (size_t i = 0; i < query.stores.size(); ++i) {
    const Reader::Options options{.share = query.share,
                                  .ends = run->IsStanding(i) ? Reader::Ends::kNone : ends,
                                  .holds_events = query.resumes && query.traits.is_stateful};
    run->readers_.push_back(
        std::make_unique<Reader>(query.stores[i], options, run->after_.cursors[i]));
  }
  if (run->after_.done > 0 && run->after_.at_end) run->readers_[run->after_.input]->RepeatEnd();
  return run;
}

StoredExecution::StoredExecution(const StoredQuery& query, Place place,
                                 std::vector<CompiledRule> rules)
    : query_(query),
      pipeline_(std::move(rules), query.ChannelNames(), query.limits),
      before_(place),
      after_(std::move(place)) {}

bool StoredExecution::IsStanding(size_t input) const {
  return query_.traits.standing.contains(query_.stores[input].name());
}

std::vector<size_t> StoredExecution::Candidates() const {
  const bool replays = std::ranges::any_of(readers_, &Reader::is_replaying);
  if (!replays && after_.done > 0) return {after_.input};
  std::vector<size_t> inputs;
  for (size_t i = 0; i < readers_.size(); ++i) {
    if (replays ? readers_[i]->is_replaying() : !readers_[i]->cursor().ended) inputs.push_back(i);
  }
  // Keeping the inputs level in time keeps the windows small.
  std::ranges::sort(inputs, {}, [&](size_t i) {
    return std::tuple(!IsStanding(i), readers_[i]->progress().time_ns, i);
  });
  return inputs;
}

absl::StatusOr<std::optional<size_t>> StoredExecution::Choose(Nanos timeout) {
  const std::vector<size_t> inputs = Candidates();
  if (inputs.empty()) return absl::InternalError("every channel has ended, and the query has not");
  size_t awaited = inputs.front();
  for (const size_t input : inputs) {
    if (inputs.size() == 1) break;
    DQUOB_ASSIGN_OR_RETURN(const bool is_ready, readers_[input]->Poll(Nanos()));
    if (is_ready) return input;
    if (readers_[input]->is_behind()) {
      awaited = input;
      break;
    }
  }
  if (inputs.size() > 1) timeout = std::min(timeout, kTurn);
  DQUOB_ASSIGN_OR_RETURN(const bool is_ready, readers_[awaited]->Poll(timeout));
  return is_ready ? std::optional(awaited) : std::nullopt;
}

absl::StatusOr<bool> StoredExecution::Step(Nanos timeout, const std::function<void()>& on_message) {
  DQUOB_ASSIGN_OR_RETURN(const std::optional<size_t> input, Choose(timeout));
  if (!input) return false;
  if (on_message) on_message();
  const bool is_replay = readers_[*input]->is_replaying();
  Reader::Delivery delivery = readers_[*input]->Take();
  const Instant start = Now();
  query_.meter->CountInput(delivery.items);
  Feed(*input, std::move(delivery.items));
  results_ = pipeline_.TakeResults();
  // The message whose results were partly given is among those that are lost.
  if (delivery.is_rollback && after_.input == *input) after_.done = 0;
  before_ = after_;
  if (is_replay) {
    results_ = LossesOfReplay(query_.stores[*input], delivery);
  } else {
    Conclude(*input, delivery);
  }
  query_.meter->CountResults(results_, Now() - start);
  return true;
}

void StoredExecution::Feed(size_t input, std::vector<Item> items) {
  const bool takes_all = IsStanding(input);
  for (Item& item : items) {
    const Event* event = item.event();
    const bool is_early = event != nullptr && (event->envelope.time_ns < after_.min_time_ns ||
                                               event->envelope.sequence < after_.min_sequence);
    if (takes_all || !is_early) pipeline_.Push(input, std::move(item));
  }
}

void StoredExecution::Conclude(size_t input, const Reader::Delivery& delivery) {
  if (query_.resumes && !query_.traits.is_orderly) SortResults(results_);
  // News of an expiry may come ahead of the step that was under way.
  if (delivery.message != 0 || delivery.is_end || std::ranges::any_of(results_, IsEvent)) {
    if (delivery.message != before_.message || delivery.is_end != before_.at_end) before_.done = 0;
    before_.input = input;
    before_.message = delivery.message;
    before_.at_end = delivery.is_end;
    after_.done = 0;
    uint64_t to_skip = before_.done;
    std::erase_if(results_, [&](const Item& item) {
      if (to_skip == 0 || !IsEvent(item)) return false;
      --to_skip;
      return true;
    });
  }
  const End* end = results_.empty() ? nullptr : results_.back().end();
  if (end != nullptr && !end->status.ok()) return;

  Forget();
  after_.finished = end != nullptr;
  for (size_t i = 0; i < readers_.size(); ++i) {
    Cursor& cursor = after_.cursors[i] = readers_[i]->cursor();
    if (!after_.finished || !cursor.ended) continue;
    // The query starts afresh with the channel's next run.
    cursor.ended = false;
    cursor.replay = 0;
    for (LaneState& lane : cursor.lanes) lane = {lane.run + 1, lane.events, lane.gaps};
  }
}

void StoredExecution::Forget() {
  Progress least{INT64_MAX, INT64_MAX};
  for (size_t i = 0; i < readers_.size(); ++i) {
    if (IsStanding(i) || readers_[i]->cursor().ended) continue;
    const Progress progress = readers_[i]->progress();
    least = {std::min(least.time_ns, progress.time_ns), std::min(least.step, progress.step)};
  }
  const Progress floor{Behind(least.time_ns, reach_.time_ns), Behind(least.step, reach_.steps)};
  for (size_t i = 0; i < readers_.size(); ++i) {
    if (!IsStanding(i)) readers_[i]->Forget(floor);
  }
}

Place StoredExecution::PlaceAfter(size_t count) const {
  // Progress comes last, and later progress makes up for it.
  if (count >= results_.size() || (results_[count].progress() && !results_.back().end())) {
    return after_;
  }
  Place place = before_;
  place.done += std::count_if(results_.begin(), results_.begin() + count, IsEvent);
  place.finished &= place.done == 0;
  return place;
}

}  // namespace dquob::jetstream
