// Query text, and errors that point into it.
#ifndef DQUOB_QUERY_SYNTAX_SOURCE_H_
#define DQUOB_QUERY_SYNTAX_SOURCE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "base/status.h"

namespace dquob {

// The bytes [begin, end) of a Source.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Source {
  std::string origin;  // What errors call the text: a file name, or "query".
  std::string text;

  // `problem`, with its code kept and its message placed at `span`:
  //
  //   ozone.sql:4:9: Data_Ev has no field 'levl_min'; did you mean 'level_min'?
  //     WHERE d.levl_min >= 30
  //             ^^^^^^^^
  //
  // Columns count characters from 1. A long line is cut around the place. OK stays OK.
  absl::Status At(Span span, const absl::Status& problem) const;

  // An InvalidArgument at `span`.
  template <typename... Pieces>
  absl::Status Error(Span span, const Pieces&... pieces) const {
    return At(span, Invalid(pieces...));
  }

  // The text of `span`, as it was typed.
  std::string_view Text(Span span) const;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_SOURCE_H_
