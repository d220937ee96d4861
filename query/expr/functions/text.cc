// Positions and lengths count characters, from 1.
#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "base/utf8.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/functions.h"
#include "query/expr/functions/split.h"
#include "query/expr/like_search.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

using enum Kind;

constexpr Facts kScans = Heavy(10);
constexpr Facts kBuilds = Heavy(20);
constexpr size_t kNowhere = std::string_view::npos;

Value Count(size_t n) { return Value::Int(static_cast<int64_t>(n)); }

size_t AsciiPrefixSize(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t size = 0;
  for (uint64_t word = 0; size + sizeof(word) <= text.size(); size += sizeof(word)) {
    std::memcpy(&word, text.data() + size, sizeof(word));
    if ((word & kHighBits) != 0) break;
  }
  while (size < text.size() && static_cast<uint8_t>(text[size]) < 0x80) ++size;
  return size;
}

// The characters [first, end), counted from 0 and clipped to the text.
Value Characters(std::string_view text, Wide first, Wide end) {
  const Wide most = text.size();
  first = std::clamp<Wide>(first, 0, most);
  end = std::clamp(end, first, most);
  text.remove_prefix(FirstCharacters(text, static_cast<uint64_t>(first)).size());
  return Value::Text(FirstCharacters(text, static_cast<uint64_t>(end - first)));
}

// `kFirst` is the first of the ASCII letters that `kMap` changes.
template <char32_t (*kMap)(char32_t), char kFirst>
Value MapCase(const Call& call) {
  constexpr uint8_t kLetters = 26;
  constexpr char kCaseBit = 'a' - 'A';
  if (!call.frame->HasRoom(call[0].length())) return {};
  std::string& out = call.frame->Scratch();
  for (std::string_view text = call[0].text(); !text.empty();) {
    const auto ascii = static_cast<ptrdiff_t>(AsciiPrefixSize(text));
    out.append(text.data(), static_cast<size_t>(ascii));
    std::transform(out.end() - ascii, out.end(), out.end() - ascii, [](char c) {
      return static_cast<char>(c ^ (static_cast<uint8_t>(c - kFirst) < kLetters ? kCaseBit : 0));
    });
    text.remove_prefix(static_cast<size_t>(ascii));
    if (!text.empty()) AppendCharacter(kMap(PopFront(text)), out);
  }
  return call.frame->Keep(out);
}

Value Length(const Call& call) { return Count(CountCharacters(call[0].text())); }
Value ByteLength(const Call& call) { return Count(call[0].length()); }

Value Substring(const Call& call) {
  const std::string_view text = call[0].text();
  const int64_t start = call[1].integer();
  const Wide first = start < 0 ? Wide{CountCharacters(text)} + start : start - 1;
  if (call.size == 2) return Characters(text, first, text.size());
  const Wide other = first + call[2].integer();
  return Characters(text, std::min(first, other), std::max(first, other));
}

Value Left(const Call& call) {
  const int64_t n = call[1].integer();
  return Characters(call[0].text(), 0, n < 0 ? Wide{CountCharacters(call[0].text())} + n : n);
}

Value Right(const Call& call) {
  const Wide n = call[1].integer();
  const Wide size = CountCharacters(call[0].text());
  return Characters(call[0].text(), n < 0 ? -n : size - n, size);
}

template <bool kFront, bool kBack>
Value Trim(const Call& call) {
  const std::string_view unwanted = call.size == 2 ? call[1].text() : " ";
  std::string_view text = call[0].text();
  const auto strip = [&](char32_t (*pop)(std::string_view&)) {
    while (!text.empty() && call.frame->Spend(unwanted.size())) {
      std::string_view rest = text;
      const char32_t character = pop(rest);
      bool found = false;
      for (std::string_view set = unwanted; !found && !set.empty();) {
        found = PopFront(set) == character;
      }
      if (!found) return;
      text = rest;
    }
  };
  if (kFront) strip(PopFront);
  if (kBack) strip(PopBack);
  return call.frame->error().ok() ? Value::Text(text) : Value();
}

