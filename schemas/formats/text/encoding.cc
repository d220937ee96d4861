#include "schemas/formats/text/encoding.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "schemas/access.h"

namespace dquob::reading {
namespace {

// What Windows-1252 puts at 0x80 to 0x9F; 0 where it puts nothing. The rest is as in Unicode.
constexpr std::array<char16_t, 32> kWindows1252 = {
    u'€', 0,    u'‚', u'ƒ', u'„', u'…', u'†', u'‡', u'ˆ', u'‰', u'Š', u'‹', u'Œ', 0, u'Ž', 0,
    0,    u'‘', u'’', u'“', u'”', u'•', u'–', u'—', u'˜', u'™', u'š', u'›', u'œ', 0, u'ž', u'Ÿ'};
// No word of a western language has this many accented letters in a row.
constexpr int kForeignRun = 5;

constexpr int kMalformed = -1;
constexpr int kIncomplete = 0;

uint8_t ByteAt(std::string_view text, size_t at) { return static_cast<uint8_t>(text[at]); }

size_t AsciiPrefix(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t at = 0;
  while (at + 8 <= text.size() && (Load<uint64_t>(bytes + at) & 0x8080808080808080) == 0) at += 8;
  while (at < text.size() && bytes[at] < 0x80) ++at;
  return at;
}

// The length of the character beyond ASCII that starts `text`, kMalformed or kIncomplete.
int Utf8Length(std::string_view text) {
  const uint8_t lead = ByteAt(text, 0);
  if (lead < 0xC2 || lead > 0xF4) return kMalformed;
  const int length = 2 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
  // The second byte rules out overlong forms, surrogates and codes beyond Unicode.
  uint8_t low = 0x80;
  uint8_t high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xF4) high = 0x8F;
  for (int i = 1; i < length; ++i, low = 0x80, high = 0xBF) {
    if (static_cast<size_t>(i) == text.size()) return kIncomplete;
    if (ByteAt(text, i) < low || ByteAt(text, i) > high) return kMalformed;
  }
  return length;
}

class Decoder final : public ByteSource {
 public:
  Decoder(InputBuffer encoded, TextEncoding encoding)
      : input_(std::move(encoded)),
        encoding_(encoding),
        guessing_(encoding == TextEncoding::kDetect) {}

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    while (fault_.ok()) {
      if (const size_t count = Convert(into); count > 0) return count;
      if (!fault_.ok()) break;
      if (input_.ended()) {
        if (input_.data().empty()) return 0;
        return Invalid("the text ends in the middle of a character");
      }
      DQUOB_RETURN_IF_ERROR(input_.Fill());
    }
    return fault_;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return !fault_.ok() || !input_.data().empty() || input_.Ready(patience);
  }

