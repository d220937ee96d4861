// What RecordReader needs of each format.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_FORMAT_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_FORMAT_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/input_buffer.h"
#include "schemas/formats/text/reader.h"
#include "schemas/model.h"

namespace dquob::reading {

// So many 8-byte fields fit the 64 KiB of one FlatBuffers table.
inline constexpr size_t kMaxInferredFields = 8000;

struct Inference {
  SchemaModel model;
  std::vector<TextColumn> text_columns;
};

// Reads one input, in as many passes as are asked of it.
class Format {
 public:
  virtual ~Format() = default;

  // Consumes a regular input. Of any other it looks at the first records, and consumes nothing.
  virtual absl::StatusOr<Inference> Infer(InputBuffer& input) = 0;

  // Begins a pass over `input`, which lives until the next. `schema` is the same for every pass.
  virtual absl::Status Start(InputBuffer& input, const Schema& schema) = 0;

  // As in RecordReader.
  virtual absl::StatusOr<Bytes> Next() = 0;
  virtual std::string Position() const = 0;
};

// `context` must outlive the result.
std::unique_ptr<Format> CsvFormat(const InputContext& context);
std::unique_ptr<Format> JsonFormat(const InputContext& context);
std::unique_ptr<Format> BinaryFormat(const InputContext& context);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_FORMAT_H_
