#include "store/jetstream/nats_inbox.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "store/jetstream/nats_handles.h"
#include "store/jetstream/quiet_pipe.h"

namespace dquob::jetstream {
namespace {

constexpr Nanos kPullLife = std::chrono::seconds(1);
constexpr Nanos kPullSilence = kPullLife + std::chrono::milliseconds(kRequestMs);
constexpr int64_t kPullBytes = int64_t{8} << 20;

// natsSubscription_Fetch waits to fill its batch and cannot tell a lost consumer from a quiet one,
// so the pull requests are made here.
class NatsInbox final : public Inbox {
 public:
  NatsInbox(natsConnection* connection, std::string subject, uint32_t at_once)
      : connection_(connection), subject_(std::move(subject)), at_once_(at_once) {}
  NatsInbox(const NatsInbox&) = delete;
  NatsInbox& operator=(const NatsInbox&) = delete;
  ~NatsInbox() override { Retire(connection_, subscription_.get()); }

  natsStatus Open() {
    natsStatus status = natsInbox_Create(inbox_.out());
    if (status == NATS_OK) {
      status = natsConnection_SubscribeSync(subscription_.out(), connection_, inbox_.get());
    }
    // The requests bound what can be waiting.
    return status == NATS_OK ? natsSubscription_SetPendingLimits(subscription_.get(), -1, -1)
                             : status;
  }

  absl::StatusOr<std::optional<Message>> Next(Nanos timeout) override {
    const QuietPipe quiet;
    if (due_ == 0) Request();
    OwnedMessage message;
    const int64_t milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
    const natsStatus status =
        natsSubscription_NextMsg(message.out(), subscription_.get(), milliseconds);
    if (status == NATS_TIMEOUT && Now() < heard_ + kPullSilence) return std::nullopt;
    if (status != NATS_OK) return Lost(natsStatus_GetText(status));
    heard_ = Now();

    if (natsMsg_GetDataLength(message.get()) == 0 && natsMsg_GetReply(message.get()) == nullptr) {
      const char* why = nullptr;
      natsMsgHeader_Get(message.get(), "Description", &why);
      const std::string text = OrEmpty(why);
      // From 2.10 on, this follows the last message of a request, when the next has been made.
      if (text == "Batch Completed") return std::nullopt;
      if (text != "Request Timeout" && text != "Message Size Exceeds MaxBytes") return Lost(text);
      Request();
      return std::nullopt;
    }
    Owned<jsMsgMetaData, jsMsgMetaData_Destroy> about;
    if (natsMsg_GetMetaData(about.out(), message.get()) != NATS_OK) return Lost("a stray message");
    --due_;
    std::string reply = OrEmpty(natsMsg_GetReply(message.get()));
    Message result = ToMessage(message, about->Sequence.Stream, about->Timestamp);
    result.delivery = about->Sequence.Consumer;
    result.pending = about->NumPending;
    result.reply = std::move(reply);
    return result;
  }

 private:
  static absl::Status Lost(const std::string& why) {
    return absl::UnavailableError(Cat("the stream has stopped delivering (", why, ")"));
  }

  void Request() {
    const int64_t bytes = std::max(kPullBytes, 2 * natsConnection_GetMaxPayload(connection_));
    const std::string request = Cat(R"({"batch":)", at_once_, R"(,"max_bytes":)", bytes,
                                    R"(,"expires":)", kPullLife.count(), "}");
    // A failure shows as silence.
    natsConnection_PublishRequestString(connection_, subject_.c_str(), inbox_.get(),
                                        request.c_str());
    due_ = at_once_;
    heard_ = Now();
  }

  natsConnection* const connection_;
  const std::string subject_;
  const uint32_t at_once_;
  Owned<natsInbox, natsInbox_Destroy> inbox_;
  Owned<natsSubscription, natsSubscription_Destroy> subscription_;
  uint32_t due_ = 0;
  Instant heard_;
};

}  // namespace

natsStatus OpenInbox(natsConnection* connection, std::string subject, uint32_t at_once,
                     std::unique_ptr<Inbox>& inbox) {
  auto opened = std::make_unique<NatsInbox>(connection, std::move(subject), at_once);
  const natsStatus status = opened->Open();
  inbox = std::move(opened);
  return status;
}

}  // namespace dquob::jetstream
