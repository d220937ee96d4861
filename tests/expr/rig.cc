#include "tests/expr/rig.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "query/expr/columns.h"
#include "query/syntax/parser.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {

Record MakeRecord(std::string_view schema, const std::string& json) {
  return EncodeWithFlatBuffers(Must(Schema::FromText(Cat("attribute \"timestamp\";", schema))),
                               json);
}

Rig::Rig(std::string_view schema, const std::string& json) { Add("t", MakeRecord(schema, json)); }

void Rig::Add(const std::string& alias, const Record& record, bool optional) {
  inputs.push_back({alias, {.name = "feed", .schema = record.schema()}, optional});
  records.push_back(record);
  envelopes.push_back(std::make_unique<Envelope>());
  row_inputs.push_back({record.bytes().data(), envelopes.back().get()});
}

Scope Rig::MakeScope(const Source& source) const {
  return {.source = &source,
          .inputs = inputs,
          .parameters = &parameters,
          .registry = registry.get(),
          .optimise = optimise,
          .intercept = intercept};
}

absl::StatusOr<Record> Rig::Select(const std::string& list) const {
  const Source source{"query", Cat("SELECT ", list, "\nFROM feed")};
  DQUOB_ASSIGN_OR_RETURN(const auto statements, ParseStatements(source));
  DQUOB_ASSIGN_OR_RETURN(const auto columns,
                         BindColumns(statements[0].query.selects[0].columns, MakeScope(source)));
  DQUOB_ASSIGN_OR_RETURN(const Schema made, Projection::SchemaOf(columns));
  const auto projection = Projection::Compile(made, columns);
  DQUOB_ASSIGN_OR_RETURN(Record record, projection->Run(row()));
  DQUOB_RETURN_IF_ERROR(record.schema().Verify(record.bytes()));
  return record;
}

absl::StatusOr<std::vector<Term>> Rig::Terms(const std::string& condition) const {
  const Source source{"query", condition};
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr syntax, ParseExpression(source));
  return BindTerms(syntax, MakeScope(source));
}

absl::StatusOr<NodePtr> Rig::Bind(const std::string& expression) const {
  const Source source{"query", expression};
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr syntax, ParseExpression(source));
  return BindValue(syntax, MakeScope(source));
}

std::string Rig::Json(const std::string& list) {
  const auto run = [&](bool optimised) {
    optimise = optimised;
    const absl::StatusOr<Record> record = Select(list);
    if (!record.ok()) return std::pair(Cat("error: ", record.status().message()), uint64_t{0});
    return std::pair(record->ToJson(), record->schema().fingerprint());
  };
  const auto plain = run(false);
  EXPECT_EQ(run(true), plain) << list;
  return plain.first;
}

std::string Rig::Value(const std::string& expression) {
  constexpr std::string_view kStart = R"({"v":)";
  std::string json = Json(Cat(expression, " AS v"));
  if (!json.starts_with(kStart)) return json;
  return json.substr(kStart.size(), json.size() - kStart.size() - 1);
}

void Rig::Check(Cases cases) {
  for (const auto& [expression, value] : cases) EXPECT_EQ(Value(expression), value) << expression;
}

void Rig::CheckErrors(Cases cases) {
  for (const auto& [expression, words] : cases) {
    const std::string result = Value(expression);
    EXPECT_THAT(result, testing::StartsWith("error: query:1:")) << expression;
    EXPECT_THAT(result, testing::HasSubstr(words)) << expression;
  }
}

}  // namespace dquob::expr
