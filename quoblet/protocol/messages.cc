#include "quoblet/protocol/messages.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/status.h"
#include "channels/session/clock_map.h"
#include "query/list_parameters.h"
#include "quoblet/protocol/remark.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

constexpr size_t kMostRunsClaimed = 4096;
constexpr uint64_t kLongestClosedNs = uint64_t{1} << 60;

absl::Status Malformed(std::string_view what) {
  return absl::DataLossError(Cat("the peer sent a malformed ", what));
}

wire::ParameterKind KindOfValue(const Parameter& value) {
  return static_cast<wire::ParameterKind>(value.index());
}

// The bits of a value. Text is added to `texts`, and gives its length.
uint64_t PackValue(const Parameter& value, std::string& texts) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* number = std::get_if<int64_t>(&value)) return static_cast<uint64_t>(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) return *number;
  if (const auto* real = std::get_if<double>(&value)) return std::bit_cast<uint64_t>(*real);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return 0;
  texts += *text;
  return text->size();
}

// Takes a text from the front of `texts`.
absl::StatusOr<Parameter> UnpackValue(wire::ParameterKind kind, uint64_t bits,
                                      std::string_view& texts) {
  switch (kind) {
    case wire::ParameterKind::Null:
      return Parameter();
    case wire::ParameterKind::Bool:
      return Parameter(bits != 0);
    case wire::ParameterKind::Signed:
      return Parameter(static_cast<int64_t>(bits));
    case wire::ParameterKind::Unsigned:
      return Parameter(bits);
    case wire::ParameterKind::Real:
      return Parameter(std::bit_cast<double>(bits));
    case wire::ParameterKind::Text:
      if (bits > texts.size()) return Malformed("list");
      return Parameter(std::string(std::exchange(texts, texts.substr(bits)).substr(0, bits)));
    case wire::ParameterKind::List:
      return Malformed("list");
  }
  return Invalid("a parameter has a type that this node does not know");
}

std::unique_ptr<wire::ParameterT> ToWire(const std::string& name, const ParameterValue& value) {
  auto result = std::make_unique<wire::ParameterT>();
  result->name = name;
  if (value.list() == nullptr) {
    result->kind = KindOfValue(value);
    result->bits = PackValue(value, result->text);
    return result;
  }
  result->kind = wire::ParameterKind::List;
  for (const Parameter& choice : *value.list()) {
    result->list_kinds.push_back(KindOfValue(choice));
    result->list_bits.push_back(PackValue(choice, result->text));
  }
  return result;
}

absl::StatusOr<ParameterValue> FromWire(const wire::ParameterT& parameter) {
  std::string_view texts = parameter.text;
  if (parameter.kind != wire::ParameterKind::List) {
    const bool is_text = parameter.kind == wire::ParameterKind::Text;
    DQUOB_ASSIGN_OR_RETURN(
        Parameter value,
        UnpackValue(parameter.kind, is_text ? texts.size() : parameter.bits, texts));
    return ParameterValue(std::move(value));
  }
  const size_t count = parameter.list_bits.size();
  if (parameter.list_kinds.size() != count) return Malformed("list");
  DQUOB_RETURN_IF_ERROR(CheckListSize(parameter.name, count));
  ParameterList list(count);
  for (size_t i = 0; i < count; ++i) {
    DQUOB_ASSIGN_OR_RETURN(list[i],
                           UnpackValue(parameter.list_kinds[i], parameter.list_bits[i], texts));
  }
  return ParameterValue(std::move(list));
}

absl::StatusOr<std::set<Cut>> CutsOf(const wire::StreamT& stream) {
  if (stream.cuts.size() > Cut::kMaxInAFetch) return Malformed("fetch");
  std::set<Cut> cuts;
  for (const std::unique_ptr<wire::CutT>& cut : stream.cuts) {
    if (std::max(cut->text.size(), cut->form.size()) > Cut::kMaxBytes) return Malformed("cut");
    // A cut's text names each parameter, and its form holds each value.
    const Limits room{.query_bytes = 16 * Cut::kMaxBytes};
    if (!CheckQueryBytes(0, cut->parameters, room).ok()) return Malformed("cut");
    DQUOB_ASSIGN_OR_RETURN(Parameters parameters, dquob::FromWire(cut->parameters));
    cuts.insert({cut->text, std::move(parameters), cut->columns, cut->form});
  }
  return cuts;
}

}  // namespace

std::vector<uint8_t> ToWire(const Schema& schema) {
  return {schema.binary().begin(), schema.binary().end()};
}

