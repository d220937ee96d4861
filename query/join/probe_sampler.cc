#include "query/join/probe_sampler.h"

#include <algorithm>
#include <utility>

namespace dquob::join {
namespace {

// From each end of a window: a match lies near the newest rows, unless the hub lags.
constexpr uint64_t kRowsToLookBack = 1024;
// How long to follow a row that no bound will ever finish with.
constexpr uint64_t kEventsToFollow = 256;

std::optional<expr::Condition> CompileAlone(const Check& check) {
  if (check.condition == nullptr) return std::nullopt;
  return expr::Condition(check.condition);
}

}  // namespace

ProbeSampler::ProbeSampler(const ProbePlan& plan, Workspace& work)
    : plan_(plan), work_(work), inputs_(work.windows.size()) {
  for (const StagePlan& pair : plan.pairs) {
    probes_.push_back({.plan = pair,
                       .hub_key = {pair.left_keys, KeyReader::Unknown::kMatchesNothing},
                       .own_key = {pair.right_keys, KeyReader::Unknown::kMatchesNothing},
                       .gate = CompileAlone(pair.gate),
                       .condition = CompileAlone(pair.condition)});
  }
}

[[gnu::noinline]] void ProbeSampler::Begin(const Row& row) {
  if (!plan_.ordering->BeginSample(countdown_)) return;
  began_ = plan_.ordering->Now();
  followed_ = tried_ = 0;
  inputs_[plan_.hub] = expr::RowInput::Of(hub_.emplace(row.event));
  for (Probe& probe : probes_) {
    const Band& band = probe.plan.index;
    probe.low = band.left.Of(row.event.envelope) + band.low;
    probe.high = band.left.Of(row.event.envelope) + band.high;
    probe.candidates = probe.matches = 0;
    probe.key.reset();
    if (probe.gate && !probe.gate->Test({.inputs = inputs_})) continue;
    probe.key = probe.hub_key.ReadBytes({.inputs = inputs_});
    LookBack(probe);
  }
}

void ProbeSampler::LookBack(Probe& probe) {
  const Window& window = *work_.windows[probe.plan.input];
  const uint64_t rows = std::min(window.held(), 2 * kRowsToLookBack);
  if (rows == 0) return;
  // With no bound, the rows in the middle are as likely to match as any.
  const bool bounded = probe.plan.index.has_low() && probe.plan.index.has_high();
  const double weight =
      bounded ? 1 : static_cast<double>(window.held()) / static_cast<double>(rows);
  const Row* older = window.oldest();
  const Row* newer = window.last();
  for (uint64_t i = 0; i < rows; ++i) {
    Try(probe,
        i % 2 == 0 ? *std::exchange(older, older->newer) : *std::exchange(newer, newer->older),
        weight);
  }
}

[[gnu::noinline]] void ProbeSampler::Follow(size_t input, const Row& row) {
  ++followed_;
  bool complete = true;
  for (Probe& probe : probes_) {
    if (probe.plan.input == input) Try(probe, row, 1);
    complete &= IsComplete(probe);
  }
  if (complete) End();
}

void ProbeSampler::Try(Probe& probe, const Row& row, double weight) {
  ++tried_;
  const int64_t at = probe.plan.index.right.Of(row.event.envelope);
  if (!probe.key || at < probe.low || at > probe.high) return;
  inputs_[probe.plan.input] = expr::RowInput::Of(row.event);
  if (probe.own_key.ReadBytes({.inputs = inputs_}) != *probe.key) return;
  probe.candidates += weight;
  if (!probe.condition || probe.condition->Test({.inputs = inputs_})) probe.matches += weight;
}

bool ProbeSampler::IsComplete(const Probe& probe) const {
  const Window& window = *work_.windows[probe.plan.input];
  const Clock clock = probe.plan.index.right;
  if (!probe.key || window.Reached(clock) + window.Unreported(clock) > probe.high) return true;
  return !probe.plan.index.has_high() && followed_ >= kEventsToFollow;
}

void ProbeSampler::End() {
  StepResults results;
  for (const Probe& probe : probes_) {
    results.push_back({.rows = static_cast<float>(probe.matches),
                       .ns = static_cast<float>(ProbePlan::kTupleNs +
                                                ProbePlan::kCandidateNs * probe.candidates)});
  }
  // The join has gone about its own work for nearly all of the time since the sample began.
  const auto elapsed_ns = static_cast<double>(Nanos(plan_.ordering->Now() - began_).count());
  const double spent_ns = ProbePlan::kCandidateNs * static_cast<double>(tried_ + followed_);
  plan_.ordering->EndSample(results, elapsed_ns - spent_ns, countdown_);
  hub_.reset();
}

}  // namespace dquob::join
