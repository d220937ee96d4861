#include <nats/nats.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <random>
#include <type_traits>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/random.h"
#include "base/status.h"
#include "store/jetstream/client.h"
#include "store/jetstream/quiet_pipe.h"

namespace dquob::jetstream {
namespace {

constexpr int64_t kRequestMs = 2000;
constexpr Nanos kPullLife = std::chrono::seconds(1);
constexpr Nanos kPullSilence = kPullLife + std::chrono::milliseconds(kRequestMs);
constexpr int64_t kPullBytes = int64_t{8} << 20;
constexpr Nanos kIdleConsumerLife = std::chrono::seconds(30);

// Errors of servers from 2.11 on, which libnats 3.4 has no names for. Each passes once the cluster
// has dealt with the messages that it holds.
constexpr std::array kBusyCodes = {
    10158,  // An earlier try with this id is not yet stored.
    10163,  // The subject's last sequence is not yet known.
    10164,  // Another message on the subject is not yet stored.
    10167,  // The stream's queue is full.
};

// Owns what a libnats call makes through an out-parameter.
template <typename T, auto kDestroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (object_ != nullptr) Destroy(object_);
  }

  T** out() { return &object_; }
  T* get() const { return object_; }
  T* operator->() const { return object_; }
  std::shared_ptr<T> Share() { return {std::exchange(object_, nullptr), &Destroy}; }

 private:
  static void Destroy(T* object) {
    // Closing either of these writes to the server.
    std::optional<QuietPipe> quiet;
    if (std::is_same_v<T, natsConnection> || std::is_same_v<T, natsSubscription> ||
        std::is_same_v<T, jsCtx>)
      quiet.emplace();
    kDestroy(object);
  }

  T* object_ = nullptr;
};

using OwnedMessage = Owned<natsMsg, natsMsg_Destroy>;

std::string OrEmpty(const char* text) { return text != nullptr ? text : ""; }

// libnats keeps one for each thread, as "(file.c:12): text".
std::string Explanation(natsStatus status) {
  natsStatus last = NATS_OK;
  std::string text = OrEmpty(nats_GetLastError(&last));
  if (last != status || text.empty()) return natsStatus_GetText(status);
  const size_t start = text.starts_with('(') ? text.find("): ") : std::string::npos;
  return start == std::string::npos ? text : text.substr(start + 3);
}

// libnats starts by ignoring SIGPIPE and by reseeding rand(), both for the whole process.
void OpenLibrary() {
  struct sigaction on_pipe = {};
  sigaction(SIGPIPE, nullptr, &on_pipe);
  alignas(int64_t) std::array<char, 128> scratch{};
  char* const generator = initstate(1, scratch.data(), scratch.size());
  // It fails if the program has opened libnats itself. Any other failure shows in the next call.
  nats_Open(-1);
  setstate(generator);
  sigaction(SIGPIPE, &on_pipe, nullptr);
}

// libnats would report a damaged key as a server that does not answer.
bool CanSign(const std::string& seed) {
  unsigned char* signature = nullptr;
  int size = 0;
  const natsStatus status = nats_Sign(seed.c_str(), "trial", &signature, &size);
  std::free(signature);
  return status == NATS_OK;
}

Message ToMessage(OwnedMessage& message, uint64_t sequence, int64_t stored_at) {
  const Bytes body(reinterpret_cast<const uint8_t*>(natsMsg_GetData(message.get())),
                   natsMsg_GetDataLength(message.get()));
  return {.body = Buffer(message.Share(), body), .sequence = sequence, .stored_at = stored_at};
}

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

// What an error that JetStream itself gave means to the caller.
absl::Status FromCode(jsErrCode code, const std::string& why) {
  const auto says = [&](std::string_view words) { return why.find(words) != std::string::npos; };
  const std::string refusal = Cat("JetStream refused: ", why);
  switch (code) {
    case JSStreamNotFoundErr:
      return absl::NotFoundError("the stream is not there");
    case JSConsumerNotFoundErr:
      return absl::NotFoundError("the consumer is not there");
    case JSStreamNameExistErr:
      return absl::AlreadyExistsError(why);
    case JSStreamWrongLastSequenceErr:
      return absl::AbortedError(why);
    case JSStreamReplicasNotSupportedErr:
      return absl::FailedPreconditionError("more than one replica needs a cluster of servers");
    case JSStreamMaxBytesRequiredErr:
      return absl::InvalidArgumentError(refusal);
    case JSStorageResourcesExceededErr:
      return absl::ResourceExhaustedError(refusal);
    case JSClusterIncompleteErr:
    case JSClusterNotAssignedErr:
    case JSClusterNotAvailErr:
    case JSClusterNotLeaderErr:
    case JSConsumerOfflineErr:
    case JSInsufficientResourcesErr:
    case JSRaftGeneralErr:
    case JSStreamOfflineErr:
    case JSStreamSequenceNotMatchErr:
      return absl::UnavailableError(why);
    // Each of the rest has several causes, which only its words tell apart.
    case JSClusterNoPeersErr:
      return says("insufficient storage") && !says("offline")
                 ? absl::ResourceExhaustedError(refusal)
                 : absl::UnavailableError(why);
    case JSStreamInvalidConfig:
      if (says("duplicates window")) return absl::OutOfRangeError(refusal);
      break;
    case JSConsumerCreateErr:
    case JSStreamStoreFailedErr:
      // The server is shutting down.
      if (says("closed") || says("invalid stream")) return absl::UnavailableError(why);
      break;
    default:
      break;
  }
  return absl::InternalError(refusal);
}

