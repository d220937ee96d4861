#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "flatbuffers/flatbuffers.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;

constexpr const char* kPlain = "table T { n: long; s: string; } root_type T;";
constexpr const char* kMarked =
    R"(table T { n: long; s: string; } root_type T; file_identifier "MINE";)";

std::string Built(int64_t n, const std::string& s, bool prefixed,
                  const char* identifier = nullptr) {
  flatbuffers::FlatBufferBuilder builder;
  const auto text = builder.CreateString(s);
  const auto start = builder.StartTable();
  builder.AddElement<int64_t>(4, n, 0);
  builder.AddOffset(6, text);
  const flatbuffers::Offset<void> root(builder.EndTable(start));
  if (prefixed) {
    builder.FinishSizePrefixed(root, identifier);
  } else {
    builder.Finish(root, identifier);
  }
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::string AfterItsSize(const std::string& buffer) {
  const auto size = static_cast<uint32_t>(buffer.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + buffer;
}

std::string Binary(const std::string& content, const char* types) {
  return Read("in.bin", content, WithSchema(types)).text;
}

TEST(BinaryInput, OneBufferOrSeveralWithSizes) {
  for (const auto& [types, mark] :
       {std::pair<const char*, const char*>{kPlain, nullptr}, {kMarked, "MINE"}}) {
    for (size_t length = 0; length < 100; length += 3) {
      const std::string s(length, 'x');
      const std::string first = "{'n':1,'s':'" + s + "'}";
      const std::string both = first + "\n{'n':2,'s':''}";
      EXPECT_EQ(Binary(Built(1, s, false, mark), types), first);
      EXPECT_EQ(Binary(Built(1, s, true, mark) + Built(2, "", true, mark), types), both);
      EXPECT_EQ(
          Binary(Gzip(AfterItsSize(Built(1, s, false, mark)) + Built(2, "", true, mark)), types),
          both);
    }
  }
}

TEST(BinaryInput, AWrongIdentifierIsNamed) {
  for (const bool prefixed : {false, true}) {
    EXPECT_THAT(Binary(Built(1, "", prefixed, "YOUR"), kMarked), HasSubstr("identifier is 'YOUR'"));
  }
}

TEST(BinaryInput, ACutOrDamagedRecordIsAFault) {
  const std::string one = Built(1, "", true);
  for (size_t size = 1; size < one.size(); ++size) {
    EXPECT_THAT(Binary(one + one.substr(0, size), kPlain),
                HasSubstr("in.bin: record 2: it is cut short"));
  }
  EXPECT_THAT(Binary(one + AfterItsSize(std::string(16, '\x7f')), kPlain),
              HasSubstr("fault: in.bin: record 2"));
}

TEST(BinaryInput, NeedsASchema) {
  EXPECT_THAT(Read("in.bin", Built(1, "", false)).text, HasSubstr("give --schema"));
}

TEST(BinaryInput, RecordsOnAPipeAreDeliveredAsTheyArrive) {
  Pipe pipe;
  const auto reader = Must(pipe.Open(WithSchema(kPlain)));
  for (int n = 1; n < 3; ++n) {
    pipe.Write(Built(n, "", true));
    EXPECT_EQ(NextText(*reader), "{'n':" + std::to_string(n) + ",'s':''}");
  }
}

}  // namespace
}  // namespace dquob::text_test
