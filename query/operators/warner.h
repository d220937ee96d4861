#ifndef DQUOB_QUERY_OPERATORS_WARNER_H_
#define DQUOB_QUERY_OPERATORS_WARNER_H_

#include <memory>

#include "channels/filter.h"

namespace dquob {

// `inner`, with the warnings of its expressions put among its results; see channels/warning.h.
std::unique_ptr<Filter> MakeWarner(std::unique_ptr<Filter> inner);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_WARNER_H_
