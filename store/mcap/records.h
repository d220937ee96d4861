// The vocabulary of MCAP, major version 0: https://mcap.dev/spec
#ifndef DQUOB_STORE_MCAP_RECORDS_H_
#define DQUOB_STORE_MCAP_RECORDS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "dquob/buffer.h"

namespace dquob::mcap {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view kMagic = "\x89MCAP0\r\n";
inline constexpr std::string_view kFlatBuffers = "flatbuffer";  // Of schemas and of messages.

// An opcode and a length.
inline constexpr size_t kRecordHeadBytes = 9;
inline constexpr size_t kFooterBytes = kRecordHeadBytes + 20;

// The most that RecordingWriterOptions::chunk_bytes may be.
inline constexpr size_t kMaxWrittenChunkBytes = size_t{64} << 20;

enum class Op : uint8_t {
  kInvalid = 0x00,
  kHeader = 0x01,
  kFooter = 0x02,
  kSchema = 0x03,
  kChannel = 0x04,
  kMessage = 0x05,
  kChunk = 0x06,
  kMessageIndex = 0x07,
  kChunkIndex = 0x08,
  kStatistics = 0x0B,
  kSummaryOffset = 0x0E,
  kDataEnd = 0x0F,

  // Private records; see notes.h.
  kVersion = 0xD0,
  kChunkNumber = 0xD1,
  kEnvelope = 0xD2,
  kProgress = 0xD3,
  kGap = 0xD4,
  kEnd = 0xD5,
  kReadAlways = 0xD6,
};

// Continues the CRC-32 `before`, which is 0 at the start.
uint32_t Crc(std::string_view bytes, uint32_t before = 0);

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Appends one record to `out`, and fills in its length when it dies.
class RecordOut {
 public:
  RecordOut(std::string& out, Op op) : out_(out), body_(out.size() + kRecordHeadBytes) {
    Put(op).Put<uint64_t>(0);
  }
  RecordOut(const RecordOut&) = delete;
  RecordOut& operator=(const RecordOut&) = delete;
  ~RecordOut() {
    const uint64_t length = out_.size() - body_;
    std::memcpy(out_.data() + body_ - sizeof(length), &length, sizeof(length));
  }

  template <typename T>
  static void Append(std::string& out, T value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  static void AppendString(std::string& out, std::string_view text) {
    Append<uint32_t>(out, text.size());
    out.append(text);
  }

  template <typename T>
  RecordOut& Put(T value) {
    Append(out_, value);
    return *this;
  }
  // Also for an array or a map, which are prefixed in the same way.
  RecordOut& String(std::string_view text) {
    AppendString(out_, text);
    return *this;
  }
  RecordOut& Raw(std::string_view bytes) {
    out_.append(bytes);
    return *this;
  }

 private:
  std::string& out_;
  const size_t body_;
};

// Takes fields from untrusted bytes. Past their end it gives zeros, and is no longer ok().
class Fields {
 public:
  explicit Fields(std::string_view bytes = {}) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view Raw(uint64_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return rest_ = {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T Get() {
    T value{};
    const std::string_view bytes = Raw(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }
  std::string_view String() { return Raw(Get<uint32_t>()); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// MCAP has no times before 1970, and dquob has none after 2262.
inline uint64_t LogTime(int64_t time_ns) { return time_ns < 0 ? 0 : time_ns; }
inline int64_t TimeOfLog(uint64_t log_time) { return log_time > INT64_MAX ? INT64_MAX : log_time; }

// A Message record, up to its data.
struct MessageHead {
  uint16_t channel = 0;
  uint32_t sequence = 0;
  uint64_t log_time = 0;

  static MessageHead From(Fields& fields) {
    const MessageHead head{fields.Get<uint16_t>(), fields.Get<uint32_t>(), fields.Get<uint64_t>()};
    fields.Get<uint64_t>();  // The time of publication.
    return head;
  }

  int64_t time_ns() const { return TimeOfLog(log_time); }
};

// A topic's name without the '/' that ROS puts first.
inline std::string_view Bare(std::string_view name) {
  while (name.starts_with('/')) name.remove_prefix(1);
  return name;
}

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_RECORDS_H_
