#include "cli/io/time_advice.h"

#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/script.h"
#include "schemas/model.h"
#include "schemas/timestamp.h"

namespace dquob::cli {

std::string AdviseOnMissingTime(std::string_view input, const Schema& schema) {
  std::vector<std::string> columns;
  for (const Field& field : ModelOf(schema).root_table().fields) {
    if (field.type.timestamp && IsScalar(field.type.base) && !field.deprecated) {
      columns.push_back(QuoteName(field.name));
    }
  }
  const std::string choice =
      columns.empty()
          ? "EXPR, such as to_timestamp(seconds), as it has no timestamp column"
          : Cat(columns.size() == 1 ? "" : "COLUMN, one of ", absl::StrJoin(columns, ", "));
  return Cat("'", input, "' has no time; give --time ", input, "=", choice,
             ". To go by row number, use STEPS or _step");
}

absl::Status CheckCountsNanoseconds(std::string_view input, std::string_view expression,
                                    int64_t first) {
  if (first >= 1990'01'01 && first <= 2100'12'31 && ParseCompactDate(Cat(first))) {
    return Invalid("--time ", input, ": an integer counts nanoseconds, but the first, ", first,
                   ", looks like a date. Give --type ", input, "=COLUMN:date, or write 'CAST(",
                   expression, " AS TIMESTAMP)' for nanoseconds");
  }
  const std::optional<EpochReading> likely = ReadAsCoarserUnit(first);
  if (!likely) return absl::OkStatus();
  return Invalid("--time ", input, ": an integer counts nanoseconds, but the first, ", first,
                 ", looks like ", likely->unit, " since 1970 (",
                 FormatTimestamp(likely->nanoseconds), "). Write 'to_timestamp(", expression,
                 ")' for seconds, 'epoch_ms(", expression, ")' for milliseconds, 'make_timestamp(",
                 expression, ")' for microseconds, or 'CAST(", expression,
                 " AS TIMESTAMP)' for nanoseconds");
}

}  // namespace dquob::cli
