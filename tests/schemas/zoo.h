// The schema `zoo.fbs`, and records that FlatBuffers' own code makes and checks.
#ifndef DQUOB_TESTS_SCHEMAS_ZOO_H_
#define DQUOB_TESTS_SCHEMAS_ZOO_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob {

const Schema& ZooSchema();

// The `.bfbs` that flatc makes of it.
Bytes ZooBinaryFromFlatc();

// JSON with a value for every field of an animal.
const std::string& FullAnimalJson();

// `json`, encoded by FlatBuffers' parser, which reads the schema from Schema::ToText.
Record EncodeWithFlatBuffers(const Schema& schema, const std::string& json);

bool GeneratedVerifierAccepts(Bytes animal);

// `bytes` with a few changes of the kinds that reach deep into a FlatBuffer.
std::vector<uint8_t> Mutated(Bytes bytes, std::mt19937& random);

// A deep copy of the whole record.
Record DeepCopy(const Record& record);

}  // namespace dquob

#endif  // DQUOB_TESTS_SCHEMAS_ZOO_H_
