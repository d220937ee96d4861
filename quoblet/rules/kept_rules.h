// The file in which a node keeps its rules; docs/guarantees.md gives the format.
#ifndef DQUOB_QUOBLET_RULES_KEPT_RULES_H_
#define DQUOB_QUOBLET_RULES_KEPT_RULES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/parameter.h"
#include "dquob/security.h"

namespace dquob {

struct KeptRule {
  enum class State : uint8_t { kEnabled, kDisabled, kDropped };

  std::string name;
  State state = State::kEnabled;
  // One statement. Empty for a housekeeping rule whose text is the node's own.
  std::string text;
  Parameters parameters;
  std::optional<PublicKey> author;

  bool operator==(const KeptRule&) const = default;
};

std::string EncodeKeptRules(const std::vector<KeptRule>& rules);

// FailedPrecondition if `file` is damaged, or is of a later version.
absl::StatusOr<std::vector<KeptRule>> DecodeKeptRules(std::string_view file);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_KEPT_RULES_H_
