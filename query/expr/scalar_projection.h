#ifndef DQUOB_QUERY_EXPR_SCALAR_PROJECTION_H_
#define DQUOB_QUERY_EXPR_SCALAR_PROJECTION_H_

#include <memory>

#include "dquob/schema.h"
#include "query/expr/projection.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// A projection whose records all have one layout, so that it only fills in a blank one. `values`
// are those of the root's fields, in order. Null unless they are all scalars or text, and not too
// many.
std::unique_ptr<Projection> MakeScalarProjection(const Schema& schema, const Nodes& values);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_SCALAR_PROJECTION_H_
