#include "quoblet/server/permissions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {
namespace {

// Each piece between two stars is taken at its first place, which leaves the most for the rest.
bool FitsPattern(std::string_view name, std::string_view pattern) {
  const size_t first_star = pattern.find('*');
  if (!name.starts_with(pattern.substr(0, first_star))) return false;
  name.remove_prefix(first_star);
  pattern.remove_prefix(first_star + 1);
  for (size_t star = pattern.find('*'); star != std::string_view::npos; star = pattern.find('*')) {
    const size_t place = name.find(pattern.substr(0, star));
    if (place == std::string_view::npos) return false;
    name.remove_prefix(place + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

// The results of any other `sys.` rule may quote the queries that it looks after.
bool CarriesOnlySizes(std::string_view name) {
  return CompareLetters(name, "sys.start_up") == 0 || CompareLetters(name, "sys.adapt") == 0;
}

}  // namespace

void NamePatterns::Add(std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) {
    has_all_ |= pattern.find_first_not_of('*') == std::string::npos;
    (pattern.find('*') == std::string::npos ? exact_ : wild_).insert(LowerCase(pattern));
  }
}

bool NamePatterns::Match(std::string_view name) const {
  if (has_all_) return true;
  if (!CheckChannelName(name).ok()) return false;
  const std::string lower = LowerCase(name);
  const auto fits = [&](const std::string& pattern) { return FitsPattern(lower, pattern); };
  return exact_.contains(lower) || std::ranges::any_of(wild_, fits);
}

void Permissions::Add(Role role, std::span<const std::string> patterns) {
  if (role != Role::kPublish) read_.Add(patterns);
  if (role != Role::kSubscribe) pushed_.Add(patterns);
  if (role == Role::kAdmin) administered_.Add(patterns);
}

void Permissions::Withhold(std::string_view name) { withheld_.insert(LowerCase(name)); }

bool Permissions::Withholds(std::string_view name) const {
  return !withheld_.empty() && withheld_.contains(LowerCase(name));
}

const NamePatterns& Permissions::NamesFor(Role role) const {
  if (role == Role::kSubscribe) return read_;
  return role == Role::kPublish ? pushed_ : administered_;
}

bool Permissions::May(Role role, std::string_view name) const {
  if (role != Role::kSubscribe) return NamesFor(role).Match(name);
  if (Withholds(name)) return false;
  if (!IsSystemName(name)) return read_.Match(name);
  return administers_all() || (Has(role) && IsScreenedChannel(name)) ||
         (reads_all() && CarriesOnlySizes(name));
}

bool Permissions::MayList(std::string_view name) const {
  return May(Role::kSubscribe, name) || May(Role::kPublish, name);
}

bool IsScreenedChannel(std::string_view name) {
  constexpr std::array<std::string_view, 8> kScreened = {
      "sys.node",  "sys.channels", "sys.rules",   "sys.subscribers",
      "sys.links", "sys.windows",  "sys.samples", "sys.orders"};
  return std::ranges::any_of(kScreened,
                             [&](std::string_view own) { return CompareLetters(own, name) == 0; });
}

}  // namespace dquob
