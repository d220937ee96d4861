#ifndef DQUOB_QUERY_LOGICAL_PARTITION_KEY_H_
#define DQUOB_QUERY_LOGICAL_PARTITION_KEY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/expr/tree.h"

namespace dquob::logical {

// The expression by which a channel's events are split.
struct Key {
  expr::NodePtr value;  // It reads input 0, and is not optimised.
  std::string text;     // Canonical.
};

// Refuses an expression that is not a number, text, enum or time made from the channel's fields.
absl::StatusOr<Key> BindKey(std::string_view expression, const ChannelType& channel);

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_PARTITION_KEY_H_
