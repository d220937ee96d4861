#include <algorithm>
#include <array>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tests/simulator/choose.h"

namespace dquob::sim {
namespace {

using QueryKind = Scenario::Query::Kind;

// $X and $Y are the inputs, $K is a small number, and $TRUE a condition that every row meets.
struct QueryForm {
  QueryKind kind;
  const char* text;
};

constexpr QueryForm kSelectAll = {QueryKind::kEvents, "SELECT * FROM $X x"};
constexpr QueryForm kFilter = {QueryKind::kEvents,
                               "SELECT * FROM $X x WHERE x.id % 5 <> $K AND $TRUE"};
constexpr QueryForm kTotal = {
    QueryKind::kTotal,
    "SELECT min(x.id) AS id, count(*) AS n, sum(x.t) AS t FROM $X x WHERE $TRUE"};

constexpr std::array<QueryForm, 11> kOnOneInput = {{
    kSelectAll,
    kSelectAll,
    kSelectAll,
    kFilter,
    kFilter,
    kTotal,
    {QueryKind::kEvents, "SELECT x.* REPLACE (x.v[:20] AS v) FROM $X x WHERE $TRUE"},
    {QueryKind::kEvents, "SELECT * FROM $X x WHERE x.v[9] % 5 <> $K AND $TRUE"},
    {QueryKind::kWindows,
     "SELECT min(x.v[8]) AS id, window_start, sum(array_sum(x.v[x.v < $K])) AS total "
     "FROM (SELECT * FROM $X) x WHERE $TRUE GROUP BY TUMBLE(10 STEPS)"},
    {QueryKind::kWindows,
     "SELECT min(x.id) AS id, window_start, count(*) AS n FROM $X x WHERE $TRUE "
     "GROUP BY TUMBLE(10 STEPS)"},
    {QueryKind::kWindows,
     "SELECT min(x.id) AS id, window_start, sum(x.t) AS total FROM $X x WHERE $TRUE "
     "GROUP BY HOP(20ns, 10ns)"},
}};

constexpr std::array<QueryForm, 7> kOnTwoInputs = {{
    {QueryKind::kEvents, "SELECT * FROM $X x WHERE $TRUE UNION ALL SELECT * FROM $Y"},
    {QueryKind::kEvents,
     "SELECT x.* REPLACE (x.v[:12] AS v) FROM $X x WHERE $TRUE UNION ALL "
     "SELECT y.* REPLACE (y.v[:10 + $K] AS v) FROM $Y y"},
    {QueryKind::kPairs,
     "SELECT x.v[8] AS id, y.v[$K:9] AS other FROM $X x JOIN $Y y "
     "ON x.key = y.key AND array_min(x.v) = array_min(y.v) WHERE $TRUE"},
    {QueryKind::kPairs,
     "SELECT id, other[7:9] AS other FROM (SELECT x.id, y.v AS other FROM $X x JOIN $Y y "
     "ON x.key = y.key WHERE $TRUE)"},
    {QueryKind::kPairs,
     "SELECT x.id AS id, y.id AS other FROM $X x JOIN $Y y ON x.key = y.key WHERE $TRUE"},
    {QueryKind::kPairs,
     "SELECT x.id AS id, y.id AS other FROM $X x JOIN $Y y "
     "ON x.key = y.key AND y._step BETWEEN x._step - 12 AND x._step + 12 WHERE $TRUE"},
    {QueryKind::kPicks,
     "SELECT x.id AS id, y.id AS other FROM $X x ASOF JOIN $Y y "
     "ON x.key = y.key AND x._time >= y._time WHERE $TRUE"},
}};

// Those of `inputs` that a query may read beside `first`.
std::vector<size_t> PartnersOf(const Input& first, const std::vector<Input>& inputs) {
  std::vector<size_t> partners;
  for (size_t i = 0; i < inputs.size() && first.origin.kind == QueryKind::kEvents; ++i) {
    const Scenario::Query& other = inputs[i].origin;
    const auto is_shared = [&](size_t channel) { return first.origin.channels.contains(channel); };
    if (other.kind == QueryKind::kEvents && std::ranges::none_of(other.channels, is_shared)) {
      partners.push_back(i);
    }
  }
  return partners;
}

}  // namespace

Scenario::Query ChooseQuery(Dice& dice, const Scenario& scenario, const std::vector<Input>& inputs,
                            std::vector<size_t>& used) {
  // Rules come last, and are worth reading.
  used = {std::max(dice.Below(inputs.size()), dice.Below(inputs.size()))};
  const Input& first = inputs[used.front()];
  const std::vector<size_t> partners = PartnersOf(first, inputs);
  QueryForm form = kSelectAll;
  if (!partners.empty() && dice.Percent(55)) {
    used.push_back(dice.OneOf(partners));
    form = dice.OneOf(kOnTwoInputs);
  } else if (first.origin.kind == QueryKind::kEvents) {
    form = dice.OneOf(kOnOneInput);
    // A hub's channel never ends, so it has no total.
    if (form.kind == QueryKind::kTotal && scenario.HasHub(first.origin)) form = kFilter;
  }

  Scenario::Query query{.kind = std::max(form.kind, first.origin.kind),
                        .has_state = form.kind != QueryKind::kEvents};
  for (const size_t input : used) {
    const Scenario::Query& origin = inputs[input].origin;
    query.channels.insert(origin.channels.begin(), origin.channels.end());
    query.rules.insert(origin.rules.begin(), origin.rules.end());
  }
  const std::string text = absl::StrReplaceAll(
      form.text,
      {{"$X", first.name}, {"$Y", inputs[used.back()].name}, {"$K", Cat(dice.Below(5))}});
  query.text = absl::StrReplaceAll(text, {{"$TRUE", "x.id >= 0"}});
  query.reworded = absl::StrReplaceAll(text, {{"$TRUE", "x.id < 9999"}});
  query.selects_all = form.text == kSelectAll.text && query.rules.empty();
  return query;
}

}  // namespace dquob::sim
