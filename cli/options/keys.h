// The options that name key files.
#ifndef DQUOB_CLI_OPTIONS_KEYS_H_
#define DQUOB_CLI_OPTIONS_KEYS_H_

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/security.h"

namespace dquob::cli {

enum class Links { kListens, kConnects, kBoth };

OptionGroup KeyGroup(Links links);
absl::StatusOr<Security> ReadSecurity(const Arguments& arguments);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_KEYS_H_
