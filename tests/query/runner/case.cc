#include "tests/query/runner/case.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "tests/schemas/zoo.h"

namespace dquob {
namespace {

void SetParameter(const std::string& name, const std::string& text, Parameters& parameters) {
  if (!name.ends_with("[]")) {
    parameters[name] = text;
    return;
  }
  ParameterList list;
  for (const absl::string_view value : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    list.push_back(value == "NULL" ? Parameter() : std::string(value));
  }
  parameters[name.substr(0, name.size() - 2)] = list;
}

struct Line {
  int number;
  std::string text;
};

std::vector<Line> ReadLines(std::ifstream& file) {
  std::vector<Line> lines;
  std::string text;
  for (int number = 1; std::getline(file, text); ++number) {
    if (text.empty() || text[0] == '#') continue;
    if (text[0] == ' ' && !lines.empty()) {
      lines.back().text += "\n" + text;
    } else {
      lines.push_back({number, text});
    }
  }
  return lines;
}

// Removes and returns the first word.
std::string TakeWord(std::string& text) {
  std::string word = text.substr(0, text.find_first_of(" \n"));
  text.erase(0, word.size());
  absl::StripLeadingAsciiWhitespace(&text);
  return word;
}

absl::Status ApplyToChannel(const std::string& verb, std::string rest, SqlCase& to) {
  const std::string name = TakeWord(rest);
  if (verb == "schema") {
    DQUOB_ASSIGN_OR_RETURN(Schema schema, Schema::FromText("attribute \"timestamp\"; " + rest));
    to.channels.push_back({.name = name, .schema = std::move(schema)});
    return absl::OkStatus();
  }
  const auto channel = std::ranges::find(to.channels, name, &ChannelType::name);
  if (channel == to.channels.end()) return Invalid("no schema line declares '", name, "'");
  if (verb == "push") {
    to.moves.push_back({.channel = name, .record = EncodeWithFlatBuffers(channel->schema, rest)});
  } else {
    (verb == "time" ? channel->time_field : channel->step_field) = rest;
  }
  return absl::OkStatus();
}

absl::Status Apply(const std::string& verb, std::string rest, SqlCase& to) {
  if (verb == "schema" || verb == "time" || verb == "step" || verb == "push") {
    return ApplyToChannel(verb, rest, to);
  }
  if (verb == "param" || verb == "set") {
    const std::string name = TakeWord(rest);
    SetParameter(name, rest, verb == "param" ? to.parameters : to.moves.emplace_back().parameters);
  } else if (verb == "rule") {
    to.sql += (to.sql.empty() ? "" : "\n") + rest;
  } else if (verb == "columns") {
    to.columns = rest;
  } else if (verb == "expect" || verb == "gap" || verb == "warning") {
    to.results.push_back(verb == "expect" ? rest : Cat(verb, " ", rest));
  } else if (verb == "error") {
    to.errors.push_back(rest);
  } else if (verb == "unordered" || verb == "lockstep") {
    (verb == "lockstep" ? to.lockstep : to.unordered) = true;
  } else {
    return Invalid("no line begins with '", verb, "'");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<SqlCase>> ReadCases(const std::string& path) {
  std::ifstream file(path);
  SqlCase common;
  std::vector<SqlCase> cases;
  for (Line& line : ReadLines(file)) {
    const std::string verb = TakeWord(line.text);
    if (verb == "case") {
      cases.push_back(common);
      cases.back().name = line.text;
      cases.back().line = line.number;
    } else {
      SqlCase& current = cases.empty() ? common : cases.back();
      DQUOB_RETURN_IF_ERROR(Prefixed(Cat(path, ":", line.number), Apply(verb, line.text, current)));
    }
  }
  if (cases.empty()) return Invalid(path, " has no cases");
  return cases;
}

}  // namespace dquob
