#include "tests/faults/simulator/pipeline.h"

#include <algorithm>
#include <utility>

#include "base/thread_loop.h"
#include "scheduler/strand.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::simulator {

Pipeline::Pipeline(Weather& weather, Network& network, Scheduler& scheduler)
    : weather_(weather), network_(network), scheduler_(scheduler), workload_(weather) {
  const bool inputs_drop = workload_.is_monotonic && weather.Below(4) == 0;
  for (const size_t index : {0, 1}) {
    Hop& hop = hops_[index];
    hop.from = std::make_shared<Channel>(Stamping{.from_clock = false});
    Connect(hop, inputs_drop ? Overflow::kDrop : Overflow::kBlock);
    const auto copy = on_relay_[index == 0 ? "A" : "B"] = std::make_shared<Channel>();
    pumps_.push_back(Pump::Start(network, hop.link->inbound(), SampleSchema(), copy,
                                 [copy](const Item& mark) { return copy->Forward(mark); }));
  }
  const CompileOptions options{.find_channel = [](std::string_view name) {
    return ChannelType{std::string(name), SampleSchema()};
  }};
  std::vector<CompiledRule> rules =
      Must(Compile(Must(Script::Parse(workload_.sql, "query")), options));
  for (CompiledRule& rule : rules) Install(rule);
  hops_[2].from = on_relay_.at(rules.back().output.name);
  Connect(hops_[2],
          weather.Below(3) == 0 ? static_cast<Overflow>(weather.Below(3)) : Overflow::kBlock);
  decoder_ = std::make_unique<Decoder>(rules.back().output.schema);
}

Pipeline::~Pipeline() {
  // The rules must not write to a link once the weather is gone.
  for (const Hop& hop : hops_) hop.from->Detach(hop.tap);
  for (const std::shared_ptr<Task>& task : tasks_) task->Cancel();
}

QueueLimits Pipeline::RandomLimits(Overflow overflow) {
  return {overflow, size_t{1} << weather_.Below(17)};
}

void Pipeline::Connect(Hop& hop, Overflow overflow) {
  hop.drops = overflow != Overflow::kBlock;
  hop.link = std::make_shared<Link>(weather_, RandomLimits(overflow));
  hop.tap = std::make_shared<Tap>(nullptr, hop.link, TapMode{.wants_progress = true});
  hop.from->Attach(hop.tap);
}

void Pipeline::Install(CompiledRule& rule) {
  const auto task = tasks_.emplace_back(std::make_shared<Task>(scheduler_, /*enabled=*/true));
  Generation generation{.filter = std::move(rule.filter)};
  generation.outputs = {on_relay_[rule.output.name] = std::make_shared<Channel>()};
  for (CompiledInput& input : rule.inputs) {
    generation.inputs.push_back(task->NewInput(RandomLimits(Overflow::kBlock)));
    on_relay_.at(input.channel)
        ->Attach(std::make_shared<Tap>(std::move(input.predicate), generation.inputs.back(),
                                       TapMode{.wants_progress = true}));
  }
  task->Append(std::move(generation));
  std::make_shared<Strand>(scheduler_)->Adopt(task);
}

std::vector<Pipeline::Move> Pipeline::Moves() {
  std::vector<Move> moves = {
      [this] { return Publish(0); }, [this] { return Publish(1); }, [this] { return Read(); },
      [this] { return scheduler_.RunOneTurn(); },
      // What a pump does shows in the other moves.
      [this] { return !dynamic_cast<ThreadLoop&>(network_.loop).RunDueWork(); }};
  for (const Hop& hop : hops_) {
    for (const auto step : {&Link::Flush, &Link::DeliverFrame, &Link::DeliverAck, &Link::Mend}) {
      moves.emplace_back(std::bind_front(step, hop.link.get()));
    }
  }
  return moves;
}

bool Pipeline::Publish(size_t channel) {
  const Hop& hop = hops_[channel];
  const std::vector<int64_t>& times = workload_.times[channel];
  size_t& next = published_[channel];
  if (next > times.size()) return false;
  if (next == times.size()) {
    hop.from->Forward(End{});
  } else if (Offer event(Workload::EventNumber(next));
             !hop.from->Publish(event, {.time_ns = times[next]}, absl::ZeroDuration()).ok()) {
    if (hop.expired) fault_ = "a producer is still blocked by a subscriber that has gone";
    return false;
  }
  if (weather_.Below(2) == 0) hop.from->FlushProgress();
  ++next;
  return true;
}

bool Pipeline::Read() {
  const Decoder::Found found = decoder_->Next();
  if (found == Decoder::Found::kNothing) {
    std::optional<ReceivedFrame> frame = hops_[2].link->inbound()->Take();
    if (!frame) return false;
    decoder_->Start(*std::move(frame));
    return true;
  }
  if (end_) fault_ = "an item came after the End";
  if (found == Decoder::Found::kEvent) {
    const Event event = decoder_->SharedEvent();
    if (event.envelope.time_ns < progress_.time_ns) fault_ = "progress overtook a row";
    rows_.emplace_back(Must(event.record["x"].Get<int64_t>()),
                       Must(event.record["y"].Get<int64_t>()));
    return true;
  }
  const Item mark = decoder_->TakeMark();
  if (const Progress* progress = mark.progress()) progress_ = *progress;
  if (const End* end = mark.end()) end_ = end->status;
  if (const Gap* gap = mark.gap()) {
    ++gaps_;
    lost_ += gap->count.value_or(0);
  }
  return true;
}

void Pipeline::Expire(size_t index) {
  Hop& hop = hops_[index];
  hop.expired = true;
  hop.link->Expire();
  hop.from->Detach(hop.tap);
}

bool Pipeline::over() const {
  return failed() || (end_ && std::ranges::all_of(hops_, [](const Hop& hop) {
                        return hop.expired || hop.link->finished();
                      }));
}

std::string Pipeline::Verdict() const {
  const auto explain = [&](std::string_view what) {
    return Cat(what, ": ", rows_.size(), " rows of ", workload_.answer.size(), " and ", lost_,
               " lost, from ", workload_.sql);
  };
  std::vector<Pair> rows = rows_;
  std::ranges::sort(rows);
  if (!fault_.empty()) return explain(fault_);
  if (!std::ranges::includes(workload_.answer, rows)) return explain("a row is wrong or repeated");
  if (failed()) {
    return std::ranges::any_of(hops_, &Hop::expired) ? "" : explain(end_->ToString());
  }
  const size_t missing = workload_.answer.size() - rows.size();
  if (hops_[0].drops) return missing == 0 || gaps_ > 0 ? "" : explain("rows were lost silently");
  if (!hops_[2].drops && gaps_ > 0) return explain("a lossless stream has a Gap");
  return missing == lost_ ? "" : explain("the rows are not all accounted for");
}

}  // namespace dquob::simulator
