// Opens one pass over an input: unpacked, decoded and with its format known.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/formats/text/byte_source.h"
#include "schemas/formats/text/input_buffer.h"
#include "schemas/formats/text/reader.h"

namespace dquob::reading {

// Starts the lines that Markdown puts around text. They are skipped.
inline constexpr std::string_view kCodeFence = "```";

// What the reader of each format is told about its input.
struct InputContext {
  std::string name;  // For messages.
  ReadOptions options;
  bool regular = false;  // It can be read again, and never makes us wait.

  // In lower case, without a dot or ".gz".
  std::string Extension() const;
  std::string Place(uint64_t line) const;
  void Warn(const std::string& message) const;
};

struct Input {
  InputFormat format;  // Not kDetect. An input with nothing in it is kJson.
  InputBuffer buffer;  // Text is UTF-8, with no byte-order mark.
};

// Waits for the first few bytes.
absl::StatusOr<Input> OpenInput(const InputFile& file, const InputContext& context);

// LF, CRLF and CR each count once.
uint64_t CountLineEnds(std::string_view text);

// Fills `buffer`, whose data starts on `line`. A fault is given its place.
absl::Status FillText(InputBuffer& buffer, const InputContext& context, uint64_t line);

// `text` in quotes for a message: shortened, and with control characters escaped.
std::string Shown(std::string_view text);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_H_
