// Slices, masks and reductions that are computed where their events come from.
#include "query/expr/cuts.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "dquob/record_builder.h"
#include "query/push/tally.h"
#include "schemas/trusted_record.h"
#include "tests/query/runner/driver.h"
#include "tests/query/runner/extensions.h"
#include "tests/query/runner/recorder.h"
#include "tests/query/runner/source.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using Random = std::mt19937_64;

const Schema& Pulse() {
  static const Schema* const schema = new Schema(Must(Schema::FromText(R"(
    struct Point { x: float; y: short; }
    table Image { data: [ubyte]; data_shape: [int]; }
    table Reals { value: [double]; }
    table Counts { value: [int]; }
    union Held { Reals, Counts }
    table Pulse { k: int; n: int; v: [double]; w: [int] (required); dims: [long]; names: [string];
                  points: [Point]; image: Image; held: Held; w_shape: [int]; }
    root_type Pulse;
    file_identifier "puls";)")));
  return *schema;
}

size_t Below(Random& random, size_t limit) { return random() % limit; }

std::string OneOf(Random& random, const std::vector<std::string>& choices) {
  return choices[Below(random, choices.size())];
}

Record NewPulse(Random& random, size_t length) {
  RecordBuilder builder(Pulse());
  builder.Set("k", static_cast<int>(Below(random, 3))).Set("n", static_cast<int>(Below(random, 6)));
  std::vector<double> v(length);
  std::vector<int> w(length);
  for (double& each : v) each = static_cast<double>(Below(random, 400)) / 4;
  for (int& each : w) each = static_cast<int>(Below(random, 100));
  if (Below(random, 8) > 0) builder.Set("v", v);
  builder.Set("w", w).Set("dims", std::vector<int64_t>{2, -1, 3});
  const std::vector<size_t> shape = {length % 2 == 0 ? 2U : 1U, length / (2 - length % 2)};
  builder.Set("w_shape", shape)["image"].Set("data_shape", shape);
  builder["image"].Set("data", std::vector<uint8_t>(w.begin(), w.end()));
  Below(random, 2) == 0 ? builder["held"]["Reals"].Set("value", v)
                        : builder["held"]["Counts"].Set("value", w);
  for (const int each : w) {
    builder["names"].Append().Set(Cat("name", each));
    builder["points"].Append().Set("x", each * 0.5).Set("y", each);
  }
  return Must(builder.Finish());
}

std::vector<CompiledRule> CompileOverPulses(std::string_view sql) {
  const auto find = [](std::string_view name) { return ChannelType{std::string(name), Pulse()}; };
  return Must(Compile(Must(Script::Parse(sql, "q")), {.find_channel = find,
                                                      .registry = &TestRegistry(),
                                                      .parameters = {{"p", int64_t{3}}},
                                                      .reads_other_nodes = true,
                                                      .has_private_views = true}));
}

// For each input that is `a` or `b`: "CONDITION / COLUMNS AND CUTS".
std::vector<std::string> AskedFor(std::string_view sql) {
  std::vector<std::string> asked;
  for (const CompiledRule& rule : CompileOverPulses(sql)) {
    for (const CompiledInput& input : rule.inputs) {
      if (input.channel.size() > 1) continue;
      PortionTally tally;
      tally.Add(Portion::Of(input.need));
      const Need need = tally.Union().ToNeed();
      std::vector<std::string> parts(need.columns.begin(), need.columns.end());
      for (const Cut& cut : need.cuts) parts.push_back(cut.text);
      asked.push_back(Cat(need.condition, " / ", need.whole ? "*" : absl::StrJoin(parts, "; ")));
    }
  }
  return asked;
}

TEST(Cuts, AreFoundInEveryClause) {
  EXPECT_THAT(AskedFor("SELECT V[:4] * 2 FROM a UNION ALL SELECT v[w > 9] FROM b"),
              ElementsAre(" / v[:4]", " / v[w > 9]"));
  EXPECT_THAT(AskedFor("SELECT a.k FROM a JOIN b ON array_max(a.w) = b.w[0] + len(b.v)"),
              ElementsAre(" / k; array_max(w)", " / w[0]; len(v)"));
  EXPECT_THAT(AskedFor("SELECT array_max(w), sum(array_sum(v[:$p])) FROM a GROUP BY array_max(w)"),
              ElementsAre(" / array_max(w); array_sum(v[:$p])"));
  EXPECT_THAT(AskedFor("SELECT lag(array_min(v)) OVER (PARTITION BY w[0]) FROM a"),
              ElementsAre(" / array_min(v); w[0]"));
  EXPECT_THAT(AskedFor("SELECT points[1].x, array_max(held.value), image.data[:2] FROM a"),
              ElementsAre(" / array_max(held.value); image.data[:2]; points[1].x"));
}

TEST(Cuts, IncludeWhatReducesAnArray) {
  EXPECT_THAT(AskedFor("SELECT sum(array_histogram(v, 0, 9, 3)), max(coarsen(v, [9])) FROM a"),
              ElementsAre(" / array_histogram(v, 0, 9, 3); coarsen(v, [9])"));
  EXPECT_THAT(AskedFor("SELECT array_mean(w, axis => 1) * 2, points.y FROM a"),
              ElementsAre(" / array_mean(w, axis => 1); points.y"));
  EXPECT_THAT(AskedFor("SELECT transpose(w) FROM a"), ElementsAre(" / w; w_shape"));
}

TEST(Cuts, LeaveAloneWhatAnotherNodeCannotDoOrWouldEnlarge) {
  EXPECT_THAT(AskedFor("SELECT v[:4], v FROM a"), ElementsAre(" / v"));
  EXPECT_THAT(AskedFor("SELECT v * 2, CAST(w AS DOUBLE) FROM a"), ElementsAre(" / v; w; w_shape"));
  EXPECT_THAT(AskedFor("SELECT a.v[:b.n] FROM a, b"), ElementsAre(" / v", " / n"));
  EXPECT_THAT(AskedFor("SELECT v[_step:] FROM a"), ElementsAre(" / v"));
  EXPECT_THAT(AskedFor("SELECT v[:CAST(twice(n) AS INTEGER)] FROM a"), ElementsAre(" / n; v"));
}

TEST(Cuts, WithAParameterAreNotMadeOfRowsThatAreHeld) {
  EXPECT_THAT(AskedFor("SELECT a.v[:$p], array_max(b.v) > $p FROM a, b"),
              ElementsAre(" / v", " / array_max(v)"));
  EXPECT_THAT(AskedFor("SELECT v[:$p] FROM (SELECT a.v FROM a, b)"), ElementsAre(" / v", " / "));
}

TEST(Cuts, PassThroughViewsAndSubqueries) {
  EXPECT_THAT(AskedFor("CREATE VIEW ab AS SELECT * FROM a WHERE k = 1 UNION ALL SELECT * FROM b;"
                       "SELECT v[:$p] FROM ab WHERE n > 2"),
              ElementsAre("k = 1 AND n > 2 / k; n; v[:$p]", "n > 2 / n; v[:$p]"));
  EXPECT_THAT(
      AskedFor("SELECT x[:2], array_max(y) FROM (SELECT a.v AS x, b.w AS y, b.n FROM a, b)"),
      ElementsAre(" / v[:2]", " / array_max(w)"));
  EXPECT_THAT(AskedFor("SELECT v[:2] FROM (SELECT * FROM a LIMIT 3) WHERE n > 2"),
              ElementsAre(" / n; v[:2]"));
  EXPECT_THAT(AskedFor("SELECT n FROM (SELECT * FROM a WHERE array_sum(w) > 0) WHERE n > 2"),
              ElementsAre("array_sum(w) > 0 / n; array_sum(w)"));
  EXPECT_THAT(AskedFor("CREATE VIEW al AS SELECT * FROM a; CREATE VIEW p AS SELECT v[:1] FROM al;"
                       "SELECT * FROM al"),
              ElementsAre(" / *"));
}

TEST(Cuts, BeyondWhatAFetchHoldsGiveWayToTheirColumns) {
  PortionTally tally;
  std::vector<Portion> readers;
  for (size_t i = 0; i <= Cut::kMaxInAFetch; ++i) {
    const std::string sql = Cat("SELECT v[", i, "] FROM a");
    tally.Add(readers.emplace_back(Portion::Of(CompileOverPulses(sql)[0].inputs[0].need)));
  }
  EXPECT_THAT(tally.Union().columns, ElementsAre("v"));
  EXPECT_TRUE(tally.Union().cuts.empty());
  for (const Portion& reader : readers) EXPECT_TRUE(tally.Union().Covers(reader));
  tally.Remove(readers[0]);
  EXPECT_EQ(tally.Union().cuts.size(), Cut::kMaxInAFetch);
  EXPECT_FALSE(tally.Union().Covers(readers[0]));
}

Event Sent(const Need& need, const Record& record) {
  return *Must(AsSent({"a", Pulse()}, need, {.record = record}, 0, Limits()));
}

TEST(Cuts, NeverMakeAnEventLargerThanItsColumnsWould) {
  Random random(1);
  const Need cut = CompileOverPulses("SELECT w[1:], w[:-1], w[::2] FROM a")[0].inputs[0].need;
  const Need small = CompileOverPulses("SELECT w[:20] FROM a")[0].inputs[0].need;
  for (size_t length = 0; length < 120; ++length) {
    const Record record = NewPulse(random, length);
    const size_t plain = Sent({.whole = false, .columns = {"w"}}, record).record.bytes().size();
    EXPECT_EQ(Sent(cut, record).record.bytes().size(), plain);
    EXPECT_LE(Sent(small, record).record.bytes().size(), std::min<size_t>(plain, 240));
  }
}

TEST(Cuts, ThatTheSourceReadsOtherwiseAreSentAsColumns) {
  Random random(2);
  Need need = CompileOverPulses("SELECT w[:2] FROM a")[0].inputs[0].need;
  Cut cut = *need.cuts.begin();
  for (const char* text : {"w[:3]", "w[", "v[:2]", "nothing(w)"}) {
    cut.text = text;
    need.cuts = {cut};
    EXPECT_EQ(Sent(need, NewPulse(random, 90)).record["w"].size(), 90) << text;
  }
}

// The verifier does not look at an annex. A sanitizer build sees any read beyond the record.
TEST(Cuts, ADamagedAnnexStillGivesValidResults) {
  Random random(3);
  std::vector<CompiledRule> rules = CompileOverPulses(
      "SELECT names[:3], names[0], reshape(x, dims)[:, :1], array_max(x) FROM "
      "(SELECT names, dims, w AS x FROM a)");
  const Record sent = Sent(rules[0].inputs[0].need, NewPulse(random, 120)).record;
  ASSERT_FALSE(expr::Annex(sent.bytes().data()).empty());
  for (int round = 0; round < 20'000; ++round) {
    std::vector<uint8_t> bytes(sent.bytes().begin(), sent.bytes().end());
    for (int i = 0; i < 2; ++i) bytes[8 + Below(random, 330)] = random() >> (56 + Below(random, 8));
    if (!Pulse().Verify(bytes).ok()) continue;
    Recorder out;
    rules[0].filter->Consume(0, Event{.record = TrustedRecord::Copy(Pulse(), bytes)}, out);
    ASSERT_EQ(out.items.size(), 1);
    if (const Event* result = out.items[0].event()) {
      ASSERT_OK(rules[0].output.schema.Verify(result->record.bytes()));
    }
  }
}

// In these, @ stands for an input's alias and a dot.
std::string RandomNumber(Random& random) {
  return OneOf(random, {"array_max(@v)", "array_sum(@w)", "@w[@n]", "len(@names)", "@points[2].y",
                        "array_mean(@v[@w > 50])", "array_sum(@w[:$p])", "@v[$p]", "@n",
                        "array_max(@held.value)", "array_sum(@image.data[::$p])",
                        "reshape(@w, @dims)[1, 0, 2]", "coalesce(array_min(@v), -1)",
                        "array_count(@v[@v BETWEEN $p AND 50])", "array_sum(@v * @w + $p)",
                        "CASE WHEN @k = 1 THEN array_sum(@v * 2 + 1) ELSE 0 END",
                        "CASE WHEN $p > 2 THEN @v[0] ELSE array_max(@w) END", "length(@names[1])"});
}

std::string RandomValue(Random& random) {
  if (Below(random, 2) == 0) return RandomNumber(random);
  return OneOf(random, {"@v[:4]",
                        "@V[$p:$p + 2]",
                        "@w[::-40] * 1.5",
                        "@v[@w > 95]",
                        "@names[:2]",
                        "@names[@w > 90]",
                        "@names[-1]",
                        "@points[1:3]",
                        "@v IS NULL",
                        "@w",
                        "@v[1:]",
                        "shape(reshape(@w, 6, -1)[:2, :3])",
                        "reshape(@v, 2, -1)[:, :@n]",
                        "reshape(@w, @dims)[0, :2]",
                        "@held.value[:2]",
                        "array_any(@v > 99)",
                        "@w[[0, @n]]",
                        "@image.data[:3]",
                        "list_contains(@w, $p)",
                        "@points[0]",
                        "array_sum(@image.data, axis => 1)",
                        "array_histogram(@v, 0, 100, $p + 1)",
                        "coarsen(@image.data, [1, 30])",
                        "@points.y"});
}

std::string RandomInput(Random& random, const std::string& channel, std::string& views) {
  if (Below(random, 2) == 0) return channel;
  const std::string all = "k, n, dims, names, points, image, held";
  const std::string query = absl::StrReplaceAll(
      OneOf(random,
            {"SELECT * FROM #", "SELECT * FROM # WHERE k <> $p", "SELECT * FROM # LIMIT 5",
             "SELECT * FROM # WHERE array_sum(w * 2) > 900", "SELECT * REPLACE (v[2:] AS v) FROM #",
             "SELECT * FROM # WHERE n < 3 UNION ALL SELECT * FROM c",
             Cat("SELECT w, v, ", all, " FROM #"),
             Cat("SELECT v[:1] AS first, v AS other, v, w + 1 AS w, ", all, " FROM #"),
             Cat("SELECT v[:4] AS p, w AS v, w, ", all, " FROM #"),
             "SELECT * EXCLUDE (k), 1 AS k FROM #", "SELECT l.* FROM # l JOIN c r ON l.k = r.k",
             "SELECT * FROM # ORDER BY v[0] LIMIT 4",
             "SELECT l.* EXCLUDE (v), r.v FROM # l LEFT JOIN c r ON l.n = r.n",
             "SELECT * FROM # QUALIFY lead(k) OVER () <> 1"}),
      {{"#", RandomInput(random, channel, views)}});
  if (Below(random, 2) == 0) return Cat("(", query, ")");
  const std::string name = Cat("view", views.size());
  views += Cat("CREATE VIEW ", name, " AS ", query, ";\n");
  return name;
}

std::string RandomQuery(Random& random) {
  std::string form = OneOf(
      random,
      {"SELECT %x, %x FROM %a x WHERE x.n <> 1",
       "SELECT %x AS p, #x FROM %a x WHERE #x > 20 OR x.k = 0",
       "SELECT #x AS p FROM %a x UNION ALL SELECT #y FROM %b y WHERE y.k < $p",
       "SELECT x.v[:2] FROM %a x UNION ALL SELECT y.w[-$p:] FROM a y",
       "SELECT %x, %y FROM %a x JOIN %b y ON x.k = y.k",
       "SELECT %x, %y FROM %a x LEFT JOIN %b y ON x.n = y.n AND #x < #y",
       "SELECT y.* FROM %a x JOIN %b y ON x.w[0] % 2 = y.w[1] % 2 AND #x > 5",
       "SELECT %x FROM %a x SEMI JOIN %b y [LATEST BY w[0] % 2] ON #x > #y",
       "SELECT x.w[0] % 2, sum(#x), max(#x) FILTER (WHERE #x > 9) FROM %a x GROUP BY 1",
       "SELECT %x, lag(#x) OVER (PARTITION BY x.w[1] % 2), lead(#x) OVER () FROM %a x",
       "SELECT unnest(x.w[:$p]), #x FROM %a x", "SELECT DISTINCT x.w[0] % 3 FROM %a x",
       "SELECT %x FROM %a x ORDER BY #x LIMIT 3", "SELECT x.* REPLACE (x.w[:$p] AS w) FROM %a x"});
  std::string views;
  std::string query;
  for (size_t i = 0; i < form.size(); ++i) {
    const char next = form[i + 1];
    if ((form[i] != '%' && form[i] != '#') || next == ' ') {
      query += form[i];
    } else if (const bool is_number = form[i++] == '#'; next == 'a' || next == 'b') {
      query += RandomInput(random, {next}, views);
    } else {
      query += absl::StrReplaceAll(is_number ? RandomNumber(random) : RandomValue(random),
                                   {{"@", std::string{next, '.'}}});
    }
  }
  return views + query;
}

// The type of the results and then each item, or else the error.
std::vector<std::string> Outcome(const SqlCase& test, const DirectOptions& options) {
  const std::unique_ptr<Driver> driver = MakeDirectDriver(options);
  const absl::StatusOr<Schema> schema = driver->Start(test);
  if (!schema.ok()) return {schema.status().ToString()};
  std::vector<std::string> lines = {schema->ToText()};
  for (const SqlCase::Move& move : test.moves) {
    EXPECT_OK(move.record ? driver->Push(move.channel, move.record)
                          : driver->SetParameters(move.parameters));
  }
  for (const Item& item : Must(driver->Finish())) {
    lines.push_back(item.gap() != nullptr ? "gap: " + item.gap()->ToString()
                                          : item.event()->record.ToJson());
  }
  return lines;
}

TEST(Cuts, ChangeNoResultOrGapOfARandomQuery) {
  size_t with_results = 0;
  size_t with_gaps = 0;
  size_t annexes = 0;
  constexpr uint64_t kSeeds = 1200;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    SqlCase test{.channels = {{"a", Pulse()}, {"b", Pulse()}, {"c", Pulse()}},
                 .parameters = {{"p", int64_t{2}}},
                 .sql = RandomQuery(random)};
    for (int i = 0; i < 14; ++i) {
      const auto value = static_cast<int64_t>(Below(random, 5));
      if (Below(random, 6) == 0) test.moves.push_back({.parameters = {{"p", value}}});
      const size_t length = Below(random, 5) == 0 ? Below(random, 7) : 6 * (8 + Below(random, 12));
      test.moves.push_back({OneOf(random, {"a", "a", "b", "c"}), NewPulse(random, length)});
    }
    DirectOptions options{.optimise = Below(random, 4) > 0};
    if (Below(random, 4) == 0) options.limits.work = 60 + Below(random, 300);
    // This limit also counts the bytes of a join's results, which are fewer if they are cut.
    if (Below(random, 4) == 0 && test.sql.find("JOIN") == std::string::npos) {
      options.limits.work_memory = 500 + Below(random, 1500);
    }
    const std::vector<std::string> expected = Outcome(test, options);
    options.push_down = true;
    options.relays = static_cast<int>(Below(random, 3));
    options.annexes = &annexes;
    ASSERT_EQ(Outcome(test, options), expected) << "seed " << seed << ": " << test.sql;
    with_results += expected.size() > 1 ? 1 : 0;
    with_gaps += std::ranges::any_of(expected, [](auto& line) { return line.starts_with("gap"); });
  }
  EXPECT_GT(with_results, kSeeds * 3 / 4);
  EXPECT_GT(with_gaps, kSeeds / 20);
  EXPECT_GT(annexes, kSeeds);
}

}  // namespace
}  // namespace dquob
