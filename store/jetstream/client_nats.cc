#include <nats/nats.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/status.h"
#include "store/jetstream/client.h"
#include "store/jetstream/nats_connecting.h"
#include "store/jetstream/nats_errors.h"
#include "store/jetstream/nats_handles.h"
#include "store/jetstream/nats_inbox.h"
#include "store/jetstream/quiet_pipe.h"

namespace dquob::jetstream {
namespace {

constexpr Nanos kIdleConsumerLife = std::chrono::seconds(30);

ConsumerState ToState(const jsConsumerInfo& info) {
  const jsConsumerConfig config = info.Config != nullptr ? *info.Config : jsConsumerConfig{};
  const bool is_capped = config.MaxRequestBatch > 0 && config.MaxRequestBatch < UINT32_MAX;
  return {.description = OrEmpty(config.Description),
          .deliveries = info.Delivered.Consumer,
          .delivered = info.Delivered.Stream,
          .ack_floor = info.AckFloor.Stream,
          .unacknowledged = static_cast<uint64_t>(info.NumAckPending),
          .pending = info.NumPending,
          .ack_wait = Nanos(config.AckWait),
          .most_at_once = is_capped ? static_cast<uint32_t>(config.MaxRequestBatch) : UINT32_MAX};
}

// `copies` is how many times the limit on the total counts each stream's size.
Quota ToQuota(const jsAccountLimits& limits, uint32_t copies) {
  Quota quota;
  if (limits.StoreMaxStreamBytes > 0) quota.stream_bytes = limits.StoreMaxStreamBytes;
  if (limits.MaxStore > 0) quota.total_bytes = limits.MaxStore / copies;
  return quota;
}

class NatsClient final : public Client {
 public:
  absl::Status Open(const Address& address, const std::string& node) {
    OwnedOptions options;
    DQUOB_RETURN_IF_ERROR(MakeOptions(address, node, options));
    natsStatus status = natsConnection_Connect(connection_.out(), options.get());
    if (status == NATS_OK) {
      jsOptions defaults;
      jsOptions_Init(&defaults);
      defaults.Wait = kRequestMs;
      domain_ = address.domain;
      if (!domain_.empty()) defaults.Domain = domain_.c_str();
      status = natsConnection_JetStream(context_.out(), connection_.get(), &defaults);
    }
    return status == NATS_OK ? absl::OkStatus() : WhyNotConnected(address, status);
  }

  size_t max_payload() override { return natsConnection_GetMaxPayload(connection_.get()); }

  absl::StatusOr<StreamState> Stream(const std::string& name) override {
    const QuietPipe quiet;
    Owned<jsStreamInfo, jsStreamInfo_Destroy> info;
    jsErrCode code{};
    DQUOB_RETURN_IF_ERROR(
        Check(js_GetStreamInfo(info.out(), context_.get(), name.c_str(), nullptr, &code), code));
    // A replica answers while there is no leader, and may be behind.
    const jsClusterInfo* cluster = info->Cluster;
    if (cluster != nullptr && OrEmpty(cluster->Leader).empty()) {
      return absl::UnavailableError("the stream has no leader");
    }
    const jsStreamConfig& config = *info->Config;
    return StreamState{
        .config = {.name = name,
                   .replicas = static_cast<uint32_t>(config.Replicas),
                   .max_age = Nanos(config.MaxAge),
                   .max_bytes = static_cast<uint64_t>(std::max<int64_t>(config.MaxBytes, 0)),
                   .duplicate_window = Nanos(config.Duplicates)},
        .first = info->State.Msgs > 0 ? info->State.FirstSeq : info->State.LastSeq + 1,
        .last = info->State.LastSeq,
        .last_stored_at = info->State.LastTime};
  }

  absl::Status AddStream(const StreamConfig& wanted) override {
    const QuietPipe quiet;
    const char* subjects = wanted.subjects.c_str();
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = wanted.name.c_str();
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Replicas = wanted.replicas;
    config.MaxAge = wanted.max_age.count();
    if (wanted.max_bytes > 0) config.MaxBytes = static_cast<int64_t>(wanted.max_bytes);
    if (wanted.keeps_only_last) config.MaxMsgsPerSubject = 1;
    if (wanted.refuses_when_full) config.Discard = js_DiscardNew;
    config.Duplicates = wanted.duplicate_window.count();
    jsErrCode code{};
    return Check(js_AddStream(nullptr, context_.get(), &config, nullptr, &code), code);
  }

  absl::StatusOr<Quota> QuotaFor(uint32_t replicas) override {
    const QuietPipe quiet;
    Owned<jsAccountInfo, jsAccountInfo_Destroy> info;
    jsErrCode code{};
    DQUOB_RETURN_IF_ERROR(
        Check(js_GetAccountInfo(info.out(), context_.get(), nullptr, &code), code));
    for (int i = 0; i < info->TiersLen; ++i) {
      const jsTier& tier = *info->Tiers[i];
      if (OrEmpty(tier.Name) == Cat("R", replicas)) return ToQuota(tier.Limits, 1);
    }
    return ToQuota(info->Limits, replicas);
  }

