#ifndef DQUOB_STORE_MCAP_SOURCE_H_
#define DQUOB_STORE_MCAP_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace dquob::mcap {

// An open file or pipe. Errors do not name it.
class Source {
 public:
  // As RecordingReaderOptions::on_read.
  using OnProgress = std::function<bool(uint64_t done, std::optional<uint64_t> total)>;

  // `path` may be "-" for standard input. It does not wait, even for a named pipe's writer.
  static absl::StatusOr<std::unique_ptr<Source>> Open(const std::string& path, OnProgress on_read);
  Source(int descriptor, OnProgress on_read);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  // Of a regular file, when it was opened. What is added to it later is not read.
  const std::optional<uint64_t>& size() const { return size_; }

  // Waits for at least one byte; 0 is the end. A pipe must be read in order.
  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> into) const;

 private:
  const int descriptor_;
  const OnProgress on_read_;
  uint64_t start_ = 0;  // A redirected standard input may have been read in part.
  std::optional<uint64_t> size_;
};

// Whether `path` is a regular file that starts as MCAP does. It takes nothing from a pipe.
bool StartsAsMcap(const std::string& path);

// Reads on from a place in a source, which must outlive it.
class SourceCursor {
 public:
  explicit SourceCursor(const Source& source, uint64_t position = 0)
      : source_(source), position_(position) {}

  uint64_t position() const { return position_; }
  // Of what was taken, if nothing was jumped over.
  std::optional<uint32_t> crc() const { return crc_; }

  // The next `size` bytes, valid until the next call; OutOfRange if there are fewer. Memory is
  // taken as they arrive.
  absl::StatusOr<std::string_view> Take(uint64_t size);
  // Likewise, but it holds only a block at a time.
  absl::Status Skip(uint64_t size);
  // In a regular file.
  void JumpTo(uint64_t position);

 private:
  absl::Status CheckRemains(uint64_t size) const;

  const Source& source_;
  uint64_t position_;
  std::optional<uint32_t> crc_ = 0;
  std::string buffer_;
  size_t begin_ = 0;  // The bytes of `buffer_` from here to `end_` are those at `position_`.
  size_t end_ = 0;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_SOURCE_H_
