#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "query/run/pipeline.h"
#include "store/jetstream/group_history.h"
#include "store/jetstream/partition_key.h"
#include "store/jetstream/workers.h"

namespace dquob::jetstream {
namespace {

// The lease on a second would run out behind a slow first, and two members would then work on it.
constexpr uint32_t kMessagesHeld = 1;
constexpr Nanos kReviewPeriod = std::chrono::milliseconds(250);
constexpr size_t kMaxMarks = 4096;
constexpr size_t kBytesInId = 4096;

// The output has a lane for each of the input's. Members store results in any order, so a lane's
// progress and End wait until the consumer says that all before them has been acknowledged.
class GroupWorker {
 public:
  GroupWorker(const Store& input, const Store& output, std::string consumer, Pipeline& pipeline,
              WorkMeter& meter)
      : input_(input),
        output_(output),
        consumer_(std::move(consumer)),
        pipeline_(pipeline),
        meter_(meter),
        history_(input, output, consumer_) {}

  absl::Status Work() {
    const Link& link = input_.link();
    DQUOB_RETURN_IF_ERROR(RecallLead());
    DQUOB_RETURN_IF_ERROR(history_.Recall());
    meter_.SetWaiting("");
    Outage outage;
    for (Instant review_at; !link.host().is_stopping();) {
      if (Now() >= review_at) {
        DQUOB_RETURN_IF_ERROR(Review());
        if (inbox_ != nullptr) outage.End();
        review_at = Now() + kReviewPeriod;
      }
      const absl::StatusOr<std::optional<Message>> message = Receive();
      if (!message.ok()) {
        inbox_.reset();
        DQUOB_RETURN_IF_ERROR(outage.Endure(link.host(), link.name(), message.status()));
      } else if (*message) {
        DQUOB_RETURN_IF_ERROR(Handle(**message));
        link.client().Acknowledge(**message);
        history_.Handled(**message);
      }
    }
    return Stopped();
  }

 private:
  absl::StatusOr<std::optional<Message>> Receive() {
    if (inbox_ == nullptr) {
      DQUOB_ASSIGN_OR_RETURN(inbox_, input_.link().client().Pull(input_.names().EventStream(),
                                                                 consumer_, kMessagesHeld));
    }
    return inbox_->Next(kGlance);
  }

  absl::Status Handle(const Message& message) {
    const Bytes body = message.body.bytes();
    const Host& host = input_.link().host();
    absl::StatusOr<Batch> batch =
        DecodeBatch(body, input_.about().type.schema, host.limits, /*first_lane=*/0);
    const std::string where = input_.Where(message.sequence);
    if (absl::IsUnimplemented(batch.status())) return Prefixed(where, batch.status());
    if (!batch.ok() || batch->head.lane >= input_.about().lanes) {
      return ReportLoss({.reason = Gap::Reason::kMalformed, .detail = where},
                        Cat("malformed.", message.sequence));
    }
    meter_.CountInput(batch->items);
    const Instant start = Now();
    Instant asked_at = start;
    for (Item& item : batch->items) {
      pipeline_.Push(0, std::move(item));
      if (Now() - asked_at < ack_wait_ / 4) continue;
      input_.link().client().AskForTime(message);
      asked_at = Now();
    }
    std::vector<Item> results = pipeline_.TakeResults();
    meter_.CountResults(results, Now() - start);
    const LaneState& state = batch->head.state;
    const Head head{.lane = batch->head.lane, .state = {.run = state.run}};
    // The hash tells it from the message that had its number in a stream that was deleted.
    const std::string_view front(reinterpret_cast<const char*>(body.data()),
                                 std::min(body.size(), kBytesInId));
    DQUOB_RETURN_IF_ERROR(StoreResults(std::move(results), head,
                                       Cat(message.sequence, ".", absl::Hex(StableHash(front)))));
    if (marks_.size() == kMaxMarks) marks_.erase(std::prev(marks_.end()));
    marks_[message.sequence] = {.lane = head.lane,
                                .state = {.run = state.run, .progress = state.progress}};
    return absl::OkStatus();
  }

  absl::Status StoreResults(std::vector<Item> results, const Head& head, const std::string& id) {
    const size_t room = output_.Room();
    Packer packer;
    size_t part = 0;
    for (Item& result : results) {
      Item item = Storable(std::move(result), output_, room);
      if (!packer.Admits(item, room)) {
        DQUOB_RETURN_IF_ERROR(
            Write(head, std::exchange(packer, {}), Cat(id, ".", part++)).status());
      }
      packer.Add(std::move(item));
    }
    if (packer.empty()) return absl::OkStatus();
    return Write(head, std::move(packer), Cat(id, ".", part)).status();
  }

