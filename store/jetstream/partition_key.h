#ifndef DQUOB_STORE_JETSTREAM_PARTITION_KEY_H_
#define DQUOB_STORE_JETSTREAM_PARTITION_KEY_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/limits.h"
#include "query/compiler.h"
#include "query/expr/compiled.h"

namespace dquob::jetstream {

// Binds the expression that partitions `channel`, as input 0.
absl::StatusOr<expr::NodePtr> BindKey(std::string_view expression, const ChannelType& channel);

// Part of the stored format: it is the same in every version and on every machine.
uint64_t StableHash(std::string_view bytes);

// Hashes the keys of events. Keys that SQL calls equal hash alike, whatever their numeric types.
class PartitionKey {
 public:
  static absl::StatusOr<PartitionKey> Compile(std::string_view expression,
                                              const ChannelType& channel);

  const std::string& text() const { return text_; }  // Canonical.
  // Fails if the key passes a limit on work.
  absl::StatusOr<uint64_t> HashOf(const Event& event, const Limits& limits);

 private:
  PartitionKey(const expr::NodePtr& key, std::string text);

  expr::Values values_;
  expr::Kind kind_;
  std::string text_;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_PARTITION_KEY_H_
