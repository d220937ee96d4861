#ifndef DQUOB_QUERY_OPERATORS_INNER_EMITTER_H_
#define DQUOB_QUERY_OPERATORS_INNER_EMITTER_H_

#include <string_view>
#include <utility>

#include "channels/filter.h"

namespace dquob {

// Lets an operator take the items of a filter within it. All else goes straight to `out`.
template <typename Take>
class InnerEmitter final : public Emitter {
 public:
  InnerEmitter(Emitter& out, Take take) : out_(out), take_(std::move(take)) {}

  void Emit(Item item) override { take_(std::move(item)); }
  void Switch(std::string_view rule, bool enabled) override { out_.Switch(rule, enabled); }
  void BeginAction() override { out_.BeginAction(); }
  void EndAction() override { out_.EndAction(); }

 private:
  Emitter& out_;
  Take take_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_INNER_EMITTER_H_
