// The path of an item through a TapSet, and its timing.
#include <algorithm>
#include <iterator>
#include <new>

#include "channels/late_join.h"
#include "channels/seam.h"
#include "channels/tap_set.h"
#include "channels/tuner.h"

namespace dquob {
namespace {

// An event is timed this often. It is odd, so as not to keep step with a pattern in the events.
constexpr uint64_t kSampleEvery = 509;
// A predicate is quicker than the clock, so it is timed over several runs.
constexpr int kSampleRuns = 8;

double NanosSince(Instant start) { return static_cast<double>(Nanos(Now() - start).count()); }

void Blend(double& mean, double sample) {
  // A sample during which the thread lost its core must not count for much.
  mean = mean == 0 ? sample : mean + (std::min(sample, 4 * mean) - mean) / 4;
}

template <size_t kBytes>
[[gnu::always_inline]] inline void PrefetchBytes(const void* first) {
  constexpr size_t kLineBytes = 64;
  if (first == nullptr) return;
#pragma GCC unroll 16
  for (size_t at = 0; at < kBytes; at += kLineBytes) {
    __builtin_prefetch(static_cast<const char*>(first) + at);
  }
}

}  // namespace

void TapSet::Prefetch() const {
  // A predicate and a sink are of many kinds, which keep what an event needs near their start.
  constexpr size_t kPredicateBytes = 128;
  constexpr size_t kSinkBytes = 448;
  PrefetchBytes<sizeof(TapSet)>(this);
  PrefetchBytes<1>(trail_.candidates);
  PrefetchBytes<sizeof(Test)>(trail_.test);
  PrefetchBytes<1>(trail_.tuner);
  PrefetchBytes<kPredicateBytes>(trail_.predicate);
  PrefetchBytes<1>(trail_.matched);
  PrefetchBytes<sizeof(Member)>(trail_.member);
  PrefetchBytes<kSinkBytes>(trail_.sink);
}

const std::vector<OutlineIndex::Entry*>& TapSet::Candidates(const Offer& event) {
  return looks_up_ ? index_.Find(event.bytes().data(), event.envelope) : few_;
}

bool TapSet::Match(const Offer& event) {
  matched_.clear();
  size_t accepting = 0;
  for (OutlineIndex::Entry* candidate : Candidates(event)) {
    Test& test = *static_cast<Test*>(candidate);
    ++test.runs;
    if (test.tuner != nullptr && test.tuner->Due()) [[unlikely]] {
      Tune(test, event);
      NoteTrail();
    }
    if (!test.Accepts(event)) continue;
    ++accepting;
    if (test.members.size() == 1) {
      matched_.push_back(test.leader);
      continue;
    }
    ++test.group.turn;
    if (test.in_order.empty()) {
      for (const auto& [serial, member] : test.members) test.in_order.push_back(member);
    }
    matched_.insert(matched_.end(), test.in_order.begin(), test.in_order.end());
  }
  // The order in which readers are woken can reach their results, so it owes nothing to the index.
  if (accepting > 1 && !std::ranges::is_sorted(matched_, {}, &Member::serial)) {
    std::ranges::sort(matched_, {}, &Member::serial);
  }
  return !matched_.empty();
}

[[gnu::noinline]] void TapSet::Tune(Test& test, const Offer& event) {
  test.tuner->Tune(event.bytes().data(), event.envelope);
  Lead(test, *test.leader);
  if (test.members.size() == 1) return;

  // The others take samples in turn, so that each has figures and is ready to lead.
  auto next = test.members.upper_bound(test.last_sampled);
  while (next == test.members.end() || next->second == test.leader) {
    next = next == test.members.end() ? test.members.begin() : std::next(next);
  }
  test.last_sampled = next->first;
  Tuner* const other = next->second->tap->predicate_->tuner.get();
  if (other != nullptr) other->Sample(event.bytes().data(), event.envelope);
}

bool TapSet::MatchedHaveRoom(size_t bytes) const {
  return std::ranges::all_of(matched_,
                             [&](Member* member) { return member->sink->HasRoom(bytes); });
}

size_t TapSet::SpareOfMatched() const {
  size_t least = SIZE_MAX;
  for (const Member* member : matched_) least = std::min(least, member->sink->spare_bytes());
  return least;
}

size_t TapSet::untested_events() const {
  if (takes_all_ == nullptr || few_.size() != 1 || takes_all_->members.size() != 1) return 0;
  return is_timed_ ? (kSampleEvery - in_.events % kSampleEvery) % kSampleEvery : SIZE_MAX;
}

void TapSet::DeliverUntested(EventRun run, Traffic traffic) {
  Member& member = *takes_all_->leader;
  matched_.assign(1, &member);
  takes_all_->runs += traffic.events;
  member.passed += traffic;
  in_ += traffic;
  out_ += traffic;
  wanted_ += traffic.events;
  member.sink->PutRun(run);
}

void TapSet::Deliver(Offer& event) {
  if (is_timed_ && in_.events % kSampleEvery == 0) [[unlikely]] {
    DeliverAndTime(event);
  } else if (!matched_.empty()) {
    Hand(event);
  }
  in_.Count(event.bytes().size());
}

[[gnu::always_inline]] inline void TapSet::Put(Offer& event, Member& member) {
  try {
    if (member.test->members.size() == 1) return member.sink->PutEvent(event);
    member.sink->PutGroupEvent(event, member.test->group);
  } catch (const std::bad_alloc&) {
    member.sink->PutMark(OutOfMemory());
  }
}

void TapSet::Hand(Offer& event) {
  const size_t bytes = event.bytes().size();
  event.has_several_readers = matched_.size() > 1;
  for (Member* member : matched_) {
    Put(event, *member);
    member->passed.Count(bytes);
  }
  CountOut(bytes);
}

void TapSet::CountOut(size_t bytes) {
  out_ += {matched_.size(), matched_.size() * bytes};
  wanted_ += matched_.empty() ? 0 : 1;
}

void TapSet::DeliverAndTime(Offer& event) {
  const uint64_t samples = in_.events / kSampleEvery;
  if (samples > 0) total_match_ns_ += match_ns_ * kSampleEvery;
  Instant start = Now();
  Hand(event);
  // Most events may be rejected, so this one is not blended with a limit.
  deliver_ns_ += ((matched_.empty() ? 0 : NanosSince(start)) - deliver_ns_) / (samples > 0 ? 8 : 1);

  const std::vector<OutlineIndex::Entry*>& candidates = Candidates(event);
  const int runs = candidates.size() > kSampleRuns ? 1 : kSampleRuns;
  start = Now();
  for (int run = 0; run < runs; ++run) {
    for (OutlineIndex::Entry* candidate : Candidates(event)) {
      static_cast<Test*>(candidate)->Accepts(event);
    }
  }
  Blend(match_ns_, tests_.empty() ? 0 : NanosSince(start) / runs);

  if (candidates.empty()) return;
  Test& test = *static_cast<Test*>(candidates[samples % candidates.size()]);
  if (test.predicate == nullptr) return;
  start = Now();
  for (int run = 0; run < kSampleRuns; ++run) test.Accepts(event);
  Blend(test.mean_ns, NanosSince(start) / kSampleRuns);
}

double TapSet::DeliverAndCost(Offer& event, absl::FunctionRef<Instant()> clock, Costs& costs) {
  const auto time = [&](const auto& work) {
    const Instant before = clock();
    const Instant start = clock();
    work();
    // Less what reading the clock takes.
    return std::max(0.0, static_cast<double>(Nanos((clock() - start) - (start - before)).count()));
  };
  double sum = 0;
  for (OutlineIndex::Entry* candidate : Candidates(event)) {
    const Test& test = *static_cast<Test*>(candidate);
    const auto run_often = [&] {
      for (int run = 0; run < kSampleRuns; ++run) test.Accepts(event);
    };
    const double ns = time(run_often) / kSampleRuns;
    sum += ns;
    for (const auto& [serial, member] : test.members) {
      costs[serial] += ns / static_cast<double>(test.members.size());
    }
  }
  const size_t bytes = event.bytes().size();
  event.has_several_readers = matched_.size() > 1;
  for (Member* member : matched_) {
    const double ns = time([&] { Put(event, *member); });
    member->passed.Count(bytes);
    sum += ns;
    costs[member->serial] += ns;
  }
  CountOut(bytes);
  in_.Count(bytes);
  return sum;
}

bool TapSet::CouldWant(const Offer& event) {
  for (const auto& [id, test] : tests_) {
    Predicate* predicate = test.leader->tap->predicate_.get();
    if (predicate != nullptr && predicate->without_vectors)
      predicate = predicate->without_vectors.get();
    if (predicate == nullptr || predicate->Accepts(event.bytes().data(), event.envelope))
      return true;
  }
  in_.Count(event.bytes().size());
  return false;
}

const Sink* TapSet::FindFull() const {
  const auto full =
      std::ranges::find_if(matched_, [](Member* member) { return member->sink->is_full(); });
  return full != matched_.end() ? (*full)->sink : nullptr;
}

bool TapSet::NoteFull(size_t bytes) {
  bool have_room = true;
  for (Member* member : matched_) {
    if (member->sink->HasRoom(bytes)) continue;
    full_[member->serial] = member;
    have_room = false;
  }
  return have_room;
}

bool TapSet::PutMark(const Item& mark) {
  if (mark.progress() != nullptr) {
    for (const auto& [serial, member] : followers_) member->sink->PutMark(mark);
    return true;
  }
  matched_.clear();
  const bool is_late_join = AsLateJoin(mark) != nullptr;
  const std::optional<Seam> seam = AsSeam(mark);
  for (auto& [serial, member] : members_) {
    if (seam && !member.sink->TakesSeam(seam->key)) continue;
    // A disabled rule is not joining, and its readers' windows are as whole as they were.
    if (is_late_join && member.test == nullptr) continue;
    member.sink->PassMark(mark);
    matched_.push_back(&member);
  }
  return NoteFull(1);
}

bool TapSet::FullHaveRoom(size_t bytes) {
  while (!full_.empty() && full_.begin()->second->sink->HasRoom(bytes)) full_.erase(full_.begin());
  return full_.empty();
}

bool TapSet::FullWant(const Offer& event) const {
  return std::ranges::any_of(full_, [&](const auto& entry) {
    const Member& member = *entry.second;
    return member.test != nullptr && member.test->Accepts(event) &&
           !member.sink->HasRoom(event.bytes().size());
  });
}

void TapSet::AddTotals(ChannelTotals& totals) const {
  totals.out += out_;
  totals.wanted += wanted_;
  const uint64_t since_sample = in_.events == 0 ? 0 : (in_.events - 1) % kSampleEvery + 1;
  totals.predicate_ns +=
      static_cast<uint64_t>(total_match_ns_ + match_ns_ * static_cast<double>(since_sample));
  totals.queues.lost += lost_by_departed_;
}

}  // namespace dquob
