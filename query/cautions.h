#ifndef DQUOB_QUERY_CAUTIONS_H_
#define DQUOB_QUERY_CAUTIONS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "query/script.h"

namespace dquob {

// A sentence for each place where a statement means something else than it would in a database.
std::vector<std::string> CautionsOf(const Script& script, size_t statement);
// The same for all its statements.
std::vector<std::string> CautionsOf(const Script& script);

}  // namespace dquob

#endif  // DQUOB_QUERY_CAUTIONS_H_
