#ifndef DQUOB_QUERY_JOIN_WORKSPACE_H_
#define DQUOB_QUERY_JOIN_WORKSPACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/compiled.h"
#include "query/join/key.h"
#include "query/join/losses.h"
#include "query/join/row.h"
#include "query/join/window.h"

namespace dquob::join {

// A condition that may be left out.
using Test = std::optional<expr::Condition>;

inline Test CompileTest(const expr::NodePtr& condition) {
  return condition != nullptr ? Test(std::in_place, condition) : std::nullopt;
}

// What the stages of one join share.
struct Workspace {
  explicit Workspace(size_t inputs) : tuple(inputs) {}

  // These two apply to `tuple`, and note any failure.
  bool Passes(Test& test) {
    if (!test || test->Test(tuple.row())) return true;
    if (!test->error().ok()) failures.push_back(test->error());
    return false;
  }
  std::optional<std::string_view> KeyOf(KeyReader& reader) {
    const std::optional<std::string_view> key = reader.Read(tuple.row());
    if (!key && !reader.error().ok()) failures.push_back(reader.error());
    return key;
  }

  void Lose(Loss loss, size_t input, uint64_t count = 1) {
    losses.Add(loss, input, windows[input]->gauge(), count);
  }

  std::vector<std::unique_ptr<Window>> windows;  // By input.
  Tuple tuple;
  Losses losses;
  std::vector<absl::Status> failures;  // Of user functions, not yet reported.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_WORKSPACE_H_
