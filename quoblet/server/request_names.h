#ifndef DQUOB_QUOBLET_SERVER_REQUEST_NAMES_H_
#define DQUOB_QUOBLET_SERVER_REQUEST_NAMES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "query/script.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/permissions.h"

namespace dquob {

// The names on the node that a request touches, as it spells them.
struct RequestNames {
  std::vector<std::string> channels;  // That it reads.
  std::vector<std::string> rules;     // That must be there: it replaces, switches or asks for them.
  std::vector<std::string> created;   // The rules that it defines.
};

// `replaces` is as in DeployRequest.
RequestNames NamesInDeployment(const Script& script, const std::string& replaces);

// A NotFound for the first of `names` that the node lacks. Unlike the node's own, it suggests only
// what the key may read.
absl::Status NotFoundAmong(const RequestNames& names, const Permissions& may,
                           const Directory& directory, const RuleBook& rules);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_REQUEST_NAMES_H_
