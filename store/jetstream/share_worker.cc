#include <thread>
#include <utility>

#include "base/status.h"
#include "channels/stamping.h"
#include "store/jetstream/lane_writer.h"
#include "store/jetstream/stored_execution.h"
#include "store/jetstream/workers.h"

namespace dquob::jetstream {
namespace {

// How long a result may wait for others, while more input is at hand.
constexpr Nanos kLinger = std::chrono::milliseconds(20);
// A place leaves out the fields that are zero, so it can grow by this much for each channel.
constexpr size_t kPlaceGrowth = 112;

class ShareWorker {
 public:
  ShareWorker(const StoredQuery& query, const Store& output, LaneWriter lane)
      : query_(query), output_(output), lane_(std::move(lane)) {}

  // Goes on from the lane's last message, until it has stored an End.
  absl::Status FinishRun() {
    Head& head = lane_.head();
    const std::string whose = Cat("the channel '", output_.name(), "'");
    DQUOB_ASSIGN_OR_RETURN(const Place place, head.state.run == 0
                                                  ? query_.FirstPlace({})
                                                  : query_.ReadPlace(head.place, whose));
    if (head.state.run == 0 || head.state.end) {
      head.state = {head.state.run + 1, head.state.events, head.state.gaps};
    }
    room_ = output_.Room(Encode(place).size() + kPlaceGrowth * place.cursors.size());
    stored_ = Encode(place);
    DQUOB_ASSIGN_OR_RETURN(execution_, StoredExecution::Start(query_, place, Reader::Ends::kClean));
    while (!head.state.end) {
      if (output_.link().host().is_stopping()) return Stopped();
      DQUOB_RETURN_IF_ERROR(Step());
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Step() {
    Packer& packer = lane_.packer();
    if (packer.empty()) waiting_since_ = Now();
    DQUOB_ASSIGN_OR_RETURN(const bool stepped,
                           execution_->Step(packer.empty() ? kGlance : Nanos()));
    std::vector<Item>& results = execution_->results();
    for (size_t i = 0; stepped && i < results.size(); ++i) {
      if (const Progress* progress = results[i].progress()) {
        Raise(lane_.head().state.progress, *progress);
      } else if (const End* end = results[i].end()) {
        lane_.head().SetEnd(end->status);
        return Write(results.size());
      } else {
        Item item = Storable(std::move(results[i]), output_, room_);
        if (!packer.Admits(item, room_)) DQUOB_RETURN_IF_ERROR(Write(i));
        packer.Add(std::move(item));
      }
    }
    const Instant now = Now();
    const bool is_due = packer.empty() ? lane_.IsBeatDue(now) && HasReadOn()
                                       : !stepped || now - waiting_since_ > kLinger;
    if (is_due) return Write(results.size());
    DQUOB_RETURN_IF_ERROR(lane_.CheckIfIdle(now));
    return lane_.KeepNote(now);
  }

  bool HasReadOn() const {
    return Encode(execution_->PlaceAfter(execution_->results().size())) != stored_;
  }

  absl::Status Write(size_t results) {
    stored_ = lane_.head().place = Encode(execution_->PlaceAfter(results));
    return lane_.Write();
  }

  const StoredQuery& query_;
  const Store& output_;
  LaneWriter lane_;
  std::unique_ptr<StoredExecution> execution_;
  size_t room_ = 0;
  Encoded stored_;
  Instant waiting_since_;
};

// Stands by for as long as another worker answers for the partition. Two standbys can both be given
// the role, and a frozen worker can wake. Then the lane takes the message of only one of them.
absl::StatusOr<std::shared_ptr<void>> AwaitRole(const StoredQuery& query, const Store& output) {
  const Host& host = output.link().host();
  const std::string subject = output.names().Role(Cat("partition.", query.share.index));
  const std::string partition =
      Cat("partition ", query.share.index, "/", query.share.count, " of '", output.name(), "'");
  for (bool has_waited = false; !host.is_stopping(); has_waited = true) {
    absl::StatusOr<std::shared_ptr<void>> role = output.link().Claim(subject, "");
    if (!absl::IsAlreadyExists(role.status())) {
      if (role.ok() && has_waited) host.warn(Cat("taking over ", partition));
      query.meter->SetWaiting("");
      return role;
    }
    if (!has_waited) {
      const std::string why = Cat(partition, " already has a worker; standing by");
      query.meter->SetWaiting(why);
      host.warn(why);
    }
    std::this_thread::sleep_for(kGlance);
  }
  return Stopped();
}

absl::Status WorkUntilFailure(const StoredQuery& query, const Store& output) {
  DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<void> role, AwaitRole(query, output));
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(LaneWriter lane, LaneWriter::Open(output, query.share.index));
    DQUOB_RETURN_IF_ERROR(ShareWorker(query, output, std::move(lane)).FinishRun());
  }
}

}  // namespace

Item Storable(Item result, const Store& store, size_t room) {
  const Event* event = result.event();
  if (event == nullptr || event->record.bytes().size() <= room) return result;
  const std::string why(store.TooLarge(event->record.bytes().size(), room).message());
  store.link().host().warn(Cat("a result is lost: ", why));
  return Gap{Gap::Reason::kMalformed, 1, why};
}

absl::Status WorkOnShare(StoredQuery query, Partition share, const std::shared_ptr<Link>& to,
                         const StoreOptions& options) {
  DQUOB_RETURN_IF_ERROR(query.Prepare(share, /*is_resumable=*/true));
  const Description wanted{.type = query.results,
                           .lanes = share.count,
                           .key = query.traits.key,
                           .writers = Writers::kPartitions,
                           .origin = to->host().name,
                           .query = query.Hash()};
  DQUOB_ASSIGN_OR_RETURN(const Store output, Store::Create(to, wanted, options, kNever));
  // When the lane is not as it left it, the worker gives up its role, and starts again from what
  // the lane holds. It is then the standby if another has taken over.
  absl::Status status;
  do {
    status = WorkUntilFailure(query, output);
  } while (absl::IsAborted(status));
  return status;
}

}  // namespace dquob::jetstream