std::unique_ptr<wire::ChannelEntryT> ToWire(const FeedSpec& spec, uint64_t sender, Instant now) {
  auto entry = std::make_unique<wire::ChannelEntryT>();
  entry->name = spec.type.name;
  entry->schema = ToWire(spec.type.schema);
  entry->time_field = spec.type.time_field;
  entry->step_field = spec.type.step_field;
  entry->allow_blocking = spec.allow_blocking;
  entry->retain = spec.retain;
  entry->retain_key = spec.retain_key;
  entry->is_rule = spec.is_rule;
  entry->origin = spec.origin;
  entry->path = spec.path;
  entry->path.push_back(sender);
  entry->run = spec.run;
  entry->family = spec.family;
  entry->may_merge = spec.may_merge;
  entry->is_hosted = spec.is_hosted;
  entry->is_pushed = spec.is_pushed;
  if (spec.end) entry->end = ToWire(*spec.end);
  if (spec.closed_at <= now) entry->closed_for_ns = Nanos(now - spec.closed_at).count();
  return entry;
}

absl::StatusOr<FeedSpec> FromWire(const wire::ChannelEntryT& entry, Instant now) {
  if (entry.path.empty()) return Malformed("channel");
  DQUOB_ASSIGN_OR_RETURN(Schema schema, Schema::FromBinary(entry.schema));
  // The link's delay makes it later than the truth, so no reader that was in time is turned away.
  Instant closed_at = kNever;
  if (entry.closed_for_ns)
    closed_at = now - Nanos(std::min(*entry.closed_for_ns, kLongestClosedNs));
  return FeedSpec{.type = {entry.name, std::move(schema), entry.time_field, entry.step_field},
                  .allow_blocking = entry.allow_blocking,
                  .retain = entry.retain,
                  .retain_key = entry.retain_key,
                  .is_rule = entry.is_rule,
                  .origin = entry.origin,
                  .path = entry.path,
                  .run = entry.run,
                  .family = entry.family,
                  .may_merge = entry.may_merge,
                  .end = entry.end ? std::optional(FromWire(*entry.end)) : std::nullopt,
                  .closed_at = closed_at,
                  .is_hosted = entry.is_hosted,
                  .is_pushed = entry.is_pushed};
}

WireParameters ToWire(const Parameters& parameters) {
  WireParameters result;
  for (const auto& [name, value] : parameters) result.push_back(ToWire(name, value));
  return result;
}

absl::StatusOr<Parameters> FromWire(const WireParameters& parameters) {
  Parameters result;
  for (const std::unique_ptr<wire::ParameterT>& parameter : parameters) {
    DQUOB_ASSIGN_OR_RETURN(result[parameter->name], FromWire(*parameter));
  }
  return result;
}

std::unique_ptr<wire::QueryT> ToWire(const QueryText& text) {
  auto query = std::make_unique<wire::QueryT>();
  query->text = text.script.Canonical();
  query->language = kLanguageVersion;
  query->parameters = ToWire(text.parameters);
  query->user_functions = text.user_functions;
  return query;
}

absl::Status CheckQueryBytes(size_t text_bytes, const WireParameters& parameters,
                             const Limits& limits) {
  size_t bytes = text_bytes;
  for (const auto& parameter : parameters) {
    bytes += parameter->name.size() + parameter->text.size() +
             parameter->list_bits.size() * sizeof(uint64_t);
  }
  if (bytes <= limits.query_bytes) return absl::OkStatus();
  return PastLimit(limits, &Limits::query_bytes, Cat("the query has ", bytes, " bytes"));
}

absl::StatusOr<QueryText> FromWire(const wire::QueryT* query, std::string_view origin,
                                   const Limits& limits) {
  if (query == nullptr) return Malformed("query");
  if (query->language > kLanguageVersion) {
    return absl::UnimplementedError(Cat("the query is in version ", query->language,
                                        " of the language; this node knows ", kLanguageVersion));
  }
  DQUOB_RETURN_IF_ERROR(CheckQueryBytes(query->text.size(), query->parameters, limits));
  QueryText text;
  DQUOB_ASSIGN_OR_RETURN(text.script, Script::Parse(query->text, origin, limits));
  DQUOB_ASSIGN_OR_RETURN(text.parameters, FromWire(query->parameters));
  // Only the names that the text calls are kept, so the text bounds them.
  const std::set<std::string_view> named(query->user_functions.begin(),
                                         query->user_functions.end());
  text.user_functions = text.script.Calls();
  std::erase_if(text.user_functions,
                [&](const std::string& name) { return !named.contains(name); });
  return text;
}

