#ifndef DQUOB_QUERY_NEED_H_
#define DQUOB_QUERY_NEED_H_

#include <set>
#include <string>
#include <string_view>

#include "dquob/parameter.h"

namespace dquob {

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
};

}  // namespace dquob

#endif  // DQUOB_QUERY_NEED_H_
