// Checks on the lists that `x IN $list` takes.
#ifndef DQUOB_QUERY_LIST_PARAMETERS_H_
#define DQUOB_QUERY_LIST_PARAMETERS_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "dquob/parameter.h"

namespace dquob {

class Script;

// Refuses the parameter `name` if it is a list of more than kMaxListValues.
absl::Status CheckListSize(std::string_view name, size_t values);

// Refuses a list that is too long, and a single value where the text says `IN $name`: taken as one
// choice, the text 'a,b' would silently match nothing. The canonical text says `IN ($name)`, which
// takes either, so call this before a query is sent to another node.
absl::Status CheckLists(const Script& script, const Parameters& parameters);

}  // namespace dquob

#endif  // DQUOB_QUERY_LIST_PARAMETERS_H_
