#include "quoblet/client/fetch.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/push/needs.h"
#include "query/push/trim.h"
#include "schemas/model.h"

namespace dquob {
namespace {

absl::StatusOr<Script> ParseSelectAll(const ChannelType& channel, const std::string& condition) {
  return Script::Parse(
      Cat("SELECT * FROM ", QuoteName(channel.name), condition.empty() ? "" : " WHERE ", condition),
      "query");
}

bool NeedsAWorker(const ChannelType& channel, const Portion::Term& term) {
  const absl::StatusOr<Script> script = ParseSelectAll(channel, term.text);
  if (!script.ok()) return true;
  const CompileOptions options{.find_channel = [&](std::string_view /*name*/) { return channel; },
                               .parameters = term.parameters};
  const absl::StatusOr<std::vector<CompiledRule>> rules = Compile(*script, options);
  return !rules.ok() || rules->front().filter != nullptr;
}

Need CheapPart(const ChannelType& channel, const Need& need) {
  Portion cheap;
  cheap.rows.clear();
  const Portion all = Portion::Of(need);
  for (Portion::Alternative terms : all.rows) {
    std::erase_if(terms, [&](const Portion::Term& term) { return NeedsAWorker(channel, term); });
    cheap.rows.insert(std::move(terms));
  }
  return cheap.ToNeed();
}

absl::StatusOr<QueryText> SelectAll(const ChannelType& channel, const Need& need) {
  QueryText text{.parameters = need.parameters};
  DQUOB_ASSIGN_OR_RETURN(text.script, ParseSelectAll(channel, need.condition));
  if (need.condition.empty()) return text;
  // Conditions that are each within the compiler's limits may pass them together.
  const CompileOptions options{.find_channel = [&](std::string_view /*name*/) { return channel; },
                               .parameters = need.parameters,
                               .optimise = false};
  DQUOB_RETURN_IF_ERROR(Compile(text.script, options).status());
  return text;
}

}  // namespace

absl::StatusOr<QueryRequest> FetchFor(const FeedSpec& spec, const Portion& portion,
                                      QueueLimits limits) {
  Need need = portion.ToNeed();
  absl::StatusOr<QueryText> text = SelectAll(spec.type, need);
  if (!text.ok()) text = SelectAll(spec.type, Need());
  DQUOB_RETURN_IF_ERROR(text.status());
  // Which event is the latest can be known only after the readers' own queries.
  QueryRequest fetch{
      .text = *std::move(text),
      .placement = Placement::kAuto,
      .overflow = limits.overflow == Overflow::kBlock ? Overflow::kBlock : Overflow::kDrop,
      .queue_bytes = limits.bytes,
      .yields = limits.yields,
      .purpose = QueryRequest::Purpose::kFetch,
      .seam_key = limits.seam_key};
  fetch.claims[spec.type.name].runs = {spec.run};
  if (need.whole) return fetch;
  for (const Field& field : ModelOf(spec.type.schema).root_table().fields) {
    if (absl::StartsWithIgnoreCase(spec.retain_key, field.name)) need.columns.insert(field.name);
  }
  if (!TrimsAnything(spec.type.schema, need.columns)) return fetch;
  std::erase_if(need.cuts, [&](const Cut& cut) { return HasColumnsOf(need.columns, cut); });
  fetch.columns = std::move(need.columns);
  fetch.cuts = std::move(need.cuts);
  return fetch;
}

void KeepWorkAtRelay(const QueryRequest& request, std::vector<CompiledRule>& rules) {
  const bool is_the_relay = request.for_peer || request.from.empty();
  if (request.placement != Placement::kRelay || !is_the_relay) return;
  for (CompiledRule& rule : rules) {
    for (CompiledInput& input : rule.inputs) input.need = Need();
  }
}

void SpareWorkers(const ChannelType& channel, std::vector<CompiledRule>& rules) {
  for (CompiledRule& rule : rules) {
    for (CompiledInput& input : rule.inputs) {
      if (input.channel == channel.name) input.need = CheapPart(channel, input.need);
    }
  }
}

std::string DescribeFetch(const QueryRequest& fetch) {
  const std::string where = fetch.text.script.SelectAllCondition().value_or("");
  std::string rows = where.empty() ? "every event" : "the events where " + where;
  if (!fetch.columns) return rows;
  std::vector<std::string> parts(fetch.columns->begin(), fetch.columns->end());
  if (!fetch.cuts.empty()) parts.push_back(DescribeCuts(fetch.cuts));
  if (parts.empty()) return rows + ", with no columns";
  return Cat(rows, ", with only ", absl::StrJoin(parts, ", "));
}

}  // namespace dquob