 private:
  size_t Convert(std::span<char> into) {
    const bool wide = encoding_ == TextEncoding::kUtf16Le || encoding_ == TextEncoding::kUtf16Be;
    size_t done = 0;
    while (done + 4 <= into.size() && !input_.data().empty()) {
      char* out = into.data() + done;
      size_t count = 0;
      if (wide) {
        count = TakeUtf16(out);
      } else if (ByteAt(input_.data(), 0) < 0x80) {
        count = Copy(AsciiPrefix(input_.data().substr(0, into.size() - done)), out);
        run_ = 0;
      } else {
        count = TakeBeyondAscii(out);
      }
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  size_t Copy(size_t count, char* out) {
    std::memcpy(out, input_.data().data(), count);
    input_.Consume(count);
    return count;
  }

  // This and TakeUtf16 convert one character. They return 0 for a fault, or if it is incomplete.
  size_t TakeBeyondAscii(char* out) {
    const uint8_t byte = ByteAt(input_.data(), 0);
    const int length = Utf8Length(input_.data());
    if (length == kIncomplete && !input_.ended()) return 0;
    if (encoding_ == TextEncoding::kDetect) {
      encoding_ = length > 0 ? TextEncoding::kUtf8 : TextEncoding::kWindows1252;
    }
    if (encoding_ == TextEncoding::kUtf8) {
      if (length > 0) return Copy(length, out);
      return Fail(Invalid("the byte 0x", absl::Hex(byte), " is not UTF-8",
                          guessing_ ? ", as the text before it is" : "",
                          "; mend it, or give --encoding"));
    }
    const char32_t code = byte < 0xA0 ? kWindows1252[byte - 0x80] : byte;
    // These begin the accented letters and the punctuation of UTF-8.
    if (guessing_ && length > 0 && (byte == 0xC2 || byte == 0xC3 || byte == 0xE2)) {
      return Fail(
          Invalid("this is UTF-8, but the text before it is not; mend the file, or give "
                  "--encoding"));
    }
    run_ = byte >= 0xC0 ? run_ + 1 : 0;
    if (code == 0 || (guessing_ && run_ >= kForeignRun)) {
      return Fail(
          Invalid("the encoding is not UTF-8, UTF-16 or Windows-1252; save the file as "
                  "UTF-8, or give --encoding"));
    }
    input_.Consume(1);
    return WriteUtf8(code, out);
  }

  size_t TakeUtf16(char* out) {
    const std::string_view data = input_.data();
    const size_t high = encoding_ == TextEncoding::kUtf16Le ? 1 : 0;
    const auto unit = [&](size_t at) {
      return static_cast<char32_t>(ByteAt(data, at + high) << 8 | ByteAt(data, at + 1 - high));
    };
    if (data.size() < 2 || (IsHighSurrogate(unit(0)) && data.size() < 4)) return 0;
    const bool pair = IsHighSurrogate(unit(0));
    if (pair ? !IsLowSurrogate(unit(2)) : IsLowSurrogate(unit(0))) {
      return Fail(Invalid("the text is not valid UTF-16; mend it, or give --encoding"));
    }
    input_.Consume(pair ? 4 : 2);
    return WriteUtf8(pair ? JoinSurrogates(unit(0), unit(2)) : unit(0), out);
  }

  size_t Fail(absl::Status fault) {
    fault_ = std::move(fault);
    return 0;
  }

  InputBuffer input_;
  TextEncoding encoding_;
  bool guessing_;
  int run_ = 0;  // Of accented letters.
  absl::Status fault_;
};

}  // namespace

std::optional<TextEncoding> EvidentEncoding(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) return TextEncoding::kUtf8;
  if (start.starts_with("\xFF\xFE")) return TextEncoding::kUtf16Le;
  if (start.starts_with("\xFE\xFF")) return TextEncoding::kUtf16Be;
  if (start.size() < 4) return std::nullopt;
  const auto letters_at = [&](size_t first) {
    for (size_t at = 0; at < std::min<size_t>(start.size(), 8); ++at) {
      const uint8_t byte = ByteAt(start, at);
      const bool letter = byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
      if (at % 2 == first ? !letter : byte != 0) return false;
    }
    return true;
  };
  if (letters_at(0)) return TextEncoding::kUtf16Le;
  if (letters_at(1)) return TextEncoding::kUtf16Be;
  return std::nullopt;
}

std::unique_ptr<ByteSource> DecodeText(InputBuffer encoded, TextEncoding encoding) {
  return std::make_unique<Decoder>(std::move(encoded), encoding);
}

size_t WriteUtf8(char32_t code, char* out) {
  if (code < 0x80) {
    out[0] = static_cast<char>(code);
    return 1;
  }
  const size_t length =
      2 + static_cast<size_t>(code >= 0x800) + static_cast<size_t>(code >= 0x10000);
  for (size_t at = length - 1; at > 0; --at, code >>= 6) {
    out[at] = static_cast<char>(0x80 | (code & 0x3F));
  }
  out[0] = static_cast<char>((0xF00 >> length) | code);
  return length;
}

}  // namespace dquob::reading
