// SQL tests as text. A file in tests/query/cases/ holds lines of these kinds, and `#` comments:
//
//   case    NAME              starts a case; what comes before the first one belongs to all
//   schema  CHANNEL FBS       declares a channel
//   time    CHANNEL FIELD     makes a field its `_time`
//   step    CHANNEL FIELD     makes a field its `_step`
//   param   NAME TEXT         gives a parameter its first value; after NAME[], words or NULL
//   rule    SQL               the query; the results are those of its last statement
//   push    CHANNEL JSON      publishes an event
//   set     NAME TEXT         changes a parameter
//   columns NAME...           the names of the results' fields
//   expect  JSON...           the next result: the value of each field, with spaces between
//   gap     TEXT              or a Gap of one failed event, whose detail holds TEXT
//   warning TEXT              or a warning that holds TEXT
//   error   TEXT              the query is refused, with a message that holds TEXT
//   unordered                 the results may come in any order
//   lockstep                  it holds only if each line takes full effect before the next
//
// An indented line continues the one before it. Every source ends after the last `push`, and there
// must be no results beyond those expected. Queries can call what is in extensions.h.
#ifndef DQUOB_TESTS_QUERY_RUNNER_CASE_H_
#define DQUOB_TESTS_QUERY_RUNNER_CASE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/parameter.h"
#include "dquob/record.h"
#include "query/compiler.h"

namespace dquob {

struct SqlCase {
  // A `push` or a `set`.
  struct Move {
    std::string channel;
    Record record;
    Parameters parameters;
  };

  std::string name;
  int line = 0;
  std::vector<ChannelType> channels;
  Parameters parameters;
  std::string sql;
  std::vector<Move> moves;

  std::optional<std::string> columns;
  std::vector<std::string> results;  // A Gap is "gap TEXT" or "warning TEXT".
  std::vector<std::string> errors;
  bool unordered = false;
  bool lockstep = false;
};

absl::StatusOr<std::vector<SqlCase>> ReadCases(const std::string& path);

}  // namespace dquob

#endif  // DQUOB_TESTS_QUERY_RUNNER_CASE_H_
