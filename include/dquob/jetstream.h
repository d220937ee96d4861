// Options for channels that are stored on NATS JetStream, which a nats:// endpoint names.
#ifndef DQUOB_JETSTREAM_H_
#define DQUOB_JETSTREAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "dquob/parameter.h"

namespace dquob {

// How a node proves itself to NATS servers, and they to it. Each text is the path of a file.
struct NatsAccess {
  // A `.creds` file, or one whose only line is USER:PASSWORD or a token.
  std::string credentials;
  // Refuses a server that does not offer TLS. Each of the three files implies it.
  bool tls = false;
  std::string ca;  // The authorities to trust, in place of the system's.
  std::string certificate;
  std::string key;

  bool operator==(const NatsAccess&) const = default;
};

// How a channel is stored. Its first writer decides; a later one that asks otherwise is refused.
// A member that is left alone agrees with anything.
struct StoreOptions {
  uint32_t replicas = 0;  // By default 1.
  // The oldest events expire beyond either limit.
  absl::Duration max_age = absl::InfiniteDuration();
  uint64_t max_bytes = 0;

  // An SQL expression over an event's fields, by whose value readers can split the channel.
  std::string partition_by;
  // By default 12. The number of readers that split the channel must divide it.
  uint32_t partitions = 0;

  bool operator==(const StoreOptions&) const = default;
};

// Where a subscriber begins in a stored channel.
struct StartAt {
  enum class Kind : uint8_t {
    kBeginning,
    kNow,
    kSequence,  // The events whose `_seq` is at least `value`.
    kTime,      // Those whose `_time` is.
  };

  Kind kind = Kind::kBeginning;
  int64_t value = 0;

  bool operator==(const StartAt&) const = default;
};

// One reader's share of the keys of partitioned channels: number `index` of `count`, from 0.
struct Partition {
  uint32_t index = 0;
  uint32_t count = 1;

  bool operator==(const Partition&) const = default;
};

// For Node::Work.
struct WorkOptions {
  std::vector<std::string> from;  // The nats:// endpoints that have the rule's channels.
  std::string to;                 // The one that stores its results. By default the first `from`.
  // Shares a stateless rule's work with all who give the same name. Otherwise `partition` says
  // which keys are this worker's.
  std::string group;
  Partition partition;
  StoreOptions store;
  Parameters parameters;
  // What errors call the text, such as the name of its file.
  std::string text_name = "query";
};

}  // namespace dquob

#endif  // DQUOB_JETSTREAM_H_
