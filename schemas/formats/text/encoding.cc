#include "schemas/formats/text/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/utf8.h"
#include "schemas/access.h"

namespace dquob::reading {
namespace {

constexpr std::string_view kUtf8 = "utf-8";
// No word of a western language has this many accented letters in a row.
constexpr int kForeignRun = 5;

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

// Null if iconv lacks the encoding.
Converter OpenConverter(const std::string& name) {
  iconv_t handle = iconv_open("UTF-8", name.c_str());
  return {reinterpret_cast<intptr_t>(handle) == -1 ? nullptr : handle, iconv_close};
}

size_t AsciiPrefix(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t at = 0;
  while (at + 8 <= text.size() && (Load<uint64_t>(bytes + at) & 0x8080808080808080) == 0) at += 8;
  while (at < text.size() && bytes[at] < 0x80) ++at;
  return at;
}

// The length of the longest start of `text` that is whole characters of UTF-8.
size_t Utf8Prefix(std::string_view text) {
  for (std::string_view rest = text;;) {
    rest.remove_prefix(AsciiPrefix(rest));
    const size_t length = text.size() - rest.size();
    if (rest.empty() || PopFront(rest) >= kStrayByte) return length;
  }
}

class Decoder final : public ByteSource {
 public:
  Decoder(InputBuffer encoded, std::string_view encoding)
      : input_(std::move(encoded)), guessing_(encoding.empty()) {
    Use(encoding);
  }

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    std::span<char> room = into;
    while (fault_.ok()) {
      while (fault_.ok() && room.size() >= kMaxCharacterBytes && Convert(room)) {
      }
      if (room.size() < into.size() || !fault_.ok()) break;
      if (!input_.ended()) {
        DQUOB_RETURN_IF_ERROR(input_.Fill());
      } else if (!input_.data().empty()) {
        fault_ = Invalid("the text ends in the middle of a character");
      } else {
        // Some encodings hold back a letter, in case an accent follows.
        if (converter_ != nullptr) Transcode({}, room);
        break;
      }
    }
    if (room.size() == into.size() && !fault_.ok()) return fault_;
    return into.size() - room.size();
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return !fault_.ok() || !input_.data().empty() || input_.Ready(patience);
  }

 private:
  void Use(std::string_view encoding) {
    encoding_ = encoding;
    if (encoding.empty() || encoding == kUtf8) return;
    converter_ = OpenConverter(encoding_);
    if (converter_ == nullptr) fault_ = Invalid("this system's iconv cannot read ", encoding);
  }

  // Moves some of the input to the start of `room`. False if none can be moved yet.
  bool Convert(std::span<char>& room) {
    const std::string_view data = input_.data();
    if (data.empty()) return false;
    if (converter_ != nullptr && !guessing_) return Transcode(data, room);
    const size_t plain =
        (encoding_ == kUtf8 ? Utf8Prefix : AsciiPrefix)(data.substr(0, room.size()));
    if (plain > 0) {
      room = room.subspan(data.copy(room.data(), plain));
      input_.Consume(plain);
      run_ = 0;
      return true;
    }
    const bool utf8 = Utf8Prefix(data.substr(0, kMaxCharacterBytes)) > 0;
    const bool may_grow = data.size() < kMaxCharacterBytes && !input_.ended() &&
                          AsciiPrefix(data.substr(data.size() - 1)) == 0;
    if (!utf8 && may_grow) return false;
    if (encoding_.empty()) {
      Use(utf8 ? kUtf8 : "windows-1252");
      return true;
    }
    fault_ = Contradiction(static_cast<uint8_t>(data.front()), utf8);
    return fault_.ok() && Transcode(data.substr(0, 1), room);
  }

  // Whether the text can go on with `byte`, which starts a character of UTF-8 if `utf8`.
  absl::Status Contradiction(uint8_t byte, bool utf8) {
    if (encoding_ == kUtf8) {
      return Invalid("the byte 0x", absl::Hex(byte), " is not UTF-8",
                     guessing_ ? ", as the text before it is" : "",
                     "; mend it, or give --encoding");
    }
    // These begin the accented letters and the punctuation of UTF-8.
    if (utf8 && (byte == 0xC2 || byte == 0xC3 || byte == 0xE2)) {
      return Invalid(
          "this is UTF-8, but the text before it is not; mend the file, or give --encoding");
    }
    run_ = byte >= 0xC0 ? run_ + 1 : 0;
    if (run_ < kForeignRun) return absl::OkStatus();
    return Invalid("the text is neither UTF-8 nor Windows-1252; give --encoding");
  }

  // As Convert, for the start `data` of the input.
  bool Transcode(std::string_view data, std::span<char>& room) {
    // iconv does not write to its input.
    char* in = const_cast<char*>(data.data());
    size_t in_left = data.size();
    char* out = room.data();
    size_t out_left = room.size();
    const size_t result =
        iconv(converter_.get(), data.empty() ? nullptr : &in, &in_left, &out, &out_left);
    if (result == static_cast<size_t>(-1) && errno == EILSEQ) {
      fault_ = Invalid("the text is not valid ", encoding_, "; mend it, or give --encoding");
    }
    input_.Consume(data.size() - in_left);
    room = room.last(out_left);
    return in_left < data.size();
  }

  InputBuffer input_;
  bool guessing_;
  std::string encoding_;                          // Empty while the guess is open.
  Converter converter_ = {nullptr, iconv_close};  // UTF-8 needs none.
  int run_ = 0;                                   // Of accented letters.
  absl::Status fault_;
};

}  // namespace

bool IsEncoding(const std::string& name) {
  // iconv takes no name for the locale's encoding, and what follows a slash for its own options.
  return !name.empty() && name.find('/') == std::string::npos && OpenConverter(name) != nullptr;
}

std::string_view EvidentEncoding(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) return kUtf8;
  if (start.starts_with({"\xFF\xFE\0\0", 4})) return "utf-32le";
  if (start.starts_with("\xFF\xFE")) return "utf-16le";
  if (start.starts_with("\xFE\xFF")) return "utf-16be";
  if (start.size() < 4) return {};
  const auto letters_at = [&](size_t first) {
    for (size_t at = 0; at < std::min<size_t>(start.size(), 8); ++at) {
      const auto byte = static_cast<uint8_t>(start[at]);
      const bool letter = byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
      if (at % 2 == first ? !letter : byte != 0) return false;
    }
    return true;
  };
  if (letters_at(0)) return "utf-16le";
  return letters_at(1) ? "utf-16be" : "";
}

std::unique_ptr<ByteSource> DecodeText(InputBuffer encoded, std::string_view encoding) {
  return std::make_unique<Decoder>(std::move(encoded), encoding);
}

}  // namespace dquob::reading
