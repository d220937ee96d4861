#include "query/list_parameters.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/names.h"
#include "base/status.h"
#include "query/script.h"
#include "query/syntax/lexer.h"

namespace dquob {

absl::Status CheckListSize(std::string_view name, size_t values) {
  if (values <= kMaxListValues) return absl::OkStatus();
  return absl::ResourceExhaustedError(Cat("$", name, " has ", values,
                                          " values, and a list may have ", kMaxListValues,
                                          "; publish them as a channel, and join it"));
}

absl::Status CheckLists(const Script& script, const Parameters& parameters) {
  if (parameters.empty()) return absl::OkStatus();
  std::vector<std::string> names;
  for (const auto& [name, value] : parameters) {
    names.push_back(name);
    if (value.list() != nullptr) DQUOB_RETURN_IF_ERROR(CheckListSize(name, value.list()->size()));
  }
  const Source& source = script.tree().source;
  DQUOB_ASSIGN_OR_RETURN(const std::vector<Token> tokens, Tokenise(source));
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::kParameter ||
        !absl::EqualsIgnoreCase(ToAbsl(source.Text(tokens[i - 1].span)), "IN")) {
      continue;
    }
    const std::string_view name = source.Text(tokens[i].span).substr(1);
    const std::optional<size_t> match = FindName(name, names);
    if (!match) continue;
    const ParameterValue& value = parameters.at(names[*match]);
    if (value.list() != nullptr || value == Parameter()) continue;
    return source.Error(tokens[i].span, "$", name, " is one value, and IN needs a list; on the ",
                        "command line, write --param '", name, "[]=A,B'");
  }
  return absl::OkStatus();
}

}  // namespace dquob
