// Deploying the statements of a text before their channels are there, to start each with its own.
#include <algorithm>
#include <set>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "quoblet/rules/rule_book.h"

namespace dquob {
namespace {

// A statement that reads its own results, through any others, would wait for ever.
absl::Status CheckOrder(const Script& script) {
  const size_t count = script.statements().size();
  std::vector<std::vector<size_t>> readers(count);
  std::vector<size_t> unmet(count);
  std::vector<size_t> ready;
  for (size_t i = 0; i < count; ++i) {
    for (const auto& read : script.statements()[i].reads) {
      if (read.statement) readers[*read.statement].push_back(i);
      unmet[i] += read.statement ? 1 : 0;
    }
    if (unmet[i] == 0) ready.push_back(i);
  }
  for (size_t next = 0; next < ready.size(); ++next) {
    for (const size_t reader : readers[ready[next]]) {
      if (--unmet[reader] == 0) ready.push_back(reader);
    }
  }
  if (ready.size() == count) return absl::OkStatus();
  const auto stuck = std::ranges::find_if(unmet, [](size_t inputs) { return inputs > 0; });
  const Script::Statement& statement = script.statements()[stuck - unmet.begin()];
  return script.source().Error(statement.name_span, "'", statement.name,
                               "' depends on a cycle of channels, which is refused");
}

}  // namespace

absl::Status RuleBook::DeployEach(const DeployRequest& request, Instant deadline,
                                  const Answer& done) {
  const Script& script = request.text.script;
  DQUOB_RETURN_IF_ERROR(CheckParameterNames(request.text.script, request.text.parameters));
  DQUOB_RETURN_IF_ERROR(CheckOrder(script));
  Texts names;
  std::vector<QueryText> texts;
  std::set<std::string> distinct;
  for (const Script::Statement& statement : script.statements()) {
    if (statement.name.empty()) return BareSelectRefused();
    DQUOB_ASSIGN_OR_RETURN(names.emplace_back(),
                           planner_.Place(statement.name, statement.replace, request.is_local));
    if (!distinct.insert(names.back()).second) {
      return script.source().Error(statement.name_span, "'", names.back(), "' is defined twice");
    }
    const std::string own = script.Canonical(texts.size());
    DQUOB_ASSIGN_OR_RETURN(texts.emplace_back(),
                           StatementText(own, names.back(), request.text.parameters));
  }

  struct Outcome {
    size_t unproven = 0;
    absl::Status status;
  };
  const auto outcome = std::make_shared<Outcome>();
  const Done<> proven = [this, outcome](const absl::Status& status) {
    --outcome->unproven;
    outcome->status.Update(status);
    waits_.Changed();
  };
  for (size_t i = 0; i < names.size(); ++i) {
    const auto old = rules_.find(names[i]);
    if (old == rules_.end() ||
        Compare(old->second, script.Canonical(i), texts[i].parameters) != Difference::kNone) {
      AddWaiting(names[i], texts[i], !script.statements()[i].disabled);
    }
    DeployedRule& rule = rules_.at(names[i]);
    rule.origin = DeployedRule::Origin::kDeployed;
    rule.author = request.author;
    if (rule.lifecycle.has_channel() || rule.unproven) continue;
    ++outcome->unproven;
    rule.unproven = {request.text.script, i, proven};
  }
  StreamBatch batch;
  Relink(batch);
  Review();
  directory_.Changed();
  const auto is_settled = [this, outcome, request] {
    return outcome->unproven == 0 || !outcome->status.ok() || !settings_.IsOpenToTheWorld() ||
           !request.CheckWanted().ok();
  };
  FinishWith(std::move(batch), LeaseFromNow(), std::move(names),
             [this, outcome, is_settled, deadline, done](const absl::StatusOr<Texts>& kept) {
               if (!kept.ok()) return done(kept);
               waits_.Until(is_settled, deadline, [outcome, kept, done](bool /*held*/) {
                 done(outcome->status.ok() ? kept : outcome->status);
               });
             });
  return absl::OkStatus();
}

void RuleBook::AddWaiting(const std::string& name, const QueryText& text, bool enabled) {
  DeployedRule& rule = rules_[name];
  if (rule.running == nullptr)
    rule.running = std::make_shared<RunningRule>(engine_, enabled, RuleNamed(name));
  Apply(name, Input::kInputsOver);
  if (rule.unproven) std::exchange(rule.unproven, std::nullopt)->done(absl::OkStatus());
  rule.running->SetEnabled(enabled);
  rule.text = text.script.Canonical(0);
  rule.parameters = text.parameters;
  rule.sources = text.script.Sources();
  rule.holds_rows_of.clear();
  rule.watch = NewWatch(rule.sources, /*stays=*/true);
  rule.switches.clear();
  graph_.Set(name, rule.sources, rule.switches);
}

// Compiles the statement again where it stands in the user's text, so that the error points there.
absl::Status RuleBook::WhyUnproven(const std::string& name, const DeployedRule& rule,
                                   const absl::Status& failure) {
  if (!rule.unproven) return failure;
  const Script& script = rule.unproven->script;
  const Span span = script.statements()[rule.unproven->statement].span;
  std::string alone = script.source().text.substr(0, span.end);
  std::replace_if(
      alone.begin(), alone.begin() + span.begin, [](char c) { return c != '\n'; }, ' ');
  const absl::StatusOr<QueryText> text =
      StatementText(alone, script.source().origin, rule.parameters);
  if (!text.ok()) return failure;
  const absl::Status placed =
      planner_.Plan({.text = *text, .replaces = name, .claims = rule.watch->claims()}).status();
  return placed.ok() ? failure : placed;
}

}  // namespace dquob
