// Where an input's bytes come from.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_BYTE_SOURCE_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_BYTE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace dquob::reading {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Waits for at least one byte, and no longer; 0 is the end. All the bytes before a fault are
  // delivered first. Messages do not name the input. `into` holds at least 4 bytes.
  virtual absl::StatusOr<size_t> Read(std::span<char> into) = 0;

  // Whether more input, its end or a fault arrives within `patience`.
  virtual bool Ready(std::chrono::milliseconds patience) = 0;
};

// An open file, pipe or terminal.
class InputFile {
 public:
  using Progress = std::function<bool(uint64_t done, std::optional<uint64_t> total)>;

  // `path` may be "-" for standard input. It does not wait, even for a named pipe's writer.
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path);
  InputFile(int descriptor, bool owned) : descriptor_(descriptor), owned_(owned) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  bool regular() const { return size_.has_value(); }

  // Its bytes: those of a regular file from their start, each time. This must outlive the result.
  std::unique_ptr<ByteSource> Read(Progress on_read) const;

 private:
  class Source;

  int descriptor_;
  bool owned_;
  uint64_t start_ = 0;  // A redirected standard input may have been read in part.
  std::optional<uint64_t> size_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_BYTE_SOURCE_H_
