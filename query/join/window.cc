#include "query/join/window.h"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "base/status.h"
#include "channels/stamping.h"
#include "schemas/trusted_record.h"

namespace dquob::join {
namespace {

// A record's reference counts, schema and padding.
constexpr uint64_t kRecordOverhead = 64 + kBlockOverhead;

// A channel reports progress several times as often as this, unless it has none to report.
constexpr uint64_t kMostEventsPerProgress = 256;

uint64_t CostOfStanding(const std::string& key) {
  return sizeof(std::string) + 3 * sizeof(Row*) + key.size() + 2 * kBlockOverhead;
}

}  // namespace

void Window::MoveTo(std::shared_ptr<WindowGauge> gauge) {
  gauge->Inherit(*gauge_);
  gauge_ = std::move(gauge);
}

Row& Window::Admit(Event&& event) {
  Raise(newest_, {event.envelope.time_ns, event.envelope.step});
  return *new (pool_.Take()) Row(std::move(event), *this, admitted_++);
}

void Window::Hold(Row& row) {
  // One small record could otherwise keep alive a whole batch, which no budget has counted.
  TrustedRecord::Unbatch(row.event.record);
  row.held = true;
  row.older = last_;
  (last_ != nullptr ? last_->newer : oldest_) = &row;
  last_ = &row;
  ++held_;
  bytes_ += CostOf(row);
}

void Window::SpareOne() {
  last_spared_ = oldest_unspared();
  last_spared_->spared = true;
  ++spared_;
}

uint64_t Window::CostOf(const Row& row) const {
  return pool_.cost() + kRecordOverhead + row.event.record.bytes().size();
}

void Window::Destroy(Row& row) {
  if (!row.counted) gauge_->cells().unmatched.Add();
  if (row.standing_key != nullptr) StandDown(row);
  if (row.spared) {
    --spared_;
    if (last_spared_ == &row) last_spared_ = row.older;
  }
  if (row.held) {
    (row.older != nullptr ? row.older->newer : oldest_) = row.newer;
    (row.newer != nullptr ? row.newer->older : last_) = row.older;
    --held_;
    bytes_ -= CostOf(row);
  }
  std::destroy_at(&row);
  pool_.Give(&row);
}

[[gnu::noinline]] Row* Window::Standing(std::string_view key) const {
  const auto found = standing_.find(ToAbsl(key));
  return found == standing_.end() ? nullptr : found->second;
}

[[gnu::noinline]] void Window::Stand(std::string_view key, Row& row) {
  row.standing_key = &standing_.emplace(key, &row).first->first;
  bytes_ += CostOfStanding(*row.standing_key);
}

[[gnu::noinline]] void Window::StandDown(Row& row) {
  bytes_ -= CostOfStanding(*row.standing_key);
  standing_.erase(standing_.find(*std::exchange(row.standing_key, nullptr)));
}

// Progress keeps its distance behind the newest event.
Wide Window::Unreported(Clock clock) const {
  if (ended_ || admitted_ - admitted_then_ > kMostEventsPerProgress) return 0;
  const auto of = [&](Progress at) { return Wide{clock.step ? at.step : at.time_ns}; };
  return std::max<Wide>(of(newest_) - std::max(of(newest_then_), of(progress_)), 0);
}

void Window::Advance(Progress progress) {
  newest_then_ = newest_;
  admitted_then_ = admitted_;
  const Progress before = progress_;
  Raise(progress_, progress);
  if (progress_ != before) ++advances_;
  gauge_->cells().time_ns.Set(progress_.time_ns);
  gauge_->cells().step.Set(progress_.step);
}

void Window::End() {
  ended_ = true;
  gauge_->cells().ended.Set(true);
}

}  // namespace dquob::join
