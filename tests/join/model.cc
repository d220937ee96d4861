#include "tests/join/model.h"

#include <algorithm>
#include <tuple>

#include "base/status.h"

namespace dquob::join_model {
namespace {

// `large - small >= least`, in one of several spellings.
std::string Spell(Dice& dice, const std::string& small, const std::string& large, int64_t least) {
  switch (dice.Between(0, 3)) {
    case 0:
      return Cat(large, " - ", small, " >= ", least);
    case 1:
      return Cat(small, " + (", least - 1, ") < ", large);
    case 2:
      return Cat("NOT ", large, " < ", small, " + (", least, ")");
    default:
      return Cat(1 - least, " > ", small, " - ", large);
  }
}

std::vector<Combination> PairByLoops(const std::vector<Combination>& lefts, const Clause& clause,
                                     const Stream& rights) {
  std::vector<std::tuple<int64_t, int64_t, int64_t, size_t, size_t>> pairs;
  for (size_t i = 0; i < lefts.size(); ++i) {
    for (size_t j = 0; j < rights.size(); ++j) {
      if (!clause.Matches(lefts[i], rights[j])) continue;
      const Sample& left = *lefts[i][clause.partner];
      pairs.emplace_back(std::abs(clause.Distance(left, rights[j])), left.t, rights[j].t, i, j);
    }
  }
  std::ranges::sort(pairs);
  std::vector<Combination> results = lefts;
  for (Combination& result : results) result.push_back(nullptr);
  std::vector<bool> used(rights.size());
  for (const auto& [distance, left_time, right_time, i, j] : pairs) {
    if (results[i].back() != nullptr || used[j]) continue;
    results[i].back() = &rights[j];
    used[j] = true;
  }
  std::erase_if(results, [&](const Combination& row) { return !clause.outer && !row.back(); });
  return results;
}

}  // namespace

Clause RandomClause(Dice& dice, size_t position, std::optional<size_t> probe) {
  const auto earlier = [&] { return static_cast<size_t>(dice.Between(0, position - 1)); };
  Clause clause{.channel = static_cast<char>('A' + dice.Between(0, 2)),
                .way = dice.OneIn(2) ? Way::kInner : static_cast<Way>(dice.Between(1, 3)),
                .outer = dice.OneIn(2),
                .partner = earlier(),
                .key_partner = earlier(),
                .keyed = !dice.OneIn(3),
                .by_step = dice.OneIn(4),
                .picky = dice.OneIn(4),
                .unequal = dice.OneIn(4)};
  if (probe) {
    clause.way = Way::kInner;
    clause.outer = false;
    clause.key_partner = std::min(*probe, position - 1);
    clause.keyed = true;
  }
  const int64_t reach = dice.Between(0, 12);
  if (clause.way == Way::kNearest) {
    clause.partner = 0;
    clause.by_step = false;
    clause.low = -reach;
    clause.high = reach;
  } else if (clause.way == Way::kBackward) {
    clause.high = -dice.Between(0, 1);
    if (dice.OneIn(3)) clause.low = -reach - 2;
  } else if (clause.way == Way::kForward) {
    clause.low = dice.Between(0, 1);
    if (dice.OneIn(3)) clause.high = reach + 2;
  } else {
    const int64_t low = dice.Between(-10, 4);
    if (!dice.OneIn(8)) clause.low = low;
    if (!dice.OneIn(8)) clause.high = low + reach;
    clause.keyed |= !clause.low || !clause.high;
  }
  return clause;
}

Clause RandomClauseOfAnyKind(Dice& dice, std::span<const Clause> before, bool distinct_times) {
  Clause clause = RandomClause(dice, before.size() + 1, std::nullopt);
  std::optional<size_t> reference = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].right_outer) reference = before[i].outer ? std::nullopt : std::optional(i + 1);
  }
  for (size_t* input : {&clause.partner, &clause.key_partner}) {
    while (*input > 0 && before[*input - 1].hidden()) --*input;
  }
  clause.fussy = dice.OneIn(5);
  if (clause.way == Way::kNearest && !reference) clause.way = Way::kInner;
  if (clause.way == Way::kNearest) {
    clause.partner = *reference;
    const bool has_ties =
        !before.empty() &&
        (!distinct_times || std::ranges::count(before, Way::kInner, &Clause::way) > 0);
    if (!has_ties && !dice.OneIn(4)) clause.way = Way::kOneToOne;
    return clause;
  }
  if (dice.OneIn(3)) clause.expiry = static_cast<Expiry>(dice.Between(1, 2));
  if (clause.way != Way::kInner && dice.OneIn(2)) return clause;
  if (clause.way != Way::kInner) clause.keyed = true;
  if (clause.expiry == Expiry::kLeft && !dice.OneIn(4)) clause.high.reset();
  if (clause.expiry == Expiry::kRight && !dice.OneIn(4)) clause.low.reset();
  if (clause.keyed && dice.OneIn(8)) clause.low = clause.high = std::nullopt;
  clause.way = dice.OneIn(3) ? static_cast<Way>(dice.Between(5, 6)) : Way::kInner;
  clause.outer &= !clause.hidden();
  clause.right_outer = !clause.hidden() && !dice.OneIn(3);
  return clause;
}

