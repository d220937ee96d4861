#include "introspect/trial.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "channels/tap.h"
#include "query/registry.h"
#include "query/syntax/ast.h"

namespace dquob {
namespace {

using ExprTest = std::function<bool(const ast::Expr&)>;

bool AnyPart(const ast::Expr& expr, const ExprTest& test) {
  return test(expr) ||
         std::ranges::any_of(expr.children, [&](const auto& part) { return AnyPart(part, test); });
}

bool AnyExpr(const ast::Statement& statement, const ExprTest& test) {
  const auto in = [&](const ast::Expr& expr) { return AnyPart(expr, test); };
  const auto in_optional = [&](const std::optional<ast::Expr>& expr) { return expr && in(*expr); };
  const auto in_input = [&](const ast::Input& input) {
    return in_optional(input.on) || in_optional(input.within) ||
           (input.window && std::ranges::any_of(input.window->keys, in));
  };
  const auto in_select = [&](const ast::Select& select) {
    return std::ranges::any_of(select.columns, in, &ast::Column::value) ||
           std::ranges::any_of(select.inputs, in_input) || in_optional(select.where) ||
           std::ranges::any_of(select.group_keys, in) || in_optional(select.having);
  };
  return std::ranges::any_of(statement.query.selects, in_select);
}

double Mean(double total, uint64_t count) {
  return count == 0 ? 0 : total / static_cast<double>(count);
}

// Carries items from statement to statement, with no queue, and counts.
class Rehearsal {
 public:
  Rehearsal(std::span<CompiledRule> rules, const std::function<double()>& clock)
      : rules_(rules), clock_(clock) {}

  // Gives whether any rule took it.
  bool Feed(const std::string& channel, const Item& item) {
    bool taken = false;
    for (CompiledRule& rule : rules_) {
      for (size_t input = 0; input < rule.inputs.size(); ++input) {
        if (rule.inputs[input].channel == channel) taken |= Feed(rule, input, item);
      }
    }
    return taken;
  }

  Traffic results;
  double in_actions = 0;

 private:
  class Output final : public Emitter {
   public:
    Output(Rehearsal& all, const CompiledRule& rule) : all_(all), rule_(rule) {}

    void Emit(Item item) override {
      const Event* event = item.event();
      if (event != nullptr && rule_.is_last) all_.results.Count(event->record.bytes().size());
      all_.Feed(rule_.output.name, item);
    }
    void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}
    void BeginAction() override { began_ = all_.clock_(); }
    void EndAction() override { all_.in_actions += all_.clock_() - began_; }

   private:
    Rehearsal& all_;
    const CompiledRule& rule_;
    double began_ = 0;
  };

  bool Feed(CompiledRule& rule, size_t input, const Item& item) {
    if (const Event* event = item.event()) {
      Predicate* predicate = rule.inputs[input].predicate.get();
      const uint8_t* record = event->record.bytes().data();
      if (!rule.enabled || (predicate != nullptr && !predicate->Accepts(record, event->envelope))) {
        return false;
      }
    }
    Output output(*this, rule);
    if (rule.filter != nullptr) {
      rule.filter->Consume(input, item, output);
    } else {
      output.Emit(item);
    }
    return true;
  }

  const std::span<CompiledRule> rules_;
  const std::function<double()>& clock_;
};

// In order of time, but each channel's in its own order.
std::vector<std::pair<const std::string*, const Event*>> Merged(
    std::span<const ChannelSample> samples) {
  std::vector<std::pair<const std::string*, const Event*>> merged;
  std::vector<std::span<const Event>> left;
  for (const ChannelSample& sample : samples) left.emplace_back(sample.events);
  const auto rank = [](std::span<const Event> events) {
    return std::pair(events.empty(), events.empty() ? 0 : events.front().envelope.time_ns);
  };
  while (true) {
    const auto next = std::ranges::min_element(left, {}, rank);
    if (next == left.end() || next->empty()) return merged;
    merged.emplace_back(&samples[next - left.begin()].channel, &next->front());
    *next = next->subspan(1);
  }
}

}  // namespace

std::string FirstImpureCall(const Script& script, const Registry& registry) {
  std::string found;
  const ExprTest is_impure = [&](const ast::Expr& expr) {
    const auto function =
        expr.kind == ast::Kind::kCall ? registry.FindFunction(expr.text) : nullptr;
    if (function != nullptr && !function->pure) found = function->name;
    return !found.empty();
  };
  for (const ast::Statement& statement : script.tree().statements) {
    if (AnyExpr(statement, is_impure)) return found;
    for (const ast::Action& call : statement.actions) {
      if (call.kind != ast::Action::Kind::kFunc) continue;
      const std::shared_ptr<const Action> action = registry.FindAction(call.name.text);
      if (action != nullptr && !action->pure) return action->name;
    }
  }
  return "";
}

bool OnlyPicks(const Script& script) {
  const ast::Statement& statement = script.tree().statements.front();
  const ast::Select& select = statement.query.selects.front();
  const auto is_computed = [](const ast::Expr& part) {
    return part.kind != ast::Kind::kName && part.kind != ast::Kind::kField &&
           part.kind != ast::Kind::kStar;
  };
  const auto is_picked = [&](const ast::Column& column) {
    return !AnyPart(column.value, is_computed);
  };
  return script.tree().statements.size() == 1 && statement.query.selects.size() == 1 &&
         statement.actions.empty() && select.inputs.size() == 1 && !select.group_window &&
         std::ranges::all_of(select.columns, is_picked) &&
         !AnyExpr(statement, [](const ast::Expr& part) { return part.kind == ast::Kind::kCall; });
}

Workload TryQuery(std::span<CompiledRule> rules, std::span<const ChannelSample> samples,
                  double budget, const std::function<double()>& clock) {
  Rehearsal rehearsal(rules, clock);
  Traffic in;
  Traffic admitted;
  const double began = clock();
  double spent = 0;
  for (const auto& [channel, event] : Merged(samples)) {
    const size_t bytes = event->record.bytes().size();
    in.Count(bytes);
    // The clock costs more than a rejection does.
    if (!rehearsal.Feed(*channel, *event)) continue;
    admitted.Count(bytes);
    spent = clock() - began;
    if (spent >= budget) break;
  }
  const double in_queries = std::max(0.0, spent - rehearsal.in_actions);
  // Aggregates and outer joins give their results only when time moves on.
  for (const ChannelSample& sample : samples) rehearsal.Feed(sample.channel, End{});

  Workload load{
      .events = static_cast<uint32_t>(in.events),
      .event_bytes = Mean(static_cast<double>(in.bytes), in.events),
      .admitted = Mean(static_cast<double>(admitted.events), in.events),
      .admitted_bytes = Mean(static_cast<double>(admitted.bytes), admitted.events),
      .pass_probability = Mean(static_cast<double>(rehearsal.results.events), in.events),
      .result_bytes = Mean(static_cast<double>(rehearsal.results.bytes), rehearsal.results.events),
      .query_time = Mean(in_queries, in.events),
      .action_time = Mean(rehearsal.in_actions, std::max<uint64_t>(rehearsal.results.events, 1))};
  // Events that pass are rare, and not absent: one of them would still have to cross the links.
  if (admitted.events == 0) load.admitted_bytes = load.event_bytes;
  for (const ChannelSample& sample : samples) load.rate += sample.rate;
  return load;
}

}  // namespace dquob