  absl::StatusOr<Receipt> Write(const Head& head, Packer packer, const std::string& id) {
    const Encoded message = packer.Finish(head);
    const std::string subject = output_.names().Lane(head.lane, output_.about().lanes);
    absl::StatusOr<Receipt> receipt = output_.link().Retry(
        [&](Client& client) { return client.Publish(subject, message, id, std::nullopt); });
    if (receipt.ok()) history_.Stored(*receipt);
    return receipt;
  }

  // A consumer passes over messages that have gone without a word. But only then does the stream's
  // sequence gain on the count of deliveries. The lead that is accounted for is kept in a note.
  absl::Status CheckForSkip(const ConsumerState& consumer, uint64_t first) {
    const auto lead = static_cast<int64_t>(consumer.delivered - consumer.deliveries);
    if (lead > lead_) DQUOB_RETURN_IF_ERROR(ReportExpiry(0, first));
    if (std::exchange(lead_, lead) == lead) return absl::OkStatus();
    const std::string text = Cat(lead);
    return input_.WriteNote(consumer_, Encoded(text.begin(), text.end()));
  }

  absl::Status RecallLead() {
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> note, input_.ReadNote(consumer_));
    if (!note) return absl::OkStatus();
    const Bytes text = note->body.bytes();
    if (!absl::SimpleAtoi(std::string(text.begin(), text.end()), &lead_)) lead_ = 0;
    return absl::OkStatus();
  }

  absl::Status ReportExpiry(uint64_t done, uint64_t first) {
    if (first <= std::max(done, reported_) + 1) return absl::OkStatus();
    reported_ = first - 1;
    return ReportLoss(Expired(input_.name()), Cat("expired.", first));
  }

  absl::Status ReportLoss(Gap gap, const std::string& id) {
    DQUOB_ASSIGN_OR_RETURN(const Tail tail, output_.TailOf(0));
    Packer packer;
    packer.Add(std::move(gap));
    const Head head{.state = {.run = std::max<uint64_t>(tail.head.state.run, 1)}};
    return Write(head, std::move(packer), id).status();
  }

  absl::StatusOr<bool> LookForRollbacks() {
    DQUOB_ASSIGN_OR_RETURN(const bool input_went_back, history_.CheckInput());
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Landmark> lost, history_.CheckResults());
    if (lost) {
      const std::string id = Cat("restored.", lost->sequence, ".", lost->stored_at);
      DQUOB_RETURN_IF_ERROR(ReportLoss(RollbackGap(output_), id));
    } else if (!input_went_back) {
      DQUOB_RETURN_IF_ERROR(history_.Save());
      return false;
    }
    marks_.clear();
    reported_ = last_ = settled_ = 0;
    DQUOB_RETURN_IF_ERROR(RecallLead());
    return true;
  }

  absl::Status Review() {
    DQUOB_ASSIGN_OR_RETURN(const ConsumerState consumer, input_.link().Retry([&](Client& client) {
      return client.Consumer(input_.names().EventStream(), consumer_);
    }));
    DQUOB_ASSIGN_OR_RETURN(const StreamState stream, input_.State());
    ack_wait_ = consumer.ack_wait;
    DQUOB_ASSIGN_OR_RETURN(const bool has_gone_back, LookForRollbacks());
    // The consumer's state may be from before the restore.
    if (has_gone_back) return absl::OkStatus();
    DQUOB_RETURN_IF_ERROR(history_.CheckConsumer(consumer, stream));
    DQUOB_RETURN_IF_ERROR(CheckForSkip(consumer, stream.first));
    DQUOB_RETURN_IF_ERROR(ReportExpiry(consumer.ack_floor, stream.first));

    std::map<uint32_t, std::pair<uint64_t, Head>> newest;
    while (!marks_.empty() && marks_.begin()->first <= consumer.ack_floor) {
      auto mark = marks_.extract(marks_.begin());
      newest[mark.mapped().lane] = {mark.key(), mark.mapped()};
    }
    for (const auto& [lane, mark] : newest) {
      DQUOB_RETURN_IF_ERROR(Write(mark.second, {}, Cat("progress.", mark.first)).status());
    }
    const bool is_quiet = std::exchange(last_, stream.last) == stream.last;
    const bool is_done = consumer.unacknowledged == 0 &&
                         (consumer.delivered >= stream.last || stream.first > stream.last);
    if (!is_quiet || !is_done || std::exchange(settled_, stream.last) == stream.last) {
      return absl::OkStatus();
    }
    for (uint32_t lane = 0; lane < input_.about().lanes; ++lane) {
      DQUOB_RETURN_IF_ERROR(Settle(lane, stream.last));
    }
    return absl::OkStatus();
  }