std::string RandomWindow(Dice& dice, bool may_stand) {
  switch (dice.Between(0, may_stand ? 4 : 2)) {
    case 0:
      return "";
    case 1:
      return " [ROWS $p]";
    case 2:
      return Cat(" [RANGE ", dice.Between(0, 20), "ns]");
    default:
      return dice.OneIn(2) ? " [LATEST]" : " [LATEST BY v]";
  }
}

std::string SqlOf(Dice& dice, const Clause& clause, size_t position, std::string_view window) {
  constexpr const char* kWords[] = {" ",         " ASOF ", " ASOF ", " NEAREST ",
                                    " NEAREST ", " SEMI ", " ANTI "};
  constexpr const char* kSides[] = {"", "LEFT ", "RIGHT ", "FULL "};
  const auto clock = [&](size_t input) {
    if (dice.OneIn(2)) return Cat("x", input, clause.by_step ? ".s" : ".t");
    return Cat("x", input, clause.by_step ? "._step" : "._time");
  };
  const std::string me = Cat("x", position);
  std::string sql = Cat(kWords[static_cast<size_t>(clause.way)],
                        kSides[(clause.outer ? 1 : 0) + (clause.right_outer ? 2 : 0)], "JOIN ",
                        std::string(1, clause.channel), window, " ", me, " ON $p > 0");
  if (clause.keyed) sql += Cat(" AND x", clause.key_partner, ".k = ", me, ".k");
  if (clause.picky) sql += Cat(" AND ", me, ".v <> 0");
  if (clause.unequal) sql += Cat(" AND ", me, ".v <> x", clause.partner, ".v");
  if (clause.fussy) sql += Cat(" AND x", clause.partner, ".v <> 2");
  if (clause.way == Way::kNearest || clause.way == Way::kOneToOne) {
    return Cat(sql, " WITHIN ", clause.high.value_or(0), "ns",
               clause.way == Way::kNearest ? "" : " ONE TO ONE");
  }
  const std::string left = clock(clause.partner);
  const std::string right = clock(position);
  if (clause.low) sql += " AND " + Spell(dice, left, right, *clause.low);
  if (clause.high) sql += " AND " + Spell(dice, right, left, -*clause.high);
  const char* field = clause.by_step ? ".s" : ".t";
  const std::string other = Cat("x", clause.partner);
  if (clause.expiry == Expiry::kLeft) {
    sql += Cat(" AND ", me, field, " - ", other, field, " < 3 * ", other, ".v + 1");
  } else if (clause.expiry == Expiry::kRight) {
    sql += Cat(" AND ", me, field, " + 4 * ", me, ".k >= ", other, field);
  }
  return sql;
}

std::vector<Combination> JoinByLoops(const std::vector<Combination>& lefts, const Clause& clause,
                                     const Stream& rights, size_t position) {
  if (clause.way == Way::kOneToOne) return PairByLoops(lefts, clause, rights);
  std::vector<Combination> results;
  for (const Combination& left : lefts) {
    std::vector<const Sample*> matches;
    for (const Sample& right : rights) {
      if (!clause.Matches(left, right)) continue;
      if (clause.way == Way::kInner || clause.hidden() || matches.empty()) {
        matches.push_back(&right);
      } else if (clause.Beats(*left[clause.partner], right, *matches[0])) {
        matches[0] = &right;
      }
    }
    if (clause.hidden())
      matches.assign(matches.empty() == (clause.way == Way::kAnti) ? 1 : 0, nullptr);
    if (matches.empty() && clause.outer) matches.push_back(nullptr);
    for (const Sample* match : matches) results.emplace_back(left).push_back(match);
  }
  for (const Sample& right : rights) {
    const auto matches = [&](const Combination& left) { return clause.Matches(left, right); };
    if (clause.right_outer && std::ranges::none_of(lefts, matches)) {
      results.emplace_back(position).push_back(&right);
    }
  }
  return results;
}

Stream RandomStream(Dice& dice) {
  const int64_t period = dice.Between(1, 8);
  const int64_t disorder = dice.OneIn(2) ? 0 : dice.Between(1, 40);
  Stream stream;
  for (int64_t now = dice.Between(-20, 10); now < 70; now += dice.Between(0, 2 * period)) {
    Sample& sample = stream.emplace_back();
    sample = {.id = static_cast<int64_t>(stream.size()),
              .t = now - dice.Between(0, disorder),
              .s = (now - dice.Between(0, disorder)) / 2,
              .k = dice.Between(0, 2),
              .v = dice.Between(0, 3)};
    if (dice.OneIn(15)) sample.k.reset();
  }
  return stream;
}

}  // namespace dquob::join_model
