#include "query/expr/like.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/utf8.h"
#include "query/expr/kernel.h"
#include "query/expr/like_search.h"

namespace dquob::expr {
namespace {

// No text holds it.
constexpr char32_t kNoEscape = kAnyCharacter + 1;

// A pattern that comes from an event takes this many bytes of memory for each of its own.
constexpr uint64_t kBytesPerPatternByte = 32;

class Pattern {
 public:
  Pattern(char32_t escape, bool ignore_case) : escape_(escape), ignore_case_(ignore_case) {}

  // Gives false if `text` ends with the escape character.
  bool Parse(std::string_view text) {
    characters_.clear();
    bytes_.clear();
    parts_.assign(1, Part());
    while (!text.empty()) {
      const char32_t character = PopFront(text);
      if (character == escape_) {
        if (text.empty()) return false;
        Add(PopFront(text));
      } else if (character != '%') {
        Add(character == '_' ? kAnyCharacter : character);
      } else if (parts_.size() == 1 || parts_.back().size > 0) {
        parts_.push_back({.first = characters_.size(), .first_byte = bytes_.size()});
      }
    }
    return true;
  }

  // Whether it looks only at the ends of a text, and so takes time bounded by its own length.
  bool IsAnchored() const { return parts_.size() <= 2; }

  // Taking each inner part at its first place leaves the most room for those after it.
  bool Matches(std::string_view text, Frame& frame) const {
    if (!TakeFront(parts_.front(), text)) return false;
    if (parts_.size() == 1) return text.empty();
    if (!TakeBack(parts_.back(), text)) return false;
    for (const Part& part : std::span(parts_).subspan(1, parts_.size() - 2)) {
      if (!TakeThrough(part, text, frame)) return false;
    }
    return true;
  }

 private:
  // What lies between two `%`.
  struct Part {
    size_t first = 0;
    size_t size = 0;
    size_t first_byte = 0;
    size_t byte_size = 0;
    bool plain = true;  // It matches just its own bytes.
  };

  char32_t Fold(char32_t character) const { return ignore_case_ ? ToLower(character) : character; }

  void Add(char32_t character) {
    Part& part = parts_.back();
    characters_ += Fold(character);
    ++part.size;
    part.plain = part.plain && !ignore_case_ && character < kStrayByte;
    if (!part.plain) return;
    AppendCharacter(character, bytes_);
    part.byte_size = bytes_.size() - part.first_byte;
  }

  bool Accepts(size_t position, char32_t character) const {
    return characters_[position] == kAnyCharacter || characters_[position] == Fold(character);
  }

  bool TakeFront(const Part& part, std::string_view& text) const {
    for (size_t i = 0; i < part.size; ++i) {
      if (text.empty() || !Accepts(part.first + i, PopFront(text))) return false;
    }
    return true;
  }

  bool TakeBack(const Part& part, std::string_view& text) const {
    for (size_t i = part.size; i-- > 0;) {
      if (text.empty() || !Accepts(part.first + i, PopBack(text))) return false;
    }
    return true;
  }

  bool TakeThrough(const Part& part, std::string_view& text, Frame& frame) const {
    if (part.plain) {
      const size_t at =
          Find(text, std::string_view(bytes_).substr(part.first_byte, part.byte_size));
      if (at == std::string_view::npos) return false;
      text.remove_prefix(at + part.byte_size);
      return true;
    }
    // Trying each place needs no set-up, and is quickest unless near misses abound.
    const size_t length = text.size();
    for (size_t looked_at = 0; text.size() >= part.size; PopFront(text)) {
      if (looked_at > 64 + 4 * (length - text.size() + part.size)) {
        const std::u32string_view all = characters_;
        return SkipPastMatch(all.substr(part.first, part.size), ignore_case_, text, frame);
      }
      std::string_view rest = text;
      if (TakeFront(part, rest)) {
        text = rest;
        return true;
      }
      looked_at += text.size() - rest.size();
      if (!frame.Spend(text.size() - rest.size())) return false;
    }
    return false;
  }

  char32_t escape_;
  bool ignore_case_;
  std::u32string characters_;
  std::string bytes_;
  std::vector<Part> parts_;
};

Value Match(const Pattern& pattern, const Call& call) {
  const bool matches = pattern.Matches(call[0].text(), *call.frame);
  return call.frame->error().ok() ? Value::Bool(matches) : Value();
}

Value MatchConstant(const Call& call) { return Match(call.data<Pattern>(), call); }

Value MatchComputed(const Call& call) {
  auto& pattern = *static_cast<Pattern*>(call.state);
  if (!call.frame->HasRoom(call[1].length() * kBytesPerPatternByte)) return {};
  return pattern.Parse(call[1].text()) ? Match(pattern, call) : Value();
}

}  // namespace

Bound BindLike(const Context& context, Nodes operands, bool ignore_case, Span span) {
  const std::string_view name = ignore_case ? "ILIKE" : "LIKE";
  for (NodePtr& operand : operands) {
    DQUOB_ASSIGN_OR_RETURN(operand, Expect(context, operand, Kind::kText, name));
  }
  char32_t escape = kNoEscape;
  if (operands.size() == 3) {
    const Node& given = *operands[2];
    std::string_view text = given.constant.text();
    if (!text.empty()) escape = PopFront(text);
    if (given.op != Op::kConstant || !text.empty()) {
      return context.Error(given.span, "ESCAPE needs one character in quotes");
    }
  }
  Node node{.op = Op::kCall,
            .type = ValueType::Of(Kind::kBool),
            .children = operands,
            .span = span,
            .facts = Heavy(40),
            .name = std::string(name)};
  const Node& written = *operands[1];
  if (written.op != Op::kConstant) {
    node.kernel = MatchComputed;
    node.make_state = [=] { return std::make_shared<Pattern>(escape, ignore_case); };
    return Make(std::move(node));
  }
  auto pattern = std::make_shared<Pattern>(escape, ignore_case);
  if (!pattern->Parse(written.constant.text())) {
    return context.Error(written.span, "a pattern cannot end with its escape character");
  }
  if (pattern->IsAnchored()) node.facts = {.cost = 4 + written.constant.length() / 2};
  node.kernel = MatchConstant;
  node.data = std::move(pattern);
  return Make(std::move(node));
}

}  // namespace dquob::expr
