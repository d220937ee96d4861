#include "store/jetstream/names.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace dquob::jetstream {
namespace {

constexpr std::string_view kNotesPrefix = "dquob-notes_";
constexpr size_t kMaxTokenBytes = 200;

}  // namespace

absl::StatusOr<std::string> ToToken(std::string_view name, std::string_view what) {
  std::string token;
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || c == '_' || c == '-') {
      token += c;
    } else {
      token += Cat("=", absl::Hex(static_cast<uint8_t>(c), absl::kZeroPad2));
    }
  }
  if (!token.empty() && token.size() <= kMaxTokenBytes) return token;
  return Invalid("on JetStream the name of ", what, " must have 1 to ", kMaxTokenBytes,
                 " bytes, where all but letters, digits, _ and - count as three");
}

absl::StatusOr<Names> Names::Of(std::string_view channel) {
  Names names;
  DQUOB_ASSIGN_OR_RETURN(names.token_, ToToken(channel, "a channel"));
  return names;
}

std::optional<std::string> Names::ChannelOf(std::string_view stream) {
  if (!stream.starts_with(kNotesPrefix)) return std::nullopt;
  std::string name;
  for (size_t i = kNotesPrefix.size(); i < stream.size(); ++i) {
    auto byte = static_cast<uint8_t>(stream[i]);
    if (byte == '=' && i + 2 < stream.size()) {
      std::from_chars(&stream[i + 1], &stream[i + 1] + 2, byte, 16);
      i += 2;
    }
    name += static_cast<char>(byte);
  }
  const absl::StatusOr<Names> names = Of(name);
  return names.ok() && names->NoteStream() == stream ? std::optional(name) : std::nullopt;
}

std::string Names::EventStream() const { return Cat("dquob_", token_); }

std::string Names::NoteStream() const { return Cat(kNotesPrefix, token_); }

std::string Names::Events(std::string_view rest) const {
  return Cat("dquob.", token_, ".events.", rest);
}

std::string Names::Note(std::string_view rest) const {
  return Cat("dquob.", token_, ".notes.", rest);
}

std::string Names::Role(std::string_view rest) const {
  return Cat("dquob.", token_, ".roles.", rest);
}

std::string Names::Lane(uint32_t lane, uint32_t lanes) const {
  std::string remainders;
  for (uint32_t divisor = 2; divisor < lanes; ++divisor) {
    if (lanes % divisor == 0) remainders += Cat(lane % divisor, ".");
  }
  return Events(Cat(remainders, lane));
}

std::string Names::Share(Partition share, uint32_t lanes) const {
  if (share.count == 1) return "";
  std::string pattern;
  for (uint32_t divisor = 2; divisor <= lanes; ++divisor) {
    if (lanes % divisor != 0) continue;
    pattern += Cat(divisor == share.count ? Cat(share.index) : "*", divisor < lanes ? "." : "");
  }
  return Events(pattern);
}

}  // namespace dquob::jetstream
