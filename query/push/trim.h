// Empties the fields that a reader on another node does not need. The records keep their type, so
// the choice of fields can change while a stream runs.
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

// Makes `rule` pass on only `columns`. It must have been compiled from `script`, which is refused
// unless it is just `SELECT * FROM channel`, with or without a WHERE.
absl::Status TrimResults(const Script& script, const std::set<std::string>& columns,
                         CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_TRIM_H_