  absl::StatusOr<std::vector<std::string>> StreamNames() override {
    const QuietPipe quiet;
    Owned<jsStreamNamesList, jsStreamNamesList_Destroy> names;
    jsErrCode code{};
    const natsStatus status = js_StreamNames(names.out(), context_.get(), nullptr, &code);
    if (status == NATS_NOT_FOUND) return std::vector<std::string>();
    DQUOB_RETURN_IF_ERROR(Check(status, code));
    return std::vector<std::string>(names->List, names->List + names->Count);
  }

  absl::StatusOr<std::optional<Message>> Get(const std::string& stream,
                                             uint64_t sequence) override {
    const QuietPipe quiet;
    OwnedMessage message;
    jsErrCode code{};
    const natsStatus status =
        js_GetMsg(message.out(), context_.get(), stream.c_str(), sequence, nullptr, &code);
    return Found(status, code, message);
  }

  absl::StatusOr<std::optional<Message>> GetLast(const std::string& stream,
                                                 const std::string& subject) override {
    const QuietPipe quiet;
    OwnedMessage message;
    jsErrCode code{};
    const natsStatus status = js_GetLastMsg(message.out(), context_.get(), stream.c_str(),
                                            subject.c_str(), nullptr, &code);
    return Found(status, code, message);
  }

  absl::StatusOr<Receipt> Publish(const std::string& subject, Bytes body, const std::string& id,
                                  std::optional<uint64_t> after) override {
    const QuietPipe quiet;
    // libnats would keep the message, and send it at any later time that it reconnects.
    if (natsConnection_IsReconnecting(connection_.get())) {
      return absl::UnavailableError("JetStream does not answer (the connection is lost)");
    }
    jsPubOptions options;
    jsPubOptions_Init(&options);
    if (!id.empty()) options.MsgId = id.c_str();
    options.ExpectLastSubjectSeq = after.value_or(0);
    options.ExpectNoMessage = after == 0U;
    Owned<jsPubAck, jsPubAck_Destroy> ack;
    jsErrCode code{};
    DQUOB_RETURN_IF_ERROR(Check(js_Publish(ack.out(), context_.get(), subject.c_str(), body.data(),
                                           static_cast<int>(body.size()), &options, &code),
                                code));
    // In 2.10, this means that the earlier try is not yet stored, and so may never be.
    if (ack->Sequence == 0) return absl::UnavailableError("the message is not yet stored");
    if (const std::string other = OrEmpty(ack->Domain); !domain_.empty() && other != domain_) {
      return absl::FailedPreconditionError(Cat(
          "the domain '", other, "' has a channel of the same name, and stores its messages too"));
    }
    return Receipt{ack->Sequence, ack->Duplicate};
  }

  absl::StatusOr<ConsumerState> AddConsumer(const std::string& stream,
                                            const ConsumerConfig& wanted) override {
    const QuietPipe quiet;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = wanted.name.c_str();
    if (!wanted.description.empty()) config.Description = wanted.description.c_str();
    if (!wanted.filter.empty()) config.FilterSubject = wanted.filter.c_str();
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = wanted.start;
    config.ReplayPolicy = js_ReplayInstant;
    config.AckPolicy = wanted.ack_wait ? js_AckExplicit : js_AckNone;
    if (wanted.ack_wait) {
      config.AckWait = wanted.ack_wait->count();
    } else {
      config.InactiveThreshold = kIdleConsumerLife.count();
      config.Replicas = 1;
      config.MemoryStorage = true;
    }
    Owned<jsConsumerInfo, jsConsumerInfo_Destroy> info;
    jsErrCode code{};
    DQUOB_RETURN_IF_ERROR(Check(
        js_AddConsumer(info.out(), context_.get(), stream.c_str(), &config, nullptr, &code), code));
    return ToState(*info.get());
  }

  absl::StatusOr<ConsumerState> Consumer(const std::string& stream,
                                         const std::string& name) override {
    const QuietPipe quiet;
    Owned<jsConsumerInfo, jsConsumerInfo_Destroy> info;
    jsErrCode code{};
    DQUOB_RETURN_IF_ERROR(Check(js_GetConsumerInfo(info.out(), context_.get(), stream.c_str(),
                                                   name.c_str(), nullptr, &code),
                                code));
    // Without a leader, the answer may be made up from the configuration, and all zeros.
    const jsClusterInfo* cluster = info->Cluster;
    if (cluster != nullptr && OrEmpty(cluster->Leader).empty()) {
      return absl::UnavailableError("the consumer has no leader");
    }
    return ToState(*info.get());
  }

