#include "query/join/window.h"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "channels/stamping.h"
#include "schemas/status.h"
#include "schemas/trusted_record.h"

namespace dquob::join {
namespace {

// A record's reference counts, schema and padding.
constexpr uint64_t kRecordOverhead = 64 + kBlockOverhead;

uint64_t CostOfStanding(const std::string& key) {
  return sizeof(std::string) + 3 * sizeof(Row*) + key.size() + 2 * kBlockOverhead;
}

}  // namespace

void Window::MoveTo(std::shared_ptr<WindowGauge> gauge) {
  gauge->Inherit(*gauge_);
  gauge_ = std::move(gauge);
}

Row& Window::Admit(Event&& event) {
  newest_time_ns_ = std::max(newest_time_ns_, event.envelope.time_ns);
  return *new (pool_.Take()) Row(std::move(event), *this, admitted_++);
}

void Window::Hold(Row& row) {
  // One small record could otherwise keep alive a whole batch, which no budget has counted.
  TrustedRecord::Unbatch(row.event.record);
  row.held = true;
  row.older = newest_;
  (newest_ != nullptr ? newest_->newer : oldest_) = &row;
  newest_ = &row;
  ++held_;
  bytes_ += CostOf(row);
}

uint64_t Window::CostOf(const Row& row) const {
  return pool_.cost() + kRecordOverhead + row.event.record.bytes().size();
}

void Window::Destroy(Row& row) {
  if (!row.counted) gauge_->cells().unmatched.Add();
  if (row.standing_key != nullptr) StandDown(row);
  if (row.held) {
    (row.older != nullptr ? row.older->newer : oldest_) = row.newer;
    (row.newer != nullptr ? row.newer->older : newest_) = row.older;
    --held_;
    bytes_ -= CostOf(row);
  }
  std::destroy_at(&row);
  pool_.Give(&row);
}

Row* Window::Standing(std::string_view key) const {
  const auto found = standing_.find(ToAbsl(key));
  return found == standing_.end() ? nullptr : found->second;
}

void Window::Stand(std::string_view key, Row& row) {
  row.standing_key = &standing_.emplace(key, &row).first->first;
  bytes_ += CostOfStanding(*row.standing_key);
}

void Window::StandDown(Row& row) {
  bytes_ -= CostOfStanding(*row.standing_key);
  standing_.erase(standing_.find(*std::exchange(row.standing_key, nullptr)));
}

void Window::Advance(Progress progress) {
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
