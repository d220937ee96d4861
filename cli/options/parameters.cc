#include "cli/options/parameters.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "cli/options/values.h"

namespace dquob::cli {
namespace {

std::string_view WithoutSpace(std::string_view text) {
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
}

// Takes the value in double quotes with which `text` starts. Two quotes within it stand for one.
absl::StatusOr<std::string> TakeQuotedValue(std::string_view& text) {
  std::string value;
  while (true) {
    const size_t end = text.find('"', 1);
    if (end == std::string_view::npos) return Invalid("a quote is not closed");
    value += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with('"')) return value;
    value += '"';
  }
}

absl::Status AddListValues(std::string_view text, ParameterList& list) {
  text = WithoutSpace(text);
  if (text.starts_with('[') && text.ends_with(']')) {
    return Invalid("leave out the brackets around the values, or put the first in double quotes");
  }
  for (bool more = !text.empty(); more;) {
    text = WithoutSpace(text);
    const bool quoted = text.starts_with('"');
    if (quoted) {
      DQUOB_ASSIGN_OR_RETURN(list.emplace_back(), TakeQuotedValue(text));
    }
    const size_t comma = std::min(text.find(','), text.size());
    const std::string_view rest = WithoutSpace(text.substr(0, comma));
    if (quoted && !rest.empty()) return Invalid("expected a comma after a closing quote");
    if (!quoted && rest.empty()) return Invalid("a value is missing; write \"\" for empty text");
    if (!quoted) list.emplace_back(std::string(rest));
    more = comma < text.size();
    text.remove_prefix(comma + (more ? 1 : 0));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Parameters> ReadParameters(const Arguments& arguments) {
  Parameters parameters;
  std::map<std::string, ParameterList> lists;
  for (std::string_view text : arguments.All("--param")) {
    if (text.starts_with('$')) text.remove_prefix(1);
    const auto named = SplitNamed(text);
    if (!named) return Invalid("--param: expected NAME=VALUE, not '", text, "'");
    const auto& [name, value] = *named;
    if (name.ends_with("[]")) {
      ParameterList& list = lists[name.substr(0, name.size() - 2)];
      DQUOB_RETURN_IF_ERROR(Prefixed(Cat("--param ", name), AddListValues(value, list)));
    } else if (!parameters.emplace(name, value).second) {
      return Invalid("--param: ", name, " is given twice");
    }
  }
  for (auto& [name, list] : lists) {
    if (!parameters.emplace(name, std::move(list)).second) {
      return Invalid("--param: ", name, " is given both as a value and as a list");
    }
  }
  return parameters;
}

}  // namespace dquob::cli
