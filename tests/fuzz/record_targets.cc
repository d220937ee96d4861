// The targets `records` and `schemas`.
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "dquob/record.h"
#include "dquob/record_builder.h"
#include "dquob/schema.h"
#include "schemas/bfbs.h"
#include "schemas/compatible.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

void ExerciseIfValid(const Schema& schema, std::string_view bytes) {
  const absl::StatusOr<Record> record = Record::Share(schema, ExactCopy(BytesOf(bytes)));
  if (record.ok()) Exercise(*record);
}

void RunRecord(std::string_view input) { ExerciseIfValid(Zoo(), input); }

std::vector<std::string> RecordSeeds() {
  std::vector<std::string> seeds;
  for (const Record& animal : Animals()) seeds.push_back(StringOf(animal.bytes()));
  return seeds;
}

// An input is a .fbs or .bfbs, and then perhaps this and a record to read with it.
constexpr std::string_view kRecordFollows = "\n@record\n";

absl::StatusOr<Schema> SchemaOf(std::string_view source) {
  if (LooksLikeBfbs(BytesOf(source))) return Schema::FromBinary(ExactCopy(BytesOf(source)).bytes());
  if (source.find("include") != std::string_view::npos) return Invalid("it could read any file");
  return Schema::FromText(source);
}

void RunSchema(std::string_view input) {
  const size_t end = std::min(input.find(kRecordFollows), input.size());
  const absl::StatusOr<Schema> schema = SchemaOf(input.substr(0, end));
  if (!schema.ok()) return;

  const Schema received = Required(Schema::FromBinary(schema->binary()));
  Require(received.fingerprint() == schema->fingerprint(), "a schema keeps its fingerprint");
  RequireSame(schema->ToText(), received.ToText(), "a schema survives its binary form");
  RequireOk(CheckExtends(*schema, received));
  CheckReadableAs(*schema, Zoo()).IgnoreError();
  CheckReadableAs(Zoo(), *schema).IgnoreError();

  if (const absl::StatusOr<Record> empty = RecordBuilder(*schema).Finish(); empty.ok()) {
    Exercise(*empty);
  }
  if (end < input.size()) ExerciseIfValid(*schema, input.substr(end + kRecordFollows.size()));
}

std::vector<std::string> SchemaSeeds() {
  const std::string animal = Cat(kRecordFollows, StringOf(Animals().front().bytes()));
  std::vector<std::string> texts = TextSeeds("schemas");
  texts.push_back(FileContent("tests/schemas/zoo.fbs"));
  std::vector<std::string> seeds;
  for (const std::string& text : texts) {
    seeds.push_back(text + animal);
    seeds.push_back(StringOf(Required(Schema::FromText(text)).binary()) + animal);
  }
  return seeds;
}

const Registration kRecords("records", {RunRecord, RecordSeeds});
const Registration kSchemas("schemas", {RunSchema, SchemaSeeds});

}  // namespace
}  // namespace dquob::fuzz
