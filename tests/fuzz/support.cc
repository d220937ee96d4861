#include "tests/fuzz/support.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "dquob/value_view.h"
#include "schemas/access.h"
#include "schemas/builder.h"
#include "schemas/copy.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/writer.h"
#include "schemas/model.h"
#include "tests/fuzz/read.h"

namespace dquob::fuzz {
namespace {

// `budget` bounds the values visited, since a small record can share one vector many times.
void Visit(const ValueView& value, int& budget) {
  if (--budget < 0) return;
  RequireOk(value.status());
  value.Get<int32_t>().IgnoreError();
  value.Get<float>().IgnoreError();
  value.Get<std::string>().IgnoreError();
  value.Get<absl::Time>().IgnoreError();
  if (const auto reals = value.Get<std::span<const double>>(); reals.ok()) {
    RequireSame(Cat(reals->size()), Cat(value.size()), "a span is as long as its vector");
    if (!reals->empty()) Require(!Cat(reals->back()).empty(), "a span's elements can be read");
  }
  for (const std::string_view name : value.field_names()) Visit(value[name], budget);
  for (size_t i = 0; i < value.size() && budget > 0; ++i) Visit(value[i], budget);
}

void RequirePrintable(const std::string& text) {
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    RequireSame(ToStd(line), Printable(ToStd(line)), "no control character reaches a terminal");
  }
}

}  // namespace

void Require(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "broken promise: " << promise << '\n';
  std::abort();
}

void RequireOk(const absl::Status& status) {
  if (!status.ok()) Require(false, Cat("no error, but: ", Printable(status.ToString())));
}

void RequireSame(std::string_view one, std::string_view other, std::string_view promise) {
  if (one != other) Require(false, Cat(promise, "\n  ", Printable(one), "\n  ", Printable(other)));
}

Buffer ExactCopy(Bytes bytes) { return Buffer::Own(std::vector(bytes.begin(), bytes.end())); }

std::string FileContent(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  Require(file.is_open(), Cat(path, " can be read from the working directory"));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::vector<std::string> TextSeeds(std::string_view name) {
  return absl::StrSplit(FileContent(Cat("tests/fuzz/seeds/", name, ".txt")), "\n====\n");
}

const Schema& Zoo() {
  static const Schema schema = Required(Schema::FromFile("tests/schemas/zoo.fbs"));
  return schema;
}

const std::vector<Record>& Animals() {
  static const std::vector<Record> animals = RecordsOf(Zoo(), "animals");
  return animals;
}

void Exercise(const Record& record) {
  int budget = 200;
  Visit(record.root(), budget);

  const SchemaModel& model = ModelOf(record.schema());
  Builder builder;
  const Ref root = Copier(builder).Table(model, model.root_table(), Follow(record.bytes().data()));
  const Bytes copy = Required(builder.Finish(root, model.file_identifier));
  RequireSame(record.ToJson(), Required(Record::Copy(record.schema(), copy)).ToJson(),
              "a copy holds the same values");

  for (const auto format : {OutputFormat::kJsonLines, OutputFormat::kCsv, OutputFormat::kTable}) {
    const auto writer = RecordWriter::Create(record.schema(), {format, true, /*to_terminal=*/true});
    std::string text;
    writer->Write(record.bytes(), text);
    writer->Finish(text);
    RequirePrintable(text);
  }
}

}  // namespace dquob::fuzz