// The reading thread of libnats 3.4 uses a subscription that it has looked up without retaining it.
// A round trip shows that the thread is past that, so that the subscription can be destroyed.
void Retire(natsConnection* connection, natsSubscription* subscription) {
  if (subscription == nullptr) return;
  const QuietPipe quiet;
  natsSubscription_Unsubscribe(subscription);
  if (natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED)
    natsConnection_FlushTimeout(connection, /*timeout=*/500);
}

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

class NatsClient final : public Client {
 public:
  absl::Status Open(const Address& address, const std::string& node) {
    Owned<natsOptions, natsOptions_Destroy> options;
    if (const natsStatus status = Configure(address, node, options); status != NATS_OK) {
      return Invalid("cannot use the NATS settings: ", Explanation(status));
    }
    // Not before the options are made, which is what sets libnats up.
    if (!address.creds_file.empty() && !CanSign(address.seed)) {
      return Invalid(address.creds_file, " has no sound key under 'BEGIN USER NKEY SEED'");
    }
    natsStatus status = natsConnection_Connect(connection_.out(), options.get());
    if (status == NATS_OK) {
      jsOptions defaults;
      jsOptions_Init(&defaults);
      defaults.Wait = kRequestMs;
      domain_ = address.domain;
      if (!domain_.empty()) defaults.Domain = domain_.c_str();
      status = natsConnection_JetStream(context_.out(), connection_.get(), &defaults);
    }
    if (status == NATS_OK) return absl::OkStatus();
    const std::string why = Explanation(status);
    const std::string lower = absl::AsciiStrToLower(why);
    if (status == NATS_CONNECTION_AUTH_FAILED || lower.find("authorization") != std::string::npos) {
      return absl::UnauthenticatedError(address.secret.empty() && address.creds_file.empty()
                                            ? "the server wants credentials"
                                            : "the server refused the credentials");
    }
    if (status == NATS_SECURE_CONNECTION_WANTED) {
      return absl::UnauthenticatedError("the server does not offer TLS");
    }
    if (status == NATS_SSL_ERROR || status == NATS_SECURE_CONNECTION_REQUIRED) {
      return absl::UnauthenticatedError(Cat("TLS failed: ", why));
    }
    // Under TLS 1.3 a refusal of our certificate comes after the handshake, as a closed connection.
    if (address.access.tls && status != NATS_NO_SERVER && status != NATS_TIMEOUT) {
      return absl::UnavailableError("the server hung up; it may want another client certificate");
    }
    return absl::UnavailableError(Cat("no NATS server answers (", why, ")"));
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
    auto inbox = std::make_unique<NatsInbox>(
        connection_.get(), Api(Cat("CONSUMER.MSG.NEXT.", stream, ".", consumer)), at_once);
    DQUOB_RETURN_IF_ERROR(Check(inbox->Open(), {}));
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
  static natsStatus Configure(const Address& address, const std::string& node,
                              Owned<natsOptions, natsOptions_Destroy>& owned) {
    natsStatus status = natsOptions_Create(owned.out());
    const auto set = [&](auto setter, auto... values) {
      if (status == NATS_OK) status = setter(owned.get(), values...);
    };
    std::vector<const char*> servers;
    for (const std::string& server : address.servers) servers.push_back(server.c_str());
    // libnats would use rand() for the order and for the jitter.
    std::ranges::shuffle(servers, std::minstd_rand(RandomId()));
    set(natsOptions_SetNoRandomize, true);
    set(natsOptions_SetReconnectJitter, 0, 0);
    set(natsOptions_SetServers, servers.data(), static_cast<int>(servers.size()));
    set(natsOptions_SetName, node.c_str());
    set(natsOptions_SetSendAsap, true);
    set(natsOptions_SetMaxReconnect, -1);
    set(natsOptions_SetReconnectWait, 250);
    set(natsOptions_SetFailRequestsOnDisconnect, true);
    // A server whose machine has gone is left within these.
    set(natsOptions_SetPingInterval, 3000);
    set(natsOptions_SetMaxPingsOut, 3);
    set(natsOptions_SetWriteDeadline, 10'000);
    // The default one prints.
    const natsErrHandler ignore = [](natsConnection*, natsSubscription*, natsStatus, void*) {};
    set(natsOptions_SetErrorHandler, ignore, nullptr);

    if (!address.creds_file.empty()) {
      set(natsOptions_SetUserCredentialsFromFiles, address.creds_file.c_str(), nullptr);
    } else if (!address.user.empty()) {
      set(natsOptions_SetUserInfo, address.user.c_str(), address.secret.c_str());
    } else if (!address.secret.empty()) {
      set(natsOptions_SetToken, address.secret.c_str());
    }
    const NatsAccess& access = address.access;
    if (access.tls) set(natsOptions_SetSecure, true);
    if (!access.ca.empty()) set(natsOptions_LoadCATrustedCertificates, access.ca.c_str());
    if (!access.key.empty()) {
      set(natsOptions_LoadCertificatesChain, access.certificate.c_str(), access.key.c_str());
    }
    return status;
  }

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
    if (std::ranges::count(kBusyCodes, static_cast<int>(code)) > 0)
      return absl::UnavailableError(why);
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
  static std::once_flag opened;
  std::call_once(opened, OpenLibrary);
  auto client = std::make_unique<NatsClient>();
  DQUOB_RETURN_IF_ERROR(client->Open(address, node));
  return client;
}

}  // namespace dquob::jetstream
