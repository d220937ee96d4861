#ifndef DQUOB_TESTS_JOIN_RIG_H_
#define DQUOB_TESTS_JOIN_RIG_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "channels/filter.h"
#include "query/compiler.h"
#include "query/state/window_gauge.h"

namespace dquob {

// An event of the channels A, B and C, whose `_time` is `t` and whose `_step` is `s`.
struct Sample {
  int64_t id = 0;
  int64_t t = 0;
  int64_t s = 0;
  std::optional<int64_t> k = 0;
  int64_t v = 0;
  bool late_time = false;
  bool late_step = false;
};

Event EventOf(const Sample& sample);

// Statements over those channels; all of them, or the last.
absl::StatusOr<std::vector<CompiledRule>> CompileAllOverSamples(std::string_view sql,
                                                                CompileOptions options = {});
absl::StatusOr<CompiledRule> CompileOverSamples(std::string_view sql, CompileOptions options = {});

// Drives one join as a node would, and fails the test if its results are not a proper stream.
class JoinRig final : private Emitter {
 public:
  explicit JoinRig(std::string sql, CompileOptions options = {});

  // Each goes to every input that reads the channel.
  void Push(char channel, const Sample& sample) { Deliver(channel, EventOf(sample)); }
  void Advance(char channel, int64_t time_ns, int64_t step = Progress::kNone) {
    Deliver(channel, Progress{time_ns, step});
  }
  void Close(char channel, const absl::Status& status = {}) { Deliver(channel, End{status}); }
  void Deliver(char channel, const Item& item);

  void Tick(int64_t milliseconds);
  // Says that the channel's producers had nothing to send at that time.
  void HeardIdle(char channel, int64_t milliseconds);
  void SetParameters(const Parameters& parameters);
  void Abandon() { rule_.filter->Abandon(*this); }

  // Since the last call: each result's values, with spaces between.
  std::vector<std::string> TakeRows();

  const CompiledRule& rule() const { return rule_; }
  WindowGauge& gauge(size_t input) const { return *rule_.windows[input]; }
  WindowFigures figures(size_t input) const { return gauge(input).Read(); }
  const std::vector<Gap>& gaps() const { return gaps_; }
  // The sum of the counts of the gaps for `reason` whose detail holds `word`.
  uint64_t Lost(Gap::Reason reason, std::string_view word = "") const;
  // The greatest of the LateJoin marks, which are not among the gaps.
  Progress left_out() const { return left_out_; }
  // The time and step of every result.
  const std::vector<Progress>& stamps() const { return stamps_; }
  const Event& last_event() const { return last_event_; }
  Progress progress() const { return progress_; }
  const std::optional<absl::Status>& end() const { return end_; }

 private:
  void Emit(Item item) override;
  void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}

  const std::string sql_;
  CompileOptions options_;
  CompiledRule rule_;
  std::vector<std::string> rows_;
  std::vector<Gap> gaps_;
  std::vector<Progress> stamps_;
  Event last_event_;
  Progress progress_;
  Progress left_out_;
  std::optional<absl::Status> end_;
};

}  // namespace dquob

#endif  // DQUOB_TESTS_JOIN_RIG_H_
