#include "cli/netcdf/conventions.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/netcdf/time_units.h"

namespace dquob::cli::netcdf {
namespace {

std::string WithoutGroup(const std::string& name) {
  return absl::AsciiStrToLower(name.substr(name.rfind('/') + 1));
}

bool IsMarkedAsTime(const Variable& variable) {
  return absl::AsciiStrToLower(variable.Text("axis")) == "t" ||
         variable.Text("standard_name") == "time";
}

template <typename Part>
std::vector<std::string> NamesOf(const std::vector<Part>& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.name);
  return names;
}

}  // namespace

Conventions::Conventions(const Contents& contents) : contents_(contents) {
  for (const Variable& variable : contents.variables) by_name_.emplace(variable.name, &variable);
  for (const Variable& variable : contents.variables) {
    for (const std::string_view attribute : {"bounds", "climatology"}) {
      const Variable* bounds = ReferredTo(variable, variable.Text(attribute));
      if (bounds != nullptr) bounded_.emplace(bounds, &variable);
    }
  }
}

const Variable* Conventions::Named(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

// A name is looked for in the variable's own group, and then in each that holds it.
const Variable* Conventions::ReferredTo(const Variable& from, std::string_view name) const {
  if (name.starts_with('/')) return Named(std::string(name.substr(1)));
  for (std::string_view group = from.name;; group.remove_suffix(1)) {
    group = group.substr(0, group.rfind('/') + 1);
    const Variable* found = Named(Cat(group, name));
    if (found != nullptr || group.empty()) return found;
  }
}

bool Conventions::IsCoordinate(const Variable& variable) const {
  return variable.dimensions.size() == (variable.is_characters ? 2 : 1) &&
         contents_.dimensions[variable.dimensions[0]].name == variable.name;
}

std::vector<const Variable*> Conventions::AuxiliariesOf(const Variable& variable) const {
  std::vector<const Variable*> found;
  const std::string names = variable.Text("coordinates");
  for (const absl::string_view name : absl::StrSplit(names, absl::ByAnyChar(" ,\t\n"))) {
    const Variable* other = ReferredTo(variable, ToStd(name));
    if (other != nullptr && other != &variable && !IsCoordinate(*other)) found.push_back(other);
  }
  return found;
}

std::string Conventions::Inherited(const Variable& variable, std::string_view attribute) const {
  std::string own = variable.Text(attribute);
  const auto parent = bounded_.find(&variable);
  if (parent == bounded_.end()) return own;
  // Some models give bounds the units "days", beside a time in "days since 2001-01-01".
  std::string inherited = parent->second->Text(attribute);
  return own.empty() || inherited.starts_with(Cat(own, " ")) ? inherited : own;
}

// How strongly the file says that this is its time. 0 if it does not.
int Conventions::Evidence(const TimeAxis& axis) const {
  const Dimension& dimension = contents_.dimensions[axis.dimension];
  const Variable* coordinate = Named(dimension.name);
  const std::string name = WithoutGroup(dimension.name);
  const bool is_named =
      name == "time" || name == "t" || (coordinate != nullptr && IsMarkedAsTime(*coordinate));
  if (axis.variable == nullptr) return is_named ? 3 : 0;
  const Variable& variable = *axis.variable;
  const bool is_marked = IsMarkedAsTime(variable) || WithoutGroup(variable.name) == "time";
  return 1 + (is_named ? 8 : 0) + (IsCoordinate(variable) ? 16 : 0) + (is_marked ? 4 : 0) +
         (dimension.is_unlimited ? 1 : 0);
}

absl::StatusOr<TimeAxis> Conventions::FindTime(const std::string& along, const Warner& warn) const {
  const std::vector<std::string> names = NamesOf(contents_.dimensions);
  std::vector<TimeAxis> axes;
  for (size_t i = 0; i < names.size(); ++i) axes.push_back({.dimension = i});
  std::vector<int> uses(axes.size());
  for (const Variable& variable : contents_.variables) {
    for (const size_t dimension : variable.dimensions) ++uses[dimension];
    if (variable.dimensions.size() != 1 || variable.is_characters || !IsScalar(variable.type) ||
        !TimeUnits::AreMeant(variable.Text("units"))) {
      continue;
    }
    const TimeAxis other = {variable.dimensions[0], &variable};
    TimeAxis& axis = axes[other.dimension];
    if (axis.variable == nullptr || Evidence(other) > Evidence(axis)) axis = other;
  }

  const std::string listed = names.empty() ? "none" : absl::StrJoin(names, ", ");
  if (!along.empty()) {
    if (const std::optional<size_t> found = FindName(along, names)) return axes[*found];
    return Invalid("--along: it has no dimension '", along, "' among ", listed,
                   Suggestion(along, names));
  }
  std::erase_if(axes, [&](const TimeAxis& axis) { return Evidence(axis) == 0; });
  if (axes.empty()) {
    return Invalid(
        "it has no time dimension: none is named time, or has a variable with units such "
        "as 'days since 2000-01-01'. Its dimensions are: ",
        listed, names.empty() ? "" : ". For an event at each index of one, give --along");
  }
  const TimeAxis best = std::ranges::max(axes, {}, [&](const TimeAxis& axis) {
    return std::pair(Evidence(axis), uses[axis.dimension]);
  });
  for (const TimeAxis& axis : axes) {
    if (axis.dimension == best.dimension || !axis.variable || !IsCoordinate(*axis.variable))
      continue;
    warn(Cat("events follow '", names[best.dimension], "', and each has all of '",
             names[axis.dimension], "', which is a time too; --along chooses"));
  }
  return best;
}

absl::StatusOr<std::vector<const Variable*>> Conventions::Select(
    const std::vector<std::string>& names, const TimeAxis& time) const {
  const std::vector<std::string> known = NamesOf(contents_.variables);
  absl::flat_hash_set<const Variable*> chosen = {time.variable};
  for (const std::string& name : names) {
    const std::optional<size_t> at = FindName(name, known);
    if (!at)
      return Invalid("--variables: it has no variable '", name, "'", Suggestion(name, known));
    const Variable& variable = contents_.variables[*at];
    chosen.insert(&variable);
    for (const Variable* auxiliary : AuxiliariesOf(variable)) chosen.insert(auxiliary);
    for (const size_t dimension : variable.dimensions) {
      chosen.insert(Named(contents_.dimensions[dimension].name));
    }
  }
  std::vector<const Variable*> selected;
  for (const Variable& variable : contents_.variables) {
    if (names.empty() || chosen.contains(&variable)) selected.push_back(&variable);
  }
  return selected;
}

}  // namespace dquob::cli::netcdf