template <bool kFront>
Value Pad(const Call& call) {
  const auto width = static_cast<uint64_t>(std::max<int64_t>(call[1].integer(), 0));
  const std::string_view text = FirstCharacters(call[0].text(), width);
  const uint64_t missing = width - CountCharacters(text);
  if (missing == 0) return Value::Text(text);
  const std::string_view fill = call[2].text();
  if (fill.empty() || !call.frame->HasRoom(width)) return {};
  std::string& out = call.frame->Scratch();
  if (!kFront) out += text;
  const uint64_t fill_size = CountCharacters(fill);
  for (uint64_t i = 0; i < missing / fill_size; ++i) out += fill;
  out += FirstCharacters(fill, missing % fill_size);
  if (kFront) out += text;
  return call.frame->Keep(out);
}

Value Replace(const Call& call) {
  const std::string_view from = call[1].text();
  if (from.empty()) return call[0];
  std::string_view text = call[0].text();
  std::string& out = call.frame->Scratch();
  for (size_t at = Find(text, from); at != kNowhere; at = Find(text, from)) {
    if (!call.frame->HasRoom(out.size() + at + call[2].length())) return {};
    out.append(text.substr(0, at)).append(call[2].text());
    text.remove_prefix(at + from.size());
  }
  return text.size() == call[0].length() ? call[0] : call.frame->Keep(out.append(text));
}

Value Reverse(const Call& call) {
  if (!call.frame->HasRoom(call[0].length())) return {};
  std::string& out = call.frame->Scratch();
  for (std::string_view text = call[0].text(); !text.empty();) AppendCharacter(PopBack(text), out);
  return call.frame->Keep(out);
}

Value Repeat(const Call& call) {
  // More than this is past the limit for any text, and cannot overflow the product.
  constexpr int64_t kMostTimes = int64_t{1} << 31;
  const auto times = static_cast<uint64_t>(std::clamp<int64_t>(call[1].integer(), 0, kMostTimes));
  const uint64_t size = times * call[0].length();
  if (!call.frame->HasRoom(size)) return {};
  std::string& out = call.frame->Scratch();
  while (out.size() < size) out += call[0].text();
  return call.frame->Keep(out);
}

Value Position(const Call& call) {
  const size_t at = Find(call[0].text(), call[1].text());
  return Count(at == kNowhere ? 0 : CountCharacters(call[0].text().substr(0, at)) + 1);
}

Value Contains(const Call& call) {
  return Value::Bool(Find(call[0].text(), call[1].text()) != kNowhere);
}
Value StartsWith(const Call& call) {
  return Value::Bool(call[0].text().starts_with(call[1].text()));
}
Value EndsWith(const Call& call) { return Value::Bool(call[0].text().ends_with(call[1].text())); }

Value SplitPart(const Call& call) {
  const std::string_view separator = call[1].text();
  int64_t wanted = call[2].integer();
  std::string_view part;
  if (wanted < 0) {
    wanted += 2;
    for (std::string_view text = call[0].text(); TakePart(text, separator, part);) ++wanted;
  }
  std::string_view text = call[0].text();
  for (bool more = true; more && wanted > 0; --wanted) {
    more = TakePart(text, separator, part);
    if (wanted == 1) return Value::Text(part);
  }
  return Value::Text("");
}

template <int kIfEmpty>
Value FirstCodePoint(const Call& call) {
  std::string_view text = call[0].text();
  if (text.empty()) return Value::Int(kIfEmpty);
  const char32_t character = PopFront(text);
  return character < kStrayByte ? Value::Int(character) : Value();
}

Value FromCodePoint(const Call& call) {
  const int64_t n = call[0].integer();
  if (n < 0 || n >= kStrayByte || (n >= 0xd800 && n < 0xe000)) return {};
  std::string& out = call.frame->Scratch();
  AppendCharacter(static_cast<char32_t>(n), out);
  return call.frame->Keep(out);
}

// Joins the arguments from `first` on that are not NULL.
Value Join(const Call& call, size_t first, std::string_view separator) {
  std::string& out = call.frame->Scratch();
  std::string_view between;
  for (size_t i = first; i < call.size; ++i) {
    if (call[i].null()) continue;
    if (!call.frame->HasRoom(out.size() + between.size() + call[i].length())) return {};
    out.append(between).append(call[i].text());
    between = separator;
  }
  return call.frame->Keep(out);
}

