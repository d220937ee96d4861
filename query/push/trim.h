// Empties the fields that a reader on another node does not need, and computes its cuts. The
// records keep their type, so the choice of fields and cuts can change while a stream runs.
#ifndef DQUOB_QUERY_PUSH_TRIM_H_
#define DQUOB_QUERY_PUSH_TRIM_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "query/compiler.h"
#include "query/script.h"

namespace dquob {

// Whether keeping only `columns` would leave out anything.
bool TrimsAnything(const Schema& schema, const std::set<std::string>& columns);

// Makes `rule` pass on only `columns` and the values of `cuts`. It must have been compiled from
// `script`, which is refused unless it is just `SELECT * FROM channel`, with or without a WHERE.
//
// An event keeps the columns of the cuts instead if those are no larger than the values, or if a
// cut fails. The reader then computes the cuts itself, for the rows that need them.
absl::Status TrimResults(const Script& script, std::set<std::string> columns,
                         const std::set<Cut>& cuts, CompiledRule& rule);

// For `explain`: "v[:4], array_max(w)".
std::string DescribeCuts(const std::set<Cut>& cuts);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_TRIM_H_
