// Turns a parsed script into predicates and filters, ready to attach to channels.
#ifndef DQUOB_QUERY_COMPILER_H_
#define DQUOB_QUERY_COMPILER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/clock.h"
#include "channels/filter.h"
#include "dquob/parameter.h"
#include "dquob/schema.h"
#include "query/need.h"
#include "query/script.h"

namespace dquob {

class MemoryBudget;
class Ordering;
class Registry;
class SharedWork;
class WindowGauge;

// What a query can know about a channel.
struct ChannelType {
  std::string name;
  Schema schema;
  // The paths of the fields that `_time` and `_step` were declared to be, if any.
  std::string time_field;
  std::string step_field;
  // Set if `_time` only numbers its events. What goes by time is then refused, with these words.
  std::string no_time;
};

struct CompileOptions {
  // Finds a channel that the script does not define. Its error is reported at the name's position.
  std::function<absl::StatusOr<ChannelType>(std::string_view name)> find_channel;
  const Registry* registry = nullptr;  // User functions and actions; may be null.
  Parameters parameters;
  bool optimise = true;
  // If set, checks a rule that the script enables or disables and does not define. Its error is
  // reported at the name's position.
  std::function<absl::Status(std::string_view name)> check_switch;
  // Limits what joins and aggregates hold. With none, there is no limit.
  std::shared_ptr<MemoryBudget> memory;
  // If set, a join input with no window of its own is sized for this horizon, and held to that.
  std::optional<Nanos> window_horizon;
  // How long ASOF and NEAREST wait for an idle input, by Filter::Tick. If it is not set they wait
  // for progress alone, and no clock affects their answer.
  std::optional<Nanos> max_wait;
  // Whether a rising key closes groups, and a bound from a column closes a join's rows. Without
  // that, their results come when the stream ends, as some stored places take them to.
  bool closes_early = true;
  // Whether predicates get outlines, by which a channel looks them up.
  bool outline = true;
  // If set, rules that are compiled with the same one do identical work on an event only once.
  std::shared_ptr<SharedWork> shared_work;
  // Whether some channel may come from another node. Needs then have cuts, and pass through
  // subqueries. A filter that inherits from another must have been compiled with the same value.
  bool reads_other_nodes = false;
  // Whether only the last statement has readers outside the script, so that needs can pass through
  // the others too.
  bool has_private_views = false;
};

struct CompiledInput {
  // As `find_channel` names it, or the name of an earlier rule of the same script.
  std::string channel;
  // The cheap terms on this input alone, or null. The filter does not test them again, and must be
  // given only the events that pass.
  std::unique_ptr<Predicate> predicate;
  // A condition, with no alias or user function, that every useful event meets; may be empty. It
  // can hold `$parameters`. Another node can apply it first without changing the answer.
  std::string pushdown;
  // That, with what the terms on other inputs imply, and the columns that it reads.
  Need need;
  // Whether the filter's results depend on being told Progress.
  bool needs_progress = false;
  // Whether it is [LATEST], so that its events give no results of their own.
  bool standing = false;
  // Whether the filter holds this input's rows for later matches, as a join does. A filter that
  // starts afresh lacks the rows that an earlier one held.
  bool keeps_rows = false;
};

// One statement.
struct CompiledRule {
  // A bare SELECT gets a name that no query can spell.
  ChannelType output;
  bool named = false;    // By CREATE RULE or CREATE VIEW.
  bool replace = false;  // OR REPLACE.
  bool enabled = true;
  bool is_last = false;  // The last statement of the text.
  size_t position = 0;   // Among the statements of the text, from 0.
  // Whether the filter keeps rows between events.
  bool stateful = false;
  bool pure = true;         // Whether every function and action that it calls is.
  bool multiplies = false;  // Whether one event can give several results.
  bool has_parameters = false;
  std::string text;                // Canonical.
  std::vector<std::string> calls;  // As in Script::Statement.
  std::vector<CompiledInput> inputs;
  // Null if the rule has one input and its results are just the events that pass the predicate.
  std::unique_ptr<Filter> filter;
  // The rules that it enables or disables: spelt as defined if the script defines them, and
  // otherwise as written.
  std::vector<std::string> switches;
  // What the filter does, in order, a line for each step; then what the user should be warned of.
  std::vector<std::string> steps;
  std::vector<std::string> warnings;
  // For each input, what its predicate tests, in order; empty if it has none.
  std::vector<std::string> predicate_text;
  // One for each input of each join, shared with the filter.
  std::vector<std::shared_ptr<WindowGauge>> windows;
  // The lists of steps that can be reordered while it runs, shared with the predicates and filter.
  std::vector<std::shared_ptr<Ordering>> orderings;
};

// Every statement, each after those that it reads; or the first error, with its position. An
// unknown function or action is Unimplemented, as another node may have it. Values of parameters
// are bound as constants, so to change one, compile again; the types of the results do not depend
// on them.
absl::StatusOr<std::vector<CompiledRule>> Compile(const Script& script,
                                                  const CompileOptions& options);

}  // namespace dquob

#endif  // DQUOB_QUERY_COMPILER_H_
