// Who is in a TapSet. What an event goes through is in tap_set_events.cc.
#include "channels/tap_set.h"

#include <bit>
#include <utility>

#include "channels/tuner.h"

namespace dquob {
namespace {

// Up to this many predicates are quicker to run than to look up.
constexpr size_t kMaxScannedTests = 4;
constexpr size_t kSinksAtATime = 64;

bool ReadsTime(const Predicate* predicate) {
  return predicate != nullptr && predicate->ReadsTime();
}

}  // namespace

void TapSet::Add(const std::shared_ptr<Tap>& tap, TapMode mode) {
  members_[tap->serial_] = {.tap = tap, .sink = tap->sink_.get(), .serial = tap->serial_};
  matched_.clear();
  if (members_.size() > matched_.capacity()) matched_.reserve(2 * members_.size());
  SetMode(*tap, mode);
}

std::shared_ptr<Tap> TapSet::Remove(Tap& tap) {
  SetMode(tap, {.muted = true});
  full_.erase(tap.serial_);
  matched_.clear();
  return std::move(members_.extract(tap.serial_).mapped().tap);
}

std::vector<std::shared_ptr<Tap>> TapSet::Followers() const {
  std::vector<std::shared_ptr<Tap>> taps;
  taps.reserve(followers_.size());
  for (const auto& [serial, member] : followers_) taps.push_back(member->tap);
  return taps;
}

void TapSet::Seal(Tap& tap) {
  lost_by_departed_ += tap.sink_->level().lost;
  tap.is_sealed_.store(true, std::memory_order_release);
  tap.sink_->Seal();
}

void TapSet::SetMode(Tap& tap, TapMode mode) {
  Member& member = members_.at(tap.serial_);
  const auto file = [&](Members& members, bool belongs) {
    members.erase(member.serial);
    if (belongs) members[member.serial] = &member;
  };
  file(followers_, mode.wants_progress);
  file(deferrable_, mode.deferrable);
  if (mode.muted == (member.test == nullptr)) return;
  if (mode.muted) {
    Mute(member);
  } else {
    Listen(member);
  }
  looks_up_ = tests_.size() > kMaxScannedTests;
  few_.clear();
  if (looks_up_) return;
  for (auto& [id, test] : tests_) few_.push_back(&test);
  NoteTrail();
}

void TapSet::NoteTrail() {
  trail_ = {};
  if (few_.empty()) return;
  const Test& test = *static_cast<const Test*>(few_.front());
  trail_ = {.candidates = few_.data(),
            .test = &test,
            .tuner = test.tuner,
            .predicate = test.predicate,
            .matched = matched_.data(),
            .member = test.leader,
            .sink = test.leader->sink};
}

void TapSet::Listen(Member& member) {
  Predicate* const predicate = member.tap->predicate_.get();
  const Outline* const outline = member.tap->outline_.get();
  const auto same = outline != nullptr ? shareable_.find(outline->signature) : shareable_.end();
  if (predicate == nullptr && takes_all_ != nullptr) {
    member.test = takes_all_;
  } else if (same != shareable_.end()) {
    member.test = same->second;
  } else {
    const uint64_t id = tests_.empty() ? 0 : tests_.rbegin()->first + 1;
    Test& test = tests_[id];
    test.id = id;
    test.outline = member.tap->outline_;
    if (outline != nullptr && !outline->signature.empty()) shareable_[outline->signature] = &test;
    if (predicate == nullptr) takes_all_ = &test;
    index_.Add(test);
    member.test = &test;
  }
  member.test->members[member.serial] = &member;
  member.test->in_order.clear();
  member.test->in_order.reserve(std::bit_ceil(member.test->members.size()));
  const bool brings_a_tuner = member.test->tuner == nullptr && predicate && predicate->tuner;
  if (member.test->leader == nullptr || brings_a_tuner) Lead(*member.test, member);
  member.in_before = in_;
  member.runs_before = member.test->runs;
  time_readers_ += ReadsTime(predicate) ? 1 : 0;
}

void TapSet::Mute(Member& member) {
  member.tap->earlier_ = StatsOf(*member.tap);
  member.passed = {};
  time_readers_ -= ReadsTime(member.tap->predicate_.get()) ? 1 : 0;
  Test& test = *std::exchange(member.test, nullptr);
  test.members.erase(member.serial);
  test.in_order.clear();
  if (!test.members.empty()) {
    if (test.leader == &member) Lead(test, *test.members.begin()->second);
    return;
  }
  index_.Remove(test);
  if (takes_all_ == &test) takes_all_ = nullptr;
  if (test.outline != nullptr) shareable_.erase(test.outline->signature);
  tests_.erase(uint64_t{test.id});
}

void TapSet::Lead(Test& test, Member& member) {
  Predicate* const own = member.tap->predicate_.get();
  test.leader = &member;
  test.tuner = own != nullptr ? own->tuner.get() : nullptr;
  test.predicate = test.tuner != nullptr ? test.tuner->InPlaceOf(own) : own;
}

TapStats TapSet::StatsOf(const Tap& tap) const {
  TapStats stats = tap.earlier_;
  const auto found = members_.find(tap.serial_);
  if (found == members_.end() || found->second.test == nullptr) return stats;
  const Member& member = found->second;
  const Traffic offered = in_ - member.in_before;
  stats.offered += offered;
  stats.deferred += is_deferred_ ? offered.events : 0;
  stats.passed += member.passed;
  const auto runs = static_cast<double>(member.test->runs - member.runs_before);
  stats.predicate_ns += static_cast<uint64_t>(member.test->mean_ns * runs);
  return stats;
}

void TapSet::CountLost(uint64_t events) {
  for (auto& [serial, member] : members_) {
    if (member.test != nullptr) member.tap->earlier_.queue.lost += events;
  }
}

Tap* TapSet::Find(uint64_t serial) const {
  const auto found = members_.find(serial);
  return found != members_.end() ? found->second.tap.get() : nullptr;
}

std::vector<uint64_t> TapSet::NewestDeferrable(size_t most) const {
  std::vector<uint64_t> serials;
  auto next = deferrable_.rbegin();
  for (; next != deferrable_.rend() && serials.size() < most; ++next)
    serials.push_back(next->first);
  return serials;
}

void TapSet::SomeSinks(uint64_t& after, std::vector<std::shared_ptr<Sink>>& sinks) const {
  auto next = members_.upper_bound(after);
  for (size_t n = 0; next != members_.end() && n < kSinksAtATime; ++next, ++n) {
    sinks.push_back(next->second.tap->sink_);
    after = next->first;
  }
}

}  // namespace dquob