  // Brings a lane level with the input's, all of which is done up to `done`. Any member can, so an
  // End does not depend on the one that was given it.
  absl::Status Settle(uint32_t lane, uint64_t done) {
    DQUOB_ASSIGN_OR_RETURN(const Tail from, input_.TailOf(lane));
    const LaneState& state = from.head.state;
    if (state.run == 0 || from.sequence > done) return absl::OkStatus();
    const Head head{.lane = lane,
                    .state = {.run = state.run, .progress = state.progress, .end = state.end},
                    .end_message = from.head.end_message};
    DQUOB_ASSIGN_OR_RETURN(const Tail to, output_.TailOf(lane));
    uint64_t sequence = to.sequence;
    if (to.head.state != head.state) {
      DQUOB_ASSIGN_OR_RETURN(const Receipt receipt,
                             Write(head, {}, Cat(state.end ? "end." : "progress.", from.sequence)));
      sequence = receipt.sequence;
    }
    return output_.NoteTail(head, sequence);
  }

  const Store& input_;
  const Store& output_;
  const std::string consumer_;
  Pipeline& pipeline_;
  WorkMeter& meter_;
  GroupHistory history_;
  Nanos ack_wait_{};  // The consumer's, which its first member chose.
  std::unique_ptr<Inbox> inbox_;
  std::map<uint64_t, Head> marks_;  // The progress in the messages that it has handled.

  // Sequences of the input's stream.
  int64_t lead_ = 0;
  uint64_t reported_ = 0;
  uint64_t last_ = 0;
  uint64_t settled_ = 0;
};

// A consumer's description is this, and then the identity of the channel that has its results.
std::string TaskOf(const StoredQuery& query) {
  return Cat("dquob query ", absl::Hex(query.Hash()), " into ");
}

// What the group has acknowledged is never delivered again, so any other channel would lack it.
absl::Status CheckMember(const ConsumerState& consumer, std::string_view group,
                         const StoredQuery& query, uint64_t output) {
  const std::string task = TaskOf(query);
  if (consumer.description == Cat(task, output)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      Cat("the group '", group, "' ",
          consumer.description.starts_with(task)
              ? "stores its results on other servers, or they have been deleted"
              : "runs another query, or has other parameters",
          "; choose another name for this group"));
}

}  // namespace

absl::Status WorkInGroup(const StoredQuery& query, const std::string& group,
                         const std::shared_ptr<Link>& to, const StoreOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules, query.Compile());
  DQUOB_RETURN_IF_ERROR(CheckStateless(query.script, rules));
  if (query.stores.size() != 1) {
    return Invalid("a group reads one channel, and this text reads ", query.stores.size());
  }
  const Store& input = query.stores.front();
  DQUOB_ASSIGN_OR_RETURN(const std::string token, ToToken(group, "a group"));
  const std::string name = Cat("dquob-group_", token);
  const std::string stream = input.names().EventStream();
  const auto find = [&](Client& client) { return client.Consumer(stream, name); };
  // Neither the channel nor the consumer is made for a member that the other would refuse.
  absl::StatusOr<ConsumerState> joined = input.link().Retry(find);
  if (!absl::IsNotFound(joined.status())) {
    DQUOB_RETURN_IF_ERROR(joined.status());
    const absl::StatusOr<Store> existing = Store::Open(to, query.results.name);
    if (!absl::IsNotFound(existing.status())) DQUOB_RETURN_IF_ERROR(existing.status());
    DQUOB_RETURN_IF_ERROR(
        CheckMember(*joined, group, query, existing.ok() ? existing->about().identity : 0));
  }
  const Description wanted{.type = query.results,
                           .lanes = input.about().lanes,
                           .writers = Writers::kGroup,
                           .group = group,
                           .origin = to->host().name,
                           .query = query.Hash()};
  DQUOB_ASSIGN_OR_RETURN(const Store output, Store::Create(to, wanted, options, kNever));
  // What a dead member held must go to another while the ids of its results are remembered.
  const Nanos ack_wait = std::min(input.link().host().lease, output.duplicate_window() / 2);
  const ConsumerConfig config{.name = name,
                              .description = Cat(TaskOf(query), output.about().identity),
                              .ack_wait = ack_wait};
  joined = input.link().Retry([&](Client& client) {
    absl::StatusOr<ConsumerState> consumer = find(client);
    if (!absl::IsNotFound(consumer.status())) return consumer;
    consumer = client.AddConsumer(stream, config);
    // Another member may have been making it too.
    absl::StatusOr<ConsumerState> theirs = consumer.ok() ? consumer : find(client);
    return absl::IsNotFound(theirs.status()) ? consumer : theirs;
  });
  DQUOB_RETURN_IF_ERROR(joined.status());
  DQUOB_RETURN_IF_ERROR(CheckMember(*joined, group, query, output.about().identity));
  Pipeline pipeline(std::move(rules), query.ChannelNames(), query.limits);
  return GroupWorker(input, output, config.name, pipeline, *query.meter).Work();
}

}  // namespace dquob::jetstream
