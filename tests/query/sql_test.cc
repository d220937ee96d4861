// Runs every file of tests/query/cases/ in every way.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

#include "base/status.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"
#include "tests/query/runner/case.h"
#include "tests/query/runner/driver.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

constexpr const char* kFolder = "tests/query/cases";

struct Way {
  const char* name;
  std::unique_ptr<Driver> (*make)();
};

void PrintTo(const Way& way, std::ostream* out) { *out << way.name; }

constexpr Way kWays[] = {
    {"optimised", [] { return MakeDirectDriver({}); }},
    {"unoptimised", [] { return MakeDirectDriver({.optimise = false}); }},
    {"pushed_down", [] { return MakeDirectDriver({.push_down = true}); }},
    {"source", [] { return MakeNodeDriver(Placement::kSource); }},
    {"sink", [] { return MakeNodeDriver(Placement::kSink); }},
};

std::vector<std::string> CaseFiles() {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder, error)) {
    if (entry.path().extension() == ".test") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string ColumnsOf(const Schema& schema) {
  std::string names;
  for (const Field& field : ModelOf(schema).root_table().fields) {
    if (IsShown(field)) names += (names.empty() ? "" : " ") + field.name;
  }
  return names;
}

// As an `expect` or `gap` line has it. A Gap takes the text of the `expected` line that it suits.
std::string Describe(const Item& item, const Schema& schema,
                     const std::vector<std::string>& expected) {
  if (const Gap* gap = item.gap()) {
    const auto suits = [&](const std::string& line) {
      const bool is_warning = line.starts_with("warning ");
      return (is_warning || line.starts_with("gap ")) &&
             gap->reason == Gap::Reason::kActionFailed && gap->count == (is_warning ? 0 : 1) &&
             gap->detail.find(line.substr(line.find(' ') + 1)) != std::string::npos;
    };
    const auto line = std::ranges::find_if(expected, suits);
    return line == expected.end() ? gap->ToString() : *line;
  }
  const Record& record = item.event()->record;
  EXPECT_EQ(record.schema().fingerprint(), schema.fingerprint());
  EXPECT_OK(schema.Verify(record.bytes()));
  std::string values;
  for (const std::string_view name : record.root().field_names()) {
    values += (values.empty() ? "" : " ") + record[name].ToJson();
  }
  return values;
}

void RunCase(const SqlCase& test, Driver& driver) {
  const absl::StatusOr<Schema> schema = driver.Start(test);
  for (const std::string& error : test.errors) {
    EXPECT_THAT(std::string(schema.status().message()), testing::HasSubstr(error));
  }
  if (!test.errors.empty()) return;
  ASSERT_OK(schema);
  EXPECT_EQ(ColumnsOf(*schema), test.columns.value_or(ColumnsOf(*schema)));

  for (const SqlCase::Move& move : test.moves) {
    ASSERT_OK(move.record ? driver.Push(move.channel, move.record)
                          : driver.SetParameters(move.parameters));
  }
  const absl::StatusOr<std::vector<Item>> items = driver.Finish();
  ASSERT_OK(items);
  std::vector<std::string> expected = test.results;
  std::vector<std::string> results;
  for (const Item& item : *items) results.push_back(Describe(item, *schema, expected));
  if (test.unordered) {
    std::ranges::sort(results);
    std::ranges::sort(expected);
  }
  EXPECT_EQ(results, expected);
}

class SqlCases : public testing::TestWithParam<std::tuple<std::string, Way>> {};

TEST_P(SqlCases, GiveTheirAnswers) {
  const auto& [file, way] = GetParam();
  const std::string path = Cat(kFolder, "/", file, ".test");
  const absl::StatusOr<std::vector<SqlCase>> cases = ReadCases(path);
  ASSERT_OK(cases);
  for (const SqlCase& test : *cases) {
    const testing::ScopedTrace trace(path.c_str(), test.line, test.name);
    const std::unique_ptr<Driver> driver = way.make();
    if (!test.lockstep || driver->InLockStep()) RunCase(test, *driver);
  }
}

std::string NameOf(const testing::TestParamInfo<SqlCases::ParamType>& info) {
  return Cat(std::get<0>(info.param), "_", std::get<1>(info.param).name);
}

INSTANTIATE_TEST_SUITE_P(Query, SqlCases,
                         testing::Combine(testing::ValuesIn(CaseFiles()), testing::ValuesIn(kWays)),
                         NameOf);

}  // namespace
}  // namespace dquob
