// A plug-in's functions and actions, as C++ ones.
#ifndef DQUOB_QUERY_EXTENSIONS_ADAPTERS_H_
#define DQUOB_QUERY_EXTENSIONS_ADAPTERS_H_

#include "absl/status/statusor.h"
#include "dquob/extension.h"
#include "dquob/plugin.h"

namespace dquob {

absl::StatusOr<Function> Adapt(const dquob_function& function);
absl::StatusOr<Action> Adapt(const dquob_action& action);

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_ADAPTERS_H_
