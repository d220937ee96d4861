// What is used of a NATS client. A build has either client_nats.cc or client_absent.cc.
#ifndef DQUOB_STORE_JETSTREAM_CLIENT_H_
#define DQUOB_STORE_JETSTREAM_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/clock.h"
#include "dquob/buffer.h"
#include "store/jetstream/address.h"

namespace dquob::jetstream {

struct StreamConfig {
  std::string name;
  std::string subjects;
  uint32_t replicas = 1;
  // Zero is no limit.
  Nanos max_age{};
  uint64_t max_bytes = 0;
  Nanos duplicate_window{};        // Zero leaves it to the server.
  bool keeps_only_last = false;    // Of each subject.
  bool refuses_when_full = false;  // Otherwise the oldest messages make room.
};

struct StreamState {
  StreamConfig config;
  uint64_t first = 1;  // The sequences of its messages. With none, `first` is past `last`.
  uint64_t last = 0;
  int64_t last_stored_at = 0;
};

// What an account may store on disk, in streams of one number of replicas.
struct Quota {
  uint64_t stream_bytes = UINT64_MAX;
  uint64_t total_bytes = UINT64_MAX;
};

// A pull consumer. With an `ack_wait` it lasts, and is shared. Without, it serves one reader.
struct ConsumerConfig {
  std::string name;
  std::string description;
  std::string filter;
  uint64_t start = 1;
  std::optional<Nanos> ack_wait;
};

struct ConsumerState {
  std::string description;
  uint64_t deliveries = 0;
  uint64_t delivered = 0;  // The highest stream sequence handed out.
  uint64_t ack_floor = 0;  // Every message up to this one has been acknowledged.
  uint64_t unacknowledged = 0;
  uint64_t pending = 0;
  Nanos ack_wait{};
  uint32_t most_at_once = UINT32_MAX;  // What one pull may ask for.
};

struct Message {
  Buffer body;
  uint64_t sequence = 0;
  int64_t stored_at = 0;  // By the server's clock. Replicas and backups keep it.
  // These are for one that a consumer delivered.
  uint64_t delivery = 0;  // Counts the consumer's deliveries, from 1.
  uint64_t pending = 0;
  std::string reply;
};

struct Receipt {
  uint64_t sequence = 0;
  bool duplicate = false;
};

// The deliveries of one consumer, for one thread at a time.
class Inbox {
 public:
  virtual ~Inbox() = default;

  // Asks for more when it has to. Nothing if no message came in time; Unavailable if the consumer
  // does not answer.
  virtual absl::StatusOr<std::optional<Message>> Next(Nanos timeout) = 0;
};

// One connection, which moves to another server by itself. Each call makes one try, of a few
// seconds at most, and gives Unavailable if another may succeed. Thread-safe. It must outlive its
// inboxes.
class Client {
 public:
  static absl::StatusOr<std::unique_ptr<Client>> Connect(const Address& address,
                                                         const std::string& node);
  virtual ~Client() = default;

  virtual size_t max_payload() = 0;

  virtual absl::StatusOr<StreamState> Stream(const std::string& name) = 0;  // Or NotFound.
  // Or AlreadyExists; OutOfRange if the duplicate window is too long; InvalidArgument if the
  // account requires a size; ResourceExhausted if there is no room for that size.
  virtual absl::Status AddStream(const StreamConfig& config) = 0;
  virtual absl::StatusOr<Quota> QuotaFor(uint32_t replicas) = 0;
  virtual absl::StatusOr<std::vector<std::string>> StreamNames() = 0;

  virtual absl::StatusOr<std::optional<Message>> Get(const std::string& stream,
                                                     uint64_t sequence) = 0;
  virtual absl::StatusOr<std::optional<Message>> GetLast(const std::string& stream,
                                                         const std::string& subject) = 0;

  // An `id` that the stream has lately seen is not stored again. Aborted if `after` is given, and
  // is not the sequence of the subject's last message, or 0 for none.
  virtual absl::StatusOr<Receipt> Publish(const std::string& subject, Bytes body,
                                          const std::string& id, std::optional<uint64_t> after) = 0;

  virtual absl::StatusOr<ConsumerState> AddConsumer(const std::string& stream,
                                                    const ConsumerConfig& config) = 0;
  virtual absl::StatusOr<ConsumerState> Consumer(const std::string& stream,
                                                 const std::string& name) = 0;  // Or NotFound.
  virtual absl::StatusOr<std::unique_ptr<Inbox>> Pull(const std::string& stream,
                                                      const std::string& consumer,
                                                      uint32_t at_once) = 0;

  // These do not wait, and may have no effect.
  virtual void DropConsumer(const std::string& stream, const std::string& name) = 0;
  virtual void Acknowledge(const Message& message) = 0;
  virtual void AskForTime(const Message& message) = 0;

  // Whether another client answers at `subject`. Unavailable if the server itself does not.
  virtual absl::StatusOr<bool> IsAnswered(const std::string& subject) = 0;
  // Answers there while the result lives.
  virtual absl::StatusOr<std::shared_ptr<void>> Answer(const std::string& subject) = 0;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_CLIENT_H_
