#include "query/join/limiter.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "query/join/stage.h"

namespace dquob::join {
namespace {

bool AwaitsProgress(const Row& row) {
  for (const Use* use = row.uses; use != nullptr; use = use->next) {
    if (!use->entry->store->stage().AwaitsProgress(*use->entry)) return false;
  }
  return true;
}

}  // namespace

Limiter::Limiter(const JoinPlan& plan, Workspace& work)
    : plan_(plan),
      work_(work),
      enforces_sizes_(std::ranges::any_of(
          plan.inputs, [](const InputPlan& input) { return input.window.info.enforced; })),
      account_(plan.memory),
      refusals_seen_(plan.memory ? plan.memory->refusals() : 0) {}

void Limiter::Inherit(Limiter& previous) {
  account_ = std::move(previous.account_);
  refusals_seen_ = previous.refusals_seen_;
}

void Limiter::Enforce() {
  if (enforces_sizes_) EnforceSizes();
  const MemoryBudget* budget = account_.budget();
  const bool is_spent =
      budget != nullptr && (budget->refusals() != refusals_seen_ || budget->must_shed());
  if (!is_spent && Cover(Publish())) return;
  MakeRoom();
  Publish();
}

uint64_t Limiter::Publish() {
  uint64_t bytes = 0;
  for (const auto& window : work_.windows) {
    bytes += window->bytes();
    window->Publish();
  }
  return bytes;
}

[[gnu::noinline]] void Limiter::EnforceSizes() {
  for (size_t input = 0; input < plan_.inputs.size(); ++input) {
    if (plan_.inputs[input].window.info.enforced) KeepToHorizon(input);
  }
}

// Whichever of the query's operators was refused, the rows that were borrowed go first.
[[gnu::noinline]] void Limiter::MakeRoom() {
  for (size_t input = 0; input < plan_.inputs.size(); ++input) GiveUpBorrowed(input);
  while (!Cover(work_.Bytes()) || account_.MustShed()) {
    const std::optional<size_t> victim = ChooseVictim();
    if (!victim) {
      account_.Take(work_.Bytes() - account_.held());
      break;
    }
    Evict(*victim, *work_.windows[*victim]->oldest(), Loss::kMemory);
  }
  refusals_seen_ = account_.budget()->refusals();
}

// To evict a row that only waits for progress to be reported would be a Gap where nothing is lost.
void Limiter::KeepToHorizon(size_t input) {
  Window& window = *work_.windows[input];
  const uint64_t size = window.gauge().cells().size.Get();
  while (window.held() > size && window.spared() > 0 && !AwaitsProgress(*window.oldest())) {
    Evict(input, *window.oldest(), Loss::kHorizon);
  }
  while (window.held() - window.spared() > size) {
    if (Row& row = *window.oldest_unspared(); AwaitsProgress(row)) {
      window.SpareOne();
    } else {
      Evict(input, row, Loss::kHorizon);
    }
  }
}

void Limiter::GiveUpBorrowed(size_t input) {
  if (!plan_.inputs[input].window.info.sized()) return;
  Window& window = *work_.windows[input];
  const uint64_t size = window.gauge().cells().size.Get();
  while (window.held() > size) Evict(input, *window.oldest(), Loss::kMemory);
}

uint64_t Limiter::Room() const {
  const MemoryBudget* budget = account_.budget();
  return (budget != nullptr ? budget->room() : std::numeric_limits<uint64_t>::max()) / 2;
}

bool Limiter::Cover(uint64_t bytes) {
  if (bytes > account_.held()) return account_.TryTake(bytes - account_.held());
  account_.Release(account_.held() - bytes);
  return true;
}

// The largest window, but standing requests last, and never the only one of an input.
std::optional<size_t> Limiter::ChooseVictim() const {
  const auto rank = [&](size_t input) {
    return std::tuple(!plan_.inputs[input].window.standing(), work_.windows[input]->bytes());
  };
  std::optional<size_t> victim;
  for (size_t input = 0; input < plan_.inputs.size(); ++input) {
    const WindowPlan& window = plan_.inputs[input].window;
    if (work_.windows[input]->held() == 0 || (window.standing() && window.keys.empty())) continue;
    if (!victim || rank(input) > rank(*victim)) victim = input;
  }
  return victim;
}

Progress Limiter::Until(size_t input, const Row& row) const {
  const Envelope& envelope = row.event.envelope;
  Progress until = work_.Until(input, {envelope.time_ns, envelope.step});
  for (const Use* use = row.uses; use != nullptr; use = use->next) {
    const Stage& stage = use->entry->store->stage();
    if (stage.input() != input) continue;
    const Progress superseded = stage.UntilSuperseded(*use->entry);
    until = {std::min(until.time_ns, superseded.time_ns), std::min(until.step, superseded.step)};
  }
  return until;
}

void Limiter::Evict(size_t input, Row& row, Loss why) {
  const Progress until = Until(input, row);
  ++row.references;
  while (row.uses != nullptr) row.uses->entry->store->stage().Evict(*row.uses->entry, input, row);
  row.counted = true;
  row.window->NoteEviction(row);
  row.window->Release(row);
  work_.Lose(why, input, 1, until);
}

}  // namespace dquob::join
