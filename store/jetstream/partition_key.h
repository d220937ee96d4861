#ifndef DQUOB_STORE_JETSTREAM_PARTITION_KEY_H_
#define DQUOB_STORE_JETSTREAM_PARTITION_KEY_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/limits.h"
#include "query/compiler.h"
#include "query/expr/compiled.h"
#include "query/state/key.h"

namespace dquob::jetstream {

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
