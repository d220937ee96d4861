#include "tests/schemas/zoo.h"

#include <cstring>

#include "flatbuffers/idl.h"
#include "schemas/access.h"
#include "schemas/copy.h"
#include "tests/schemas/zoo_bfbs_generated.h"
#include "tests/schemas/zoo_generated.h"
#include "tests/support/status_matchers.h"

namespace dquob {

const Schema& ZooSchema() {
  static const Schema kSchema = Must(Schema::FromFile("tests/schemas/zoo.fbs"));
  return kSchema;
}

Bytes ZooBinaryFromFlatc() {
  return {zoo::AnimalBinarySchema::data(), zoo::AnimalBinarySchema::size()};
}

const std::string& FullAnimalJson() {
  static const std::string kJson = R"({
    id: 7, tame: false, i8: -128, u16: 65535, u64: 18446744073709551615, speed: 1.5, age: 0,
    born: 1357034400250000000, name: "Zoë", diet: "Grass", habits: "Swims Flies",
    wide: {tag: 1, weight: 2.5},
    track: {diet: "Unknown", points: [{x: 1, y: 2}, {x: 3, y: 4}], counts: [5, 6, 7]},
    meals: [0.5, 1e100], checks: [true, false], wides: [{tag: 2, weight: 3}, {tag: 4, weight: 5}],
    words: ["", "ab"], keepers: [{name: "a", badge: 1}, {name: "b"}],
    mother: {id: 6, home_type: "Note", home: "wild"}, young: [{id: 8}, {id: 9, meals: []}],
    home_type: "Cage", home: {keeper: {name: "c"}},
    homes_type: ["Spot", "Note", "Cage"], homes: [{x: 8, y: 9}, "tree", {width: 1}],
    crate: {width: 4}
  })";
  return kJson;
}

Record EncodeWithFlatBuffers(const Schema& schema, const std::string& json) {
  flatbuffers::IDLOptions options;
  options.lang_to_generate = flatbuffers::IDLOptions::kBinary;
  flatbuffers::Parser parser(options);
  const bool parsed = parser.Parse(schema.ToText().c_str()) && parser.Parse(json.c_str());
  const Bytes bytes(parser.builder_.GetCurrentBufferPointer(), parser.builder_.GetSize());
  return Must(parsed ? Record::Copy(schema, bytes) : Invalid(parser.error_));
}

bool GeneratedVerifierAccepts(Bytes animal) {
  flatbuffers::Verifier verifier(animal.data(), animal.size());
  return zoo::VerifyAnimalBuffer(verifier);
}

std::vector<uint8_t> Mutated(Bytes bytes, std::mt19937& random) {
  std::vector<uint8_t> result(bytes.begin(), bytes.end());
  for (size_t changes = 1 + random() % 3; changes > 0 && result.size() >= 4; --changes) {
    const size_t at = random() % result.size();
    uint8_t* word = &result[random() % (result.size() / 4) * 4];
    uint32_t value = 0;
    switch (random() % 16) {
      case 0:
        result = {result.begin(), result.begin() + static_cast<ptrdiff_t>(at)};
        continue;
      case 1:
      case 2:
        value = Load<uint32_t>(word) + 4 * (random() % 17) - 32;
        break;
      case 3:
        value = random() % 2 == 0 ? 0x7FFFFFFF + random() % 3 : 0 - random() % 9;
        break;
      case 4:
      case 5:
      case 6:
        result[at] = static_cast<uint8_t>(random() % 8);
        continue;
      case 7:
      case 8:
      case 9:
        result[at] = static_cast<uint8_t>(random());
        continue;
      default:
        result[at] ^= 1U << random() % 8;
        continue;
    }
    std::memcpy(word, &value, sizeof(value));
  }
  return result;
}

Record DeepCopy(const Record& record) {
  const SchemaModel& model = ModelOf(record.schema());
  Builder builder;
  const Ref root = Copier(builder).Table(model, model.root_table(), Follow(record.bytes().data()));
  return Must(builder.FinishRecord(root, record.schema()));
}

}  // namespace dquob