Value Concatenate(const Call& call) { return Join(call, 0, ""); }
Value ConcatenateWith(const Call& call) {
  return call[0].null() ? Value() : Join(call, 1, call[0].text());
}

Bound BindConcat(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const bool is_operator = name == "||";
  const std::string who = is_operator ? "'||'" : Cat(name, "()");
  for (NodePtr& argument : arguments) {
    DQUOB_ASSIGN_OR_RETURN(argument, ExpectPrintable(context, argument, who));
  }
  return Make({.op = Op::kCall,
               .type = ValueType::Of(kText),
               .children = std::move(arguments),
               .span = span,
               .facts = kBuilds,
               .name = std::string(name),
               .kernel = name == "concat_ws" ? ConcatenateWith : Concatenate,
               .strict = is_operator});
}

// These take as long as their second argument, so a constant one makes them inline-safe.
Bound BindAffixTest(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  for (NodePtr& argument : arguments) {
    DQUOB_ASSIGN_OR_RETURN(argument, Expect(context, argument, kText, Cat(name, "()")));
  }
  const Node& affix = *arguments[1];
  const Facts facts =
      affix.op == Op::kConstant ? Facts{.cost = 3 + affix.constant.length() / 32} : kScans;
  return MakeCall(name, kBool, name == "starts_with" ? StartsWith : EndsWith, arguments, span,
                  facts);
}

constexpr Overload kTextOverloads[] = {
    {"lower", {kText}, kText, MapCase<ToLower, 'A'>, kBuilds},
    {"upper", {kText}, kText, MapCase<ToUpper, 'a'>, kBuilds},
    {"length", {kText}, kInt, Length, kScans},
    {"strlen", {kText}, kInt, ByteLength},
    {"substring", {kText, kInt}, kText, Substring, kScans},
    {"substring", {kText, kInt, kInt}, kText, Substring, kScans},
    {"left", {kText, kInt}, kText, Left, kScans},
    {"right", {kText, kInt}, kText, Right, kScans},
    {"trim", {kText}, kText, Trim<true, true>, kScans},
    {"trim", {kText, kText}, kText, Trim<true, true>, kScans},
    {"ltrim", {kText}, kText, Trim<true, false>, kScans},
    {"ltrim", {kText, kText}, kText, Trim<true, false>, kScans},
    {"rtrim", {kText}, kText, Trim<false, true>, kScans},
    {"rtrim", {kText, kText}, kText, Trim<false, true>, kScans},
    {"lpad", {kText, kInt, kText}, kText, Pad<true>, kBuilds},
    {"rpad", {kText, kInt, kText}, kText, Pad<false>, kBuilds},
    {"replace", {kText, kText, kText}, kText, Replace, kBuilds},
    {"reverse", {kText}, kText, Reverse, kBuilds},
    {"repeat", {kText, kInt}, kText, Repeat, kBuilds},
    {"strpos", {kText, kText}, kInt, Position, kScans},
    {"contains", {kText, kText}, kBool, Contains, kScans},
    {"split_part", {kText, kText, kInt}, kText, SplitPart, kScans},
    {"ascii", {kText}, kInt, FirstCodePoint<0>},
    {"unicode", {kText}, kInt, FirstCodePoint<-1>},
    {"chr", {kInt}, kText, FromCodePoint, kScans},
};

constexpr Special kTextSpecials[] = {
    {"concat", 1, kAnyNumber, BindConcat},
    {"concat_ws", 2, kAnyNumber, BindConcat},
    {"starts_with", 2, 2, BindAffixTest},
    {"ends_with", 2, 2, BindAffixTest},
};

constexpr Alias kTextAliases[] = {
    {"lcase", "lower"},         {"ucase", "upper"},         {"len", "length"},
    {"char_length", "length"},  {"array_length", "length"}, {"substr", "substring"},
    {"instr", "strpos"},        {"prefix", "starts_with"},  {"suffix", "ends_with"},
    {"octet_length", "strlen"},
};

}  // namespace

Library TextFunctions() { return {kTextOverloads, kTextSpecials, kTextAliases}; }

Bound BindConcatenation(const Context& context, Nodes operands, Span span) {
  return BindConcat(context, "||", operands, span);
}

}  // namespace dquob::expr
