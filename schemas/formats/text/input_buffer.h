#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_BUFFER_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_BUFFER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "schemas/formats/text/byte_source.h"

namespace dquob::reading {

// The bytes of a source that have arrived and are not yet consumed.
class InputBuffer {
 public:
  // So many bytes after data() can be read. The first is a newline, which stops a scan.
  static constexpr size_t kPadding = 64;

  // It refuses to hold much more than `limit` bytes.
  InputBuffer(std::unique_ptr<ByteSource> source, uint64_t limit);

  // Valid until the next Fill, even if consumed.
  std::string_view data() const { return {storage_.data() + begin_, end_ - begin_}; }
  void Consume(size_t count) { begin_ += count; }
  // Whether data() is all that is left.
  bool ended() const { return ended_; }

  // Waits for more bytes or the end. While more is ready it goes on until data() has doubled, so
  // that parsing a long record afresh after each call takes linear time in all.
  absl::Status Fill();
  // Waits until there are `count` bytes, or the end.
  absl::Status FillTo(size_t count);
  // Adds what arrives without a pause, until there are `count` bytes. A fault is left for Fill.
  void Gather(size_t count);

  // What is consumed between these two calls is put back.
  void Mark() { mark_ = begin_; }
  void Replay() { begin_ = *std::exchange(mark_, std::nullopt); }

  bool Ready(std::chrono::milliseconds patience) {
    return ended_ || !fault_.ok() || source_->Ready(patience);
  }

 private:
  void ReadOnce();

  std::unique_ptr<ByteSource> source_;
  uint64_t limit_;
  std::vector<char> storage_;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::optional<size_t> mark_;
  bool ended_ = false;
  absl::Status fault_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_INPUT_BUFFER_H_
