#include "tests/join/rig.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "dquob/record_builder.h"
#include "query/script.h"

namespace dquob {
namespace {

const Schema& SampleSchema() {
  static const Schema kSchema = *Schema::FromText(
      "table Sample { id: long; t: long; s: long; k: long = null; v: long; } root_type Sample;");
  return kSchema;
}

CompiledRule MustCompile(std::string_view sql, const CompileOptions& options) {
  absl::StatusOr<CompiledRule> rule = CompileOverSamples(sql, options);
  if (!rule.ok()) {
    ADD_FAILURE() << rule.status();
    std::abort();
  }
  return *std::move(rule);
}

}  // namespace

Event EventOf(const Sample& sample) {
  RecordBuilder builder(SampleSchema());
  builder.Set("id", sample.id).Set("t", sample.t).Set("s", sample.s);
  builder.Set("k", sample.k).Set("v", sample.v);
  return {.envelope = {.time_ns = sample.t,
                       .step = sample.s,
                       .late_time = sample.late_time,
                       .late_step = sample.late_step},
          .record = *builder.Finish()};
}

absl::StatusOr<std::vector<CompiledRule>> CompileAllOverSamples(std::string_view sql,
                                                                CompileOptions options) {
  options.find_channel = [](std::string_view name) {
    return ChannelType{std::string(name), SampleSchema(), "t", "s"};
  };
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(sql, "query"));
  return Compile(script, options);
}

absl::StatusOr<CompiledRule> CompileOverSamples(std::string_view sql, CompileOptions options) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules,
                         CompileAllOverSamples(sql, std::move(options)));
  return std::move(rules.back());
}

JoinRig::JoinRig(std::string sql, CompileOptions options)
    : sql_(std::move(sql)), options_(std::move(options)), rule_(MustCompile(sql_, options_)) {}

void JoinRig::Deliver(char channel, const Item& item) {
  for (size_t i = 0; i < rule_.inputs.size(); ++i) {
    const CompiledInput& input = rule_.inputs[i];
    if (input.channel[0] != channel) continue;
    const Event* event = item.event();
    if (event == nullptr || input.predicate == nullptr ||
        input.predicate->Accepts(event->record.bytes().data(), event->envelope)) {
      rule_.filter->Consume(i, item, *this);
    }
  }
}

void JoinRig::Tick(int64_t milliseconds) {
  rule_.filter->Tick(Instant(std::chrono::milliseconds(milliseconds)), *this);
}

void JoinRig::HeardIdle(char channel, int64_t milliseconds) {
  for (size_t i = 0; i < rule_.inputs.size(); ++i) {
    if (rule_.inputs[i].channel[0] != channel) continue;
    rule_.filter->HeardIdle(i, Instant(std::chrono::milliseconds(milliseconds)));
  }
}

void JoinRig::SetParameters(const Parameters& parameters) {
  options_.parameters = parameters;
  CompiledRule next = MustCompile(sql_, options_);
  next.filter->Inherit(*rule_.filter);
  rule_ = std::move(next);
}

std::vector<std::string> JoinRig::TakeRows() { return std::exchange(rows_, {}); }

uint64_t JoinRig::Lost(Gap::Reason reason, std::string_view word) const {
  uint64_t lost = 0;
  for (const Gap& gap : gaps_) {
    if (gap.reason == reason && gap.detail.find(word) != std::string::npos) {
      lost += gap.count.value_or(0);
    }
  }
  return lost;
}

void JoinRig::Emit(Item item) {
  EXPECT_FALSE(end_) << "an item follows the end";
  if (const Event* event = item.event()) {
    const Envelope& envelope = event->envelope;
    EXPECT_TRUE(envelope.late_time || envelope.time_ns >= progress_.time_ns);
    EXPECT_TRUE(envelope.late_step || envelope.step >= progress_.step);
    std::string& row = rows_.emplace_back();
    for (const std::string_view name : event->record.root().field_names()) {
      row += (row.empty() ? "" : " ") + event->record[name].ToJson();
    }
    stamps_.push_back({envelope.time_ns, envelope.step});
    last_event_ = *event;
  } else if (const Progress* progress = item.progress()) {
    EXPECT_GE(progress->time_ns, progress_.time_ns);
    EXPECT_GE(progress->step, progress_.step);
    progress_ = *progress;
  } else if (const Progress* unseen = AsLateJoin(item)) {
    Raise(left_out_, *unseen);
  } else if (const Gap* gap = item.gap()) {
    gaps_.push_back(*gap);
  } else {
    end_ = item.end()->status;
  }
}

}  // namespace dquob
