// Binds, compiles and runs expressions on one record.
#ifndef DQUOB_TESTS_EXPR_RIG_H_
#define DQUOB_TESTS_EXPR_RIG_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/record.h"
#include "query/expr/bind.h"
#include "query/expr/projection.h"
#include "query/expr/scope.h"
#include "query/registry.h"

namespace dquob::expr {

struct Rig {
  // With no input.
  Rig() = default;
  // With one input, `t`.
  Rig(std::string_view schema, const std::string& json);
  explicit Rig(const Record& record) { Add("t", record); }

  void Add(const std::string& alias, const Record& record, bool optional = false);

  // The record that a select list makes.
  absl::StatusOr<Record> Select(const std::string& list) const;
  absl::StatusOr<std::vector<Term>> Terms(const std::string& condition) const;
  absl::StatusOr<NodePtr> Bind(const std::string& expression) const;

  // A value as JSON, or "error: " and the message. The optimiser must make no difference.
  std::string Value(const std::string& expression);
  // The result of a select list as JSON, or its error, likewise.
  std::string Json(const std::string& list);

  using Cases = std::initializer_list<std::pair<const char*, const char*>>;
  // Each expression has the value that follows it.
  void Check(Cases cases);
  // Each expression is refused with the words that follow it.
  void CheckErrors(Cases cases);

  Scope MakeScope(const Source& source) const;
  Row row() const { return {row_inputs, supplied}; }

  std::vector<ScopeInput> inputs;
  std::vector<Record> records;
  std::vector<std::unique_ptr<Envelope>> envelopes;
  std::vector<RowInput> row_inputs;
  std::vector<expr::Value> supplied;
  Parameters parameters;
  std::unique_ptr<Registry> registry = std::make_unique<Registry>();
  decltype(Scope::intercept) intercept;
  bool optimise = true;
};

Record MakeRecord(std::string_view schema, const std::string& json);

}  // namespace dquob::expr

#endif  // DQUOB_TESTS_EXPR_RIG_H_
