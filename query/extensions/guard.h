// Stands between the engine and user code.
#ifndef DQUOB_QUERY_EXTENSIONS_GUARD_H_
#define DQUOB_QUERY_EXTENSIONS_GUARD_H_

#include "absl/status/statusor.h"
#include "dquob/extension.h"

namespace dquob {

// Checks the declaration, and gives one whose calls do not throw, return only what was declared,
// and name themselves in their errors. A guarded action's `output` is always set.
absl::StatusOr<Function> Guarded(Function function);
absl::StatusOr<Action> Guarded(Action action);

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_GUARD_H_
