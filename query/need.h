#ifndef DQUOB_QUERY_NEED_H_
#define DQUOB_QUERY_NEED_H_

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "dquob/parameter.h"

namespace dquob {

// A slice, mask or reduction of one event's vectors. Another node can send its value in place of
// the columns that it reads; see expr/annex.h.
struct Cut {
  static constexpr size_t kMaxInAFetch = 64;
  static constexpr size_t kMaxBytes = 1024;  // Of `text`, and of `form`.

  bool operator<(const Cut& other) const {
    return std::tie(form, columns) < std::tie(other.form, other.columns);
  }

  std::string text;       // With no alias, envelope or user function.
  Parameters parameters;  // Just those of `text`.
  // The fields of the root table that it reads, in the order in which `text` first names them.
  std::vector<std::string> columns;
  // Equal for cuts that make the same value, of the same type, from their `columns`.
  std::string form;
};

// What a reader uses of a channel. Its results are the same if another node leaves out the other
// events, and empties the other fields. By default it is everything.
struct Need {
  static constexpr std::string_view kNoRows = "FALSE";

  // Just the channel's progress, gaps and end.
  static Need Nothing() { return {.condition = std::string(kNoRows), .whole = false}; }

  // With no alias or user function. If it is empty, every event meets it.
  std::string condition;
  Parameters parameters;  // At least those of `condition`.
  // Whether the records themselves are passed on, so that none may be changed.
  bool whole = true;
  // The fields of the root table that are read by name, whatever the parameters are.
  std::set<std::string> columns;
  // For each of these it needs either the value or the columns.
  std::set<Cut> cuts;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_NEED_H_
