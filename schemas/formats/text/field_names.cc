#include "schemas/formats/text/field_names.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "base/names.h"
#include "base/status.h"
#include "schemas/formats/text/input.h"

namespace dquob::reading {
namespace {

std::string Folded(std::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (c != ' ' && c != '_' && c != '-' && c != '(' && c != ')' && c != '[' && c != ']') {
      folded += absl::ascii_tolower(static_cast<unsigned char>(c));
    }
  }
  return folded;
}

}  // namespace

FieldNames::FieldNames(const Object& object, bool loose) : object_(&object) {
  for (size_t i = 0; i < object.fields.size(); ++i) {
    exact_.emplace(object.fields[i].name, i);
    if (!loose) continue;
    const auto [entry, fresh] = loose_.emplace(Folded(object.fields[i].name), i);
    if (!fresh) entry->second.reset();
  }
}

std::optional<size_t> FieldNames::Find(std::string_view name) const {
  if (const auto exact = exact_.find(ToAbsl(name)); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(Folded(name));
  return loose == loose_.end() ? std::nullopt : loose->second;
}

absl::Status FieldNames::Unknown(std::string_view name) const {
  std::vector<std::string> known;
  known.reserve(object_->fields.size());
  for (const Field& field : object_->fields) known.push_back(field.name);
  return Invalid(object_->name, " has no field ", Shown(name), Suggestion(name, known),
                 " (--extra-fields ignore skips such values)");
}

}  // namespace dquob::reading
