#include "query/join/limiter.h"

#include <tuple>
#include <utility>

#include "query/join/stage.h"

namespace dquob::join {

Limiter::Limiter(const JoinPlan& plan, Workspace& work)
    : plan_(plan),
      work_(work),
      account_(plan.memory),
      refusals_seen_(plan.memory ? plan.memory->refusals() : 0) {}

void Limiter::Inherit(Limiter& previous) {
  account_ = std::move(previous.account_);
  refusals_seen_ = previous.refusals_seen_;
}

void Limiter::Enforce() {
  for (size_t input = 0; input < plan_.inputs.size(); ++input) {
    if (plan_.inputs[input].window.info.enforced) ShrinkToSize(input, Loss::kHorizon);
  }
  ShrinkIfSpent();
  if (!Cover()) {
    ShrinkIfSpent();
    while (!Cover()) {
      if (const std::optional<size_t> victim = ChooseVictim()) {
        EvictOldest(*victim, Loss::kMemory);
      } else {
        account_.Take(Bytes() - account_.held());
      }
    }
    refusals_seen_ = account_.budget()->refusals();
  }
  for (const auto& window : work_.windows) window->Publish();
}

void Limiter::ShrinkToSize(size_t input, Loss why) {
  if (!plan_.inputs[input].window.info.sized()) return;
  Window& window = *work_.windows[input];
  const uint64_t size = window.gauge().cells().size.Get();
  while (window.held() > size) EvictOldest(input, why);
}

// Whichever operator was refused, the rows that were borrowed go first.
void Limiter::ShrinkIfSpent() {
  const MemoryBudget* budget = account_.budget();
  if (budget == nullptr || budget->refusals() == refusals_seen_) return;
  refusals_seen_ = budget->refusals();
  for (size_t input = 0; input < plan_.inputs.size(); ++input) ShrinkToSize(input, Loss::kMemory);
}

uint64_t Limiter::Bytes() const {
  uint64_t bytes = 0;
  for (const auto& window : work_.windows) bytes += window->bytes();
  return bytes;
}

bool Limiter::Cover() {
  const uint64_t bytes = Bytes();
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

void Limiter::EvictOldest(size_t input, Loss why) {
  Window& window = *work_.windows[input];
  Row& row = *window.oldest();
  ++row.references;
  while (row.uses != nullptr) row.uses->entry->store->stage().Evict(*row.uses->entry);
  row.counted = true;
  window.Release(row);
  work_.Lose(why, input);
}

}  // namespace dquob::join
