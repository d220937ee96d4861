#include "tests/query/runner/source.h"

#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/event_budget.h"
#include "query/push/tally.h"
#include "query/push/trim.h"
#include "tests/query/runner/recorder.h"

namespace dquob {

absl::StatusOr<std::optional<Event>> AsSent(const ChannelType& channel, const Need& need,
                                            const Event& event, int relays, const Limits& limits) {
  PortionTally readers;
  readers.Add(Portion::Of(need));
  const Need asked = readers.Union().ToNeed();
  DQUOB_ASSIGN_OR_RETURN(
      const Script script,
      Script::Parse(Cat("SELECT * FROM ", QuoteName(channel.name),
                        asked.condition.empty() ? "" : " WHERE ", asked.condition),
                    "fetch"));
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules,
                         Compile(script, {.find_channel = [&](std::string_view) { return channel; },
                                          .parameters = asked.parameters,
                                          .reads_other_nodes = relays > 0}));
  CompiledRule& fetch = rules[0];
  if (!asked.whole) DQUOB_RETURN_IF_ERROR(TrimResults(script, asked.columns, asked.cuts, fetch));

  std::optional<Event> given = event;
  if (relays > 0) {
    DQUOB_ASSIGN_OR_RETURN(given, AsSent(channel, fetch.inputs[0].need, event, relays - 1, limits));
    if (!given) return given;
  }
  Predicate* const predicate = fetch.inputs[0].predicate.get();
  if (predicate != nullptr && !predicate->Accepts(given->record.bytes().data(), given->envelope)) {
    return std::nullopt;
  }
  if (fetch.filter == nullptr) return given;
  Recorder out;
  const expr::EventBudget budget(limits);
  fetch.filter->Consume(0, *given, out);
  if (out.items.empty()) return std::nullopt;
  const Event* sent = out.items[0].event();
  if (sent == nullptr) return event;
  DQUOB_RETURN_IF_ERROR(channel.schema.Verify(sent->record.bytes()));
  return *sent;
}

}  // namespace dquob
