#include "query/join/stage.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query/expr/numbers.h"
#include "query/state/until.h"

namespace dquob::join {
namespace {

// `clocks`, and those that the stage must report on for these inputs, each once.
Store::Layout Watching(Store::Layout layout, const StagePlan& plan) {
  std::vector<Clock> wanted = std::exchange(layout.clocks, {});
  wanted.insert(wanted.end(), plan.watched.begin(), plan.watched.end());
  for (const Clock clock : wanted) {
    if (std::ranges::count(layout.inputs, clock.input) > 0 &&
        std::ranges::count(layout.clocks, clock) == 0) {
      layout.clocks.push_back(clock);
    }
  }
  return layout;
}

Store::Layout LeftLayout(const Stage::Setting& setting, size_t agendas, size_t note_bytes) {
  const StagePlan& plan = setting.plan;
  Store::Layout layout{.side = &Bucket::left,
                       .inputs = setting.left_inputs,
                       .index = plan.index.left,
                       .clocks = {plan.left_expiry.left},
                       .agendas = agendas + (plan.left_deadline.exists() ? 1 : 0),
                       .note_bytes = note_bytes};
  // A tuple that waits for its pick still needs the rows that it might be given.
  if (plan.pick != Pick::kAll) {
    layout.clocks.push_back(plan.right_expiry.left);
    std::ranges::copy(plan.right_deadline.clocks, std::back_inserter(layout.clocks));
  }
  return Watching(std::move(layout), plan);
}

Store::Layout RightLayout(const StagePlan& plan, size_t agendas, size_t note_bytes) {
  return Watching({.side = &Bucket::right,
                   .inputs = {plan.input},
                   .index = plan.index.right,
                   .clocks = {plan.right_expiry.right},
                   .agendas = agendas + (plan.right_deadline.exists() ? 1 : 0),
                   .note_bytes = note_bytes},
                  plan);
}

void CountAsMatched(Row* row) {
  if (row == nullptr || row->counted) return;
  row->counted = true;
  row->window->gauge().cells().matched.Add();
}

}  // namespace

Stage::Stage(const Setting& setting, Extras left, Extras right)
    : plan_(setting.plan),
      work_(setting.work),
      left_(*this, buckets_, LeftLayout(setting, left.agendas, left.note_bytes)),
      right_(*this, buckets_, RightLayout(plan_, right.agendas, right.note_bytes)),
      frontier_(2 * work_.windows.size(), Progress::kNone),
      skews_(plan_, work_),
      next_(setting.next),
      left_key_(plan_.left_keys, KeyReader::Unknown::kMatchesNothing),
      right_key_(plan_.right_keys, KeyReader::Unknown::kMatchesNothing),
      left_deadline_(plan_.left_deadline),
      right_deadline_(plan_.right_deadline),
      gate_(plan_.gate),
      right_gate_(plan_.right_gate),
      condition_(plan_.condition),
      after_(plan_.after) {
  for (const Clock clock : plan_.watched) {
    watched_.emplace_back(clock.position(),
                          &(clock.input == plan_.input ? right_ : left_).By(clock));
  }
  for (const Band* band : {&plan_.index, &plan_.left_expiry, &plan_.right_expiry}) {
    const size_t input = band->left.input;
    if (band->has_end() && setting.left_inputs.size() > 1 &&
        std::ranges::count(needed_, input) == 0) {
      needed_.push_back(input);
    }
  }
}

void Stage::Settle(Frontier& frontier) {
  std::ranges::copy(frontier, frontier_.begin());
  Expire();
  for (const auto& [position, entries] : watched_) {
    if (!entries->empty())
      frontier[position] = std::min<Wide>(frontier[position], entries->first()->value);
  }
}

size_t Stage::Depth() const {
  const std::vector<StagePlan>& stages = work_.plan.stages;
  return static_cast<size_t>(std::ranges::find(stages, plan_.input, &StagePlan::input) -
                             stages.begin());
}

void Stage::NoteMissing(size_t input, Progress newest) {
  missing_.resize(work_.windows.size());
  Extend(missing_[input], newest);
  next_.NoteMissing(input, newest);
}

void Stage::Evict(Entry& entry, size_t input, const Row& row) {
  Successor& deprived = entry.store == &left_ ? *this : next_;
  deprived.NoteMissing(input, {row.event.envelope.time_ns, row.event.envelope.step});
  if (entry.store == &right_ && entry.bucket != nullptr) {
    evicted_low_ = std::min<Wide>(evicted_low_, entry.in_bucket.value);
    evicted_high_ = std::max<Wide>(evicted_high_, entry.in_bucket.value);
  }
  entry.store->Remove(entry);
}

Wide Stage::UnreportedOnLeft(Clock clock) const {
  Wide most = 0;
  for (const size_t input : left_.layout().inputs) {
    most = std::max(most, Unreported({input, clock.step}));
  }
  return most;
}

Progress Stage::UntilSuperseded(const Entry& right) const {
  const Link* next = right.bucket != nullptr ? right.in_bucket.next : nullptr;
  if (!plan_.supersedes || next == nullptr) return kForEver;
  const Clock clock = plan_.index.left;
  Progress last_left = kForEver;
  (clock.step ? last_left.step : last_left.time_ns) =
      expr::Saturate(next->value - plan_.index.high - 1);
  return work_.Until(clock.input, last_left);
}

// Keys and bands may hold parameters, so each entry is filed afresh.
void Stage::Inherit(Stage& previous) {
  const auto take = [&](Store& from, Store& to) {
    while (const Link* oldest = from.all().first()) {
      Entry& old = *oldest->entry;
      from.Load(old, work_.tuple);
      const std::optional<Key> key = &to == &left_ ? LeftKey() : RightKey();
      Window& payer = &to == &left_ ? left_window() : right_window();
      Entry& entry = to.Add(work_.tuple, key ? &buckets_.Make(*key, payer) : nullptr);
      entry.matched = old.matched;
      entry.cohort = old.cohort;
      if ((&to == &left_ ? plan_.left_deadline : plan_.right_deadline).exists()) {
        SetDeadline(entry, &to == &left_ ? LeftDeadline() : RightDeadline());
      }
      Adopt(entry);
      from.Remove(old);
    }
  };
  take(previous.left_, left_);
  take(previous.right_, right_);
  missing_ = previous.missing_;
  evicted_low_ = previous.evicted_low_;
  evicted_high_ = previous.evicted_high_;
  if (evicted_low_ <= evicted_high_ && plan_.index.right != previous.plan_.index.right) {
    evicted_low_ = -kEnded;
    evicted_high_ = kEnded;
  }
}

std::optional<Key> Stage::LeftKey() {
  // A band's clock is one that a comparison reads, and with NULL that is never true.
  for (const size_t input : needed_) {
    if (work_.tuple[input] == nullptr) return std::nullopt;
  }
  return work_.Passes(gate_) ? work_.KeyOf(left_key_) : std::nullopt;
}

void Stage::PassOn() {
  if (work_.Passes(after_)) next_.AddLeft();
}

void Stage::CountMatch() {
  for (const size_t input : left_.layout().inputs) CountAsMatched(work_.tuple[input]);
  CountAsMatched(work_.tuple[plan_.input]);
}

void Stage::PassOnMatch() {
  CountMatch();
  PassOn();
}

[[gnu::noinline]] void Stage::PassOnUnmatched() {
  if (!plan_.outer) return;
  work_.tuple.Set(plan_.input, nullptr);
  PassOn();
}

size_t Stage::FirstOnLeft() const {
  return *std::ranges::find_if(left_.layout().inputs,
                               [&](size_t input) { return work_.tuple[input] != nullptr; });
}

[[gnu::noinline]] void Stage::Omit(size_t input) {
  next_.NoteMissing(input, {work_.tuple[Clock{input, false}], work_.tuple[Clock{input, true}]});
}

[[gnu::noinline]] void Stage::Withhold(size_t input) {
  Omit(input);
  Row& row = *work_.tuple[input];
  row.counted = true;
  const Envelope& envelope = row.event.envelope;
  work_.Lose(Loss::kWithheld, input, 1, work_.Until(input, {envelope.time_ns, envelope.step}));
}

}  // namespace dquob::join
