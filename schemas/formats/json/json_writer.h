// Verified values as text.
#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_WRITER_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "dquob/buffer.h"
#include "schemas/model.h"
#include "schemas/view.h"

namespace dquob {

// Compact JSON, with no newline: every field but the deprecated ones, in order.
void AppendJson(const SchemaModel& model, Bytes record, std::string& out);
void AppendJson(const SchemaModel& model, const View& value, std::string& out);

// For people: JSON in which a long vector shows its first elements and its length, and which ends
// with "..." soon after it passes `max_bytes`.
void AppendAbbreviatedJson(const SchemaModel& model, const View& value, size_t max_bytes,
                           std::string& out);

// A scalar that is not NULL, as JSON has it but with no quotes or escapes. Says whether it is text
// that the schema's author chose: an enum's name.
bool AppendScalar(const SchemaModel& model, const View& value, std::string& out);

// The name of `value`, or for bit flags the names with spaces between. If it has none, or has a
// flag with none, this appends nothing and gives false.
bool AppendEnumName(const Enum& type, int64_t value, std::string& out);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_WRITER_H_
