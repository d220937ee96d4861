#include "quoblet/rules/kept_rules.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "query/script.h"

namespace dquob {
namespace {

constexpr std::string_view kRulesFileTitle = "dquob rules ";
constexpr uint32_t kRulesFileVersion = 3;
// By KeptRule::State, and by the alternatives of Parameter.
constexpr std::array<std::string_view, 3> kStateWords = {"enabled", "disabled", "dropped"};
constexpr std::array<std::string_view, 6> kKindWords = {"null",     "bool", "signed",
                                                        "unsigned", "real", "text"};

using Cells = std::vector<std::string>;

std::string LineOf(const Cells& cells) {
  std::string line;
  for (const std::string& cell : cells) line += Cat(absl::Utf8SafeCEscape(cell), "\t");
  line.back() = '\n';
  return line;
}

std::optional<Cells> CellsOf(absl::string_view line) {
  Cells cells;
  for (const absl::string_view cell : absl::StrSplit(line, '\t')) {
    if (!absl::CUnescape(cell, &cells.emplace_back())) return std::nullopt;
  }
  return cells;
}

std::string ChecksumLine(std::string_view body) {
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return absl::StrFormat("crc32\t%08x\n", crc);
}

std::string SpellValue(const Parameter& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* number = std::get_if<int64_t>(&value)) return Cat(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) return Cat(*number);
  if (const auto* real = std::get_if<double>(&value)) return absl::StrFormat("%.17g", *real);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "";
}

std::optional<Parameter> ReadValue(std::string_view kind, const std::string& text) {
  if (kind == "null") return Parameter();
  if (kind == "text") return text;
  if (bool flag = false; kind == "bool" && absl::SimpleAtob(text, &flag)) return flag;
  if (int64_t number = 0; kind == "signed" && absl::SimpleAtoi(text, &number)) return number;
  if (uint64_t number = 0; kind == "unsigned" && absl::SimpleAtoi(text, &number)) return number;
  if (double real = 0; kind == "real" && absl::SimpleAtod(text, &real)) return real;
  return std::nullopt;
}

Cells CellsOfParameter(const std::string& name, const ParameterValue& parameter) {
  Cells cells = {parameter.list() != nullptr ? "list" : "parameter", name};
  const auto add = [&](const Parameter& value) {
    cells.emplace_back(kKindWords[value.index()]);
    cells.push_back(SpellValue(value));
  };
  if (parameter.list() == nullptr) {
    add(parameter);
  } else {
    std::ranges::for_each(*parameter.list(), add);
  }
  return cells;
}

bool ReadList(const Cells& cells, Parameters& parameters) {
  if (cells.size() % 2 != 0) return false;
  ParameterList list;
  for (size_t i = 2; i < cells.size(); i += 2) {
    std::optional<Parameter> value = ReadValue(cells[i], cells[i + 1]);
    if (!value) return false;
    list.push_back(*std::move(value));
  }
  return parameters.emplace(cells[1], std::move(list)).second;
}

// The lowest version of the format that can hold `rules`.
uint32_t VersionFor(const std::vector<KeptRule>& rules) {
  uint32_t version = 1;
  for (const KeptRule& rule : rules) {
    if (rule.author) version = 2;
    for (const auto& [name, value] : rule.parameters) {
      if (value.list() != nullptr) return 3;
    }
  }
  return version;
}

// False if it is neither a rule, nor a parameter or the author of the last one.
bool ReadEntry(const Cells& cells, std::vector<KeptRule>& rules) {
  if (cells.size() == 2 && cells[0] == "author" && !rules.empty()) {
    const absl::StatusOr<PublicKey> key = PublicKey::FromText(cells[1]);
    return key.ok() && !std::exchange(rules.back().author, *key).has_value();
  }
  if (cells[0] == "list") return !rules.empty() && ReadList(cells, rules.back().parameters);
  if (cells.size() != 4) return false;
  if (cells[0] == "rule") {
    const auto state = std::ranges::find(kStateWords, cells[2]) - kStateWords.begin();
    if (state == std::ssize(kStateWords)) return false;
    rules.push_back({cells[1], static_cast<KeptRule::State>(state), cells[3]});
    return true;
  }
  const std::optional<Parameter> value = ReadValue(cells[2], cells[3]);
  return cells[0] == "parameter" && value && !rules.empty() &&
         rules.back().parameters.emplace(cells[1], *value).second;
}

absl::Status Damaged(std::string_view how) {
  return absl::FailedPreconditionError(Cat("it is damaged (", how, ")"));
}

// `line` must be `title` and then a version.
absl::Status CheckVersion(std::string_view line, std::string_view title, std::string_view what,
                          uint32_t newest) {
  uint32_t version = 0;
  if (!line.starts_with(title) || !absl::SimpleAtoi(ToAbsl(line.substr(title.size())), &version) ||
      version == 0) {
    return Damaged(Cat("it does not give its ", what, " version"));
  }
  if (version <= newest) return absl::OkStatus();
  return absl::FailedPreconditionError(Cat("a newer dquob wrote it (", what, " version ", version,
                                           "; this one reads up to ", newest, ")"));
}

}  // namespace

std::string EncodeKeptRules(const std::vector<KeptRule>& rules) {
  std::string file =
      Cat(kRulesFileTitle, VersionFor(rules), "\nlanguage\t", kLanguageVersion, "\n");
  for (const KeptRule& rule : rules) {
    file +=
        LineOf({"rule", rule.name, Cat(kStateWords[static_cast<size_t>(rule.state)]), rule.text});
    if (rule.author) file += LineOf({"author", rule.author->ToText()});
    for (const auto& [name, value] : rule.parameters) {
      file += LineOf(CellsOfParameter(name, value));
    }
  }
  return file + ChecksumLine(file);
}

absl::StatusOr<std::vector<KeptRule>> DecodeKeptRules(std::string_view file) {
  // A later version may differ in everything but its first line.
  DQUOB_RETURN_IF_ERROR(
      CheckVersion(file.substr(0, file.find('\n')), kRulesFileTitle, "format", kRulesFileVersion));
  const size_t checksum_size = std::min(ChecksumLine("").size(), file.size());
  const std::string_view body = file.substr(0, file.size() - checksum_size);
  if (!file.ends_with(ChecksumLine(body))) return Damaged("its checksum does not match");

  const std::vector<absl::string_view> lines =
      absl::StrSplit(ToAbsl(body), '\n', absl::SkipEmpty());
  DQUOB_RETURN_IF_ERROR(CheckVersion(lines.size() > 1 ? ToStd(lines[1]) : "", "language\t",
                                     "language", kLanguageVersion));
  std::vector<KeptRule> rules;
  for (size_t i = 2; i < lines.size(); ++i) {
    const std::optional<Cells> cells = CellsOf(lines[i]);
    if (!cells || !ReadEntry(*cells, rules)) return Damaged(Cat("line ", i + 1, " is malformed"));
  }
  return rules;
}

}  // namespace dquob
