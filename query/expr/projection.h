#ifndef DQUOB_QUERY_EXPR_PROJECTION_H_
#define DQUOB_QUERY_EXPR_PROJECTION_H_

#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "query/expr/columns.h"
#include "query/expr/value.h"

namespace dquob::expr {

// A compiled select list. One thread uses it at a time.
//
// A column that is a plain field keeps its type. Any scalar that can be NULL is optional.
class Projection {
 public:
  static absl::StatusOr<Schema> SchemaOf(std::span<const Column> columns);
  // `schema` is what SchemaOf gave.
  static std::unique_ptr<Projection> Compile(const Schema& schema, std::span<const Column> columns);
  virtual ~Projection() = default;

  virtual const Schema& schema() const = 0;

  // A new record, which shares nothing with the row. For errors see compiled.h; a record that would
  // be too large is one too.
  virtual absl::StatusOr<Record> Run(const Row& row) = 0;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_PROJECTION_H_