std::unique_ptr<wire::StreamT> ToWire(const QueryRequest& request, uint32_t stream,
                                      const std::function<int64_t(Instant)>& on_peers_clock) {
  auto result = std::make_unique<wire::StreamT>();
  result->id = stream;
  result->query = ToWire(request.text);
  result->placement = static_cast<wire::Placement>(request.placement);
  result->overflow = static_cast<wire::Overflow>(request.overflow.value_or(Overflow::kDrop));
  result->queue_bytes = request.queue_bytes;
  result->yields = request.yields;
  result->window_bytes = request.window_bytes;
  result->progress = request.progress;
  result->trimmed = request.columns.has_value();
  if (request.columns) result->columns.assign(request.columns->begin(), request.columns->end());
  for (const Cut& cut : request.cuts) {
    wire::CutT& copy = *result->cuts.emplace_back(std::make_unique<wire::CutT>());
    copy.text = cut.text;
    copy.parameters = ToWire(cut.parameters);
    copy.columns = cut.columns;
    copy.form = cut.form;
  }
  result->succeeds.assign(request.succeeds.begin(), request.succeeds.end());
  result->purpose = static_cast<wire::Purpose>(request.purpose);
  result->continues = request.continues;
  result->seam_key = request.seam_key;
  result->moved = request.moved;
  for (const auto& [channel, claim] : request.claims) {
    wire::ClaimT& copy = *result->claims.emplace_back(std::make_unique<wire::ClaimT>());
    copy.channel = channel;
    copy.runs = claim.runs;
    copy.had = claim.wait.had;
    if (claim.wait.since != kNever && on_peers_clock)
      copy.since_ns = on_peers_clock(claim.wait.since);
  }
  return result;
}

absl::StatusOr<QueryRequest> FromWire(const wire::StreamT& stream, const Limits& limits) {
  if (stream.placement > wire::Placement::MAX || stream.overflow > wire::Overflow::MAX ||
      stream.purpose > wire::Purpose::MAX) {
    return Invalid("this node does not know the placement or the policy asked for");
  }
  DQUOB_ASSIGN_OR_RETURN(QueryText text, FromWire(stream.query.get(), "query", limits));
  std::optional<std::set<std::string>> columns;
  if (stream.trimmed) columns.emplace(stream.columns.begin(), stream.columns.end());
  if (stream.purpose != wire::Purpose::Query && text.script.Sources().size() != 1)
    return Malformed("fetch");
  DQUOB_ASSIGN_OR_RETURN(std::set<Cut> cuts, CutsOf(stream));
  Claims claims;
  for (const std::unique_ptr<wire::ClaimT>& claim : stream.claims) {
    if (claim->runs.size() + claim->had.size() > kMostRunsClaimed) {
      return absl::ResourceExhaustedError(
          Cat("a query names more than ", kMostRunsClaimed, " runs of one channel"));
    }
    const std::set<uint64_t> distinct(claim->runs.begin(), claim->runs.end());
    if (distinct.size() != claim->runs.size()) return Malformed("claim");
    const Instant since = claim->since_ns ? InstantFromWire(*claim->since_ns) : kNever;
    claims[claim->channel] = {claim->runs, {since, claim->had}};
  }
  return QueryRequest{.text = std::move(text),
                      .placement = static_cast<Placement>(stream.placement),
                      .overflow = static_cast<Overflow>(stream.overflow),
                      .queue_bytes = stream.queue_bytes,
                      .yields = stream.yields,
                      .window_bytes = stream.window_bytes > 0 ? stream.window_bytes : SIZE_MAX,
                      .progress = stream.progress,
                      .for_peer = true,
                      .purpose = static_cast<QueryRequest::Purpose>(stream.purpose),
                      .claims = std::move(claims),
                      .columns = std::move(columns),
                      .cuts = std::move(cuts),
                      .continues = stream.continues,
                      .seam_key = stream.seam_key,
                      .moved = AsRemark(stream.moved)};
}

std::unique_ptr<wire::AwaitT> ToWire(const Await& await, uint64_t sender) {
  auto result = std::make_unique<wire::AwaitT>();
  result->has = await.has;
  result->urgency = static_cast<wire::Urgency>(await.urgency);
  result->everything = await.everything;
  result->via = await.via;
  result->via.push_back(sender);
  return result;
}

Await FromWire(const wire::AwaitT& await) {
  Await result{await.has, static_cast<Await::Urgency>(std::min(await.urgency, wire::Urgency::MAX)),
               await.everything, await.via};
  std::ranges::sort(result.has);
  return result;
}

std::unique_ptr<wire::PlanT> ToWire(const Plan& plan) {
  auto result = std::make_unique<wire::PlanT>();
  for (const Plan::Step& step : plan.steps) {
    wire::PlanStepT& copy = *result->steps.emplace_back(std::make_unique<wire::PlanStepT>());
    copy.node = step.node;
    copy.role = step.role;
    copy.text = step.text;
    copy.inputs = step.inputs;
  }
  result->warnings = plan.warnings;
  result->schema = ToWire(plan.schema);
  return result;
}

absl::StatusOr<Plan> FromWire(const wire::PlanT* plan) {
  if (plan == nullptr || plan->steps.empty()) return Malformed("plan");
  Plan result{.warnings = plan->warnings};
  for (const std::unique_ptr<wire::PlanStepT>& step : plan->steps) {
    const auto is_earlier = [&](uint32_t input) { return input < result.steps.size(); };
    if (!std::ranges::all_of(step->inputs, is_earlier)) return Malformed("plan");
    result.steps.push_back({step->node, step->role, step->text, step->inputs});
  }
  DQUOB_ASSIGN_OR_RETURN(result.schema, Schema::FromBinary(plan->schema));
  return result;
}

}  // namespace dquob