  absl::StatusOr<std::unique_ptr<Inbox>> Pull(const std::string& stream,
                                              const std::string& consumer,
                                              uint32_t at_once) override {
    const QuietPipe quiet;
    std::unique_ptr<Inbox> inbox;
    DQUOB_RETURN_IF_ERROR(
        Check(OpenInbox(connection_.get(), Api(Cat("CONSUMER.MSG.NEXT.", stream, ".", consumer)),
                        at_once, inbox),
              {}));
    return inbox;
  }

  void DropConsumer(const std::string& stream, const std::string& name) override {
    const QuietPipe quiet;
    const std::string subject = Api(Cat("CONSUMER.DELETE.", stream, ".", name));
    natsConnection_PublishRequestString(connection_.get(), subject.c_str(), "_INBOX.unread", "");
  }

  void Acknowledge(const Message& message) override {
    const QuietPipe quiet;
    natsConnection_PublishString(connection_.get(), message.reply.c_str(), "+ACK");
  }

  void AskForTime(const Message& message) override {
    const QuietPipe quiet;
    natsConnection_PublishString(connection_.get(), message.reply.c_str(), "+WPI");
  }

  absl::StatusOr<bool> IsAnswered(const std::string& subject) override {
    const QuietPipe quiet;
    OwnedMessage reply;
    const natsStatus status = natsConnection_RequestString(reply.out(), connection_.get(),
                                                           subject.c_str(), "", kRequestMs);
    if (status == NATS_OK) return true;
    if (status == NATS_NO_RESPONDERS) return false;
    // The silence is the other client's only if the server answers.
    if (status == NATS_TIMEOUT && !natsConnection_IsReconnecting(connection_.get()) &&
        natsConnection_FlushTimeout(connection_.get(), kRequestMs) == NATS_OK) {
      return false;
    }
    return Check(status, {});
  }

  absl::StatusOr<std::shared_ptr<void>> Answer(const std::string& subject) override {
    const QuietPipe quiet;
    const auto answer = [](natsConnection* connection, natsSubscription*, natsMsg* ask, void*) {
      if (const char* reply = natsMsg_GetReply(ask)) {
        natsConnection_PublishString(connection, reply, "here");
      }
      natsMsg_Destroy(ask);
    };
    Owned<natsSubscription, natsSubscription_Destroy> subscription;
    DQUOB_RETURN_IF_ERROR(Check(natsConnection_Subscribe(subscription.out(), connection_.get(),
                                                         subject.c_str(), answer, nullptr),
                                {}));
    natsSubscription* const bare = subscription.get();
    return std::shared_ptr<void>(
        bare, [connection = connection_.get(),
               owner = subscription.Share()](natsSubscription* last) { Retire(connection, last); });
  }

 private:
  absl::StatusOr<std::optional<Message>> Found(natsStatus status, jsErrCode code,
                                               OwnedMessage& message) {
    if (code == JSNoMessageFoundErr) return std::nullopt;
    DQUOB_RETURN_IF_ERROR(Check(status, code));
    return ToMessage(message, natsMsg_GetSequence(message.get()), natsMsg_GetTime(message.get()));
  }

  std::string Api(std::string_view request) const {
    return Cat("$JS.", domain_, domain_.empty() ? "" : ".", "API.", request);
  }

  absl::Status NobodyAnswers() const {
    return absl::UnavailableError(
        domain_.empty() ? "JetStream is not enabled, has no leader, or is in a domain that the "
                          "endpoint must name, as in nats://HOST:PORT/DOMAIN"
                        : "JetStream is not enabled in that domain, or has no leader");
  }

  // `code` is a reference, so that it is read after the call that sets it.
  absl::Status Check(natsStatus status, const jsErrCode& code) {
    if (status == NATS_OK) return absl::OkStatus();
    const std::string why = Explanation(status);
    if (code == JSNotEnabledErr) return NobodyAnswers();  // libnats gives this for any silence.
    if (code != 0) return FromCode(code, why);
    // The server reports these apart from the request, which then only times out.
    const char* last = nullptr;
    const natsStatus standing = natsConnection_GetLastError(connection_.get(), &last);
    if (standing == NATS_NOT_PERMITTED) return absl::PermissionDeniedError(OrEmpty(last));
    if (natsConnection_IsClosed(connection_.get())) {
      return absl::InternalError(Cat("the server closed the connection: ", OrEmpty(last)));
    }
    if (status == NATS_MAX_PAYLOAD) {
      return absl::ResourceExhaustedError(
          Cat("a message is larger than the server's max_payload of ", max_payload(), " bytes"));
    }
    if (status == NATS_NO_RESPONDERS) return NobodyAnswers();
    return absl::UnavailableError(Cat("JetStream does not answer (", why, ")"));
  }

  std::string domain_;
  Owned<natsConnection, natsConnection_Destroy> connection_;
  Owned<jsCtx, jsCtx_Destroy> context_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const Address& address,
                                                        const std::string& node) {
  const QuietPipe quiet;
  auto client = std::make_unique<NatsClient>();
  DQUOB_RETURN_IF_ERROR(client->Open(address, node));
  return client;
}

}  // namespace dquob::jetstream
