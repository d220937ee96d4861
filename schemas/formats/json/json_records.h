#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_RECORDS_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_RECORDS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

// The objects of a JSON text, one at a time: JSON Lines, the elements of an array, or objects laid
// out in any way one after another.
class JsonRecords {
 public:
  // Both must outlive this.
  JsonRecords(InputBuffer& input, const InputContext& context) : input_(input), context_(context) {}

  // The next object, borrowed until the next call, as soon as it has arrived; null at the end.
  absl::StatusOr<const JsonValue*> Next();

  // Makes Next wait for the first object only, and end after those that have arrived.
  void StopAtPause() { stop_at_pause_ = true; }

  // The line on which the last object starts, and the place of an offset in it.
  uint64_t line() const { return record_line_; }
  std::string Place(size_t offset) const;

 private:
  enum class Array : uint8_t { kOutside, kWantsElement, kWantsComma };
  enum class Context : uint8_t { kValue, kString, kLineComment, kBlockComment };

  // How far the search for the end of an object has come.
  struct Scan {
    size_t at = 0;
    int64_t depth = 0;
    Context context = Context::kValue;
    char quote = '"';
    bool several_lines = false;
  };

  void SkipLines(size_t count);
  absl::StatusOr<bool> More();
  absl::StatusOr<bool> SeekObject();
  absl::StatusOr<bool> SkipSeparator(std::string_view rest);
  static bool FindEnd(std::string_view text, Scan& scan);
  static bool PassMark(std::string_view text, Scan& scan);

  InputBuffer& input_;
  const InputContext& context_;
  bool stop_at_pause_ = false;
  bool after_cr_ = false;
  Array array_ = Array::kOutside;
  uint64_t line_ = 1;
  uint64_t record_line_ = 0;
  std::string_view source_;
  StrictJsonParser strict_;
  JsonTree tree_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_RECORDS_H_
