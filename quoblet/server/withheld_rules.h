#ifndef DQUOB_QUOBLET_SERVER_WITHHELD_RULES_H_
#define DQUOB_QUOBLET_SERVER_WITHHELD_RULES_H_

#include <map>
#include <memory>

#include "quoblet/rules/deployment.h"
#include "quoblet/server/key_list.h"

namespace dquob {

using PermissionsByKey = std::map<Identity, std::shared_ptr<const Permissions>>;

// A limited admin that has lost a channel must not go on reading it through a rule that it deployed
// earlier. Gives each such key's permissions, less the results of those rules and of its rules that
// read them. Other keys are left out.
PermissionsByKey WithholdOwnRules(const DeployedRules& rules, const KeyList& keys);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_WITHHELD_RULES_H_
