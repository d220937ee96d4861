#include "query/definitions.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/names.h"
#include "base/status.h"

namespace dquob {

Definitions::Definitions(const ast::Script& script) {
  for (size_t i = 0; i < script.statements.size(); ++i) {
    const std::string& name = script.statements[i].name.text;
    names_.push_back(name);
    if (name.empty() || !exact_.emplace(name, i).second) continue;
    const auto [entry, is_new] = loose_.emplace(absl::AsciiStrToLower(name), i);
    if (!is_new) entry->second.reset();
  }
}

std::optional<size_t> Definitions::Find(std::string_view name) const {
  if (const auto exact = exact_.find(ToAbsl(name)); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(absl::AsciiStrToLower(ToAbsl(name)));
  return loose == loose_.end() ? std::nullopt : loose->second;
}

std::optional<size_t> Definitions::FindSource(std::string_view name, size_t reader) const {
  const std::optional<size_t> found = Find(name);
  return found == reader && !exact_.contains(ToAbsl(name)) ? std::nullopt : found;
}

absl::Status Definitions::Suggesting(std::string_view name, const absl::Status& status) const {
  if (!absl::IsNotFound(status) || absl::StrContains(status.message(), "did you mean"))
    return status;
  std::vector<std::string> named = names_;
  std::erase(named, "");
  return absl::NotFoundError(Cat(status.message(), Suggestion(name, named)));
}

}  // namespace dquob
