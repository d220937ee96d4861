// Between the values of the C interface and those of the C++ one.
#ifndef DQUOB_QUERY_EXTENSIONS_VALUES_H_
#define DQUOB_QUERY_EXTENSIONS_VALUES_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/extension.h"
#include "dquob/parameter.h"
#include "dquob/plugin.h"
#include "dquob/record.h"
#include "dquob/record_builder.h"

namespace dquob {

absl::StatusOr<Function::Type> FunctionType(uint32_t type);

// These borrow from what they are given.
dquob_value ToPluginValue(const Function::Argument& argument, Function::Type declared);
dquob_value ToPluginValue(const Parameter& parameter);
absl::StatusOr<dquob_value> GetPluginValue(const Record& record, std::string_view path);

// These copy.
absl::StatusOr<Function::Result> FromPluginValue(const dquob_value& value);
absl::Status SetPluginValue(RecordBuilder& builder, std::string_view path,
                            const dquob_value& value);

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_VALUES_H_
