#include "schemas/formats/text/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace dquob::reading {
namespace {

class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(InputBuffer compressed) : input_(std::move(compressed)) {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) {
      fault_ = absl::InternalError("cannot start zlib");
    }
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    while (fault_.ok()) {
      if (const size_t count = Inflate(into); count > 0) return count;
      if (!fault_.ok() || !input_.data().empty()) continue;
      if (input_.ended()) {
        if (between_members_) return 0;
        return Invalid("the gzip data is truncated; copy or download the file again");
      }
      DQUOB_RETURN_IF_ERROR(input_.Fill());
    }
    return fault_;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return !fault_.ok() || !input_.data().empty() || input_.Ready(patience);
  }

 private:
  size_t Inflate(std::span<char> into) {
    if (between_members_) {
      // Tape and block devices pad with zeros, which gzip itself ignores.
      input_.Consume(std::min(input_.data().find_first_not_of('\0'), input_.data().size()));
      if (input_.data().empty()) return 0;
      inflateReset(&stream_);
    }
    const std::string_view data = input_.data();
    stream_.next_in = reinterpret_cast<const Bytef*>(data.data());
    stream_.avail_in = static_cast<uInt>(data.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    input_.Consume(data.size() - stream_.avail_in);
    between_members_ = result == Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      fault_ = Invalid("the gzip data is damaged: ",
                       stream_.msg != nullptr ? stream_.msg : zError(result));
    }
    return into.size() - stream_.avail_out;
  }

  InputBuffer input_;
  z_stream stream_ = {};
  bool between_members_ = false;
  absl::Status fault_;
};

}  // namespace

std::unique_ptr<ByteSource> Gunzip(InputBuffer compressed) {
  return std::make_unique<GzipSource>(std::move(compressed));
}

}  // namespace dquob::reading
