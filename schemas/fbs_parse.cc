#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "flatbuffers/idl.h"
#include "flatbuffers/util.h"
#include "schemas/bfbs.h"
#include "schemas/fbs.h"

namespace dquob {
namespace {

// The parser's binary schema loses a ulong default of 2^63 or more, and the sign of -0.0.
void RestoreDefault(const std::string& constant, Field& field) {
  uint64_t bits = 0;
  double real = 0;
  if (field.type.base == BaseType::kUint64 &&
      flatbuffers::StringToNumber(constant.c_str(), &bits)) {
    field.default_integer = static_cast<int64_t>(bits);
  } else if (IsReal(field.type.base) && flatbuffers::StringToNumber(constant.c_str(), &real)) {
    field.default_real = real;
  }
}

absl::StatusOr<SchemaModel> ModelFrom(flatbuffers::Parser& parser) {
  parser.Serialize();
  DQUOB_ASSIGN_OR_RETURN(SchemaModel model,
                         ReadBfbs({parser.builder_.GetBufferPointer(), parser.builder_.GetSize()}));
  for (Object& object : model.objects) {
    const flatbuffers::StructDef* parsed = parser.structs_.Lookup(object.name);
    if (parsed == nullptr) continue;
    for (Field& field : object.fields) {
      const flatbuffers::FieldDef* definition = parsed->fields.Lookup(field.name);
      if (definition != nullptr) RestoreDefault(definition->value.constant, field);
    }
  }
  return model;
}

// The parser cannot tell a mistake from what a later version of FlatBuffers allows.
std::string RemedyFor(const std::string& error) {
  if (absl::StrContains(error, "include file")) return "; add its folder to the include path";
  if (absl::StrContains(error, "not defined") || absl::StrContains(error, "already exists"))
    return "";
  return Cat("; if a flatc newer than ", FLATBUFFERS_VERSION_MAJOR, ".", FLATBUFFERS_VERSION_MINOR,
             ".", FLATBUFFERS_VERSION_REVISION,
             " accepts the schema, give the .bfbs that `flatc --binary --schema --bfbs-builtins` "
             "makes of it");
}

}  // namespace

absl::StatusOr<SchemaModel> ParseFbs(const std::string& text, const std::string& path,
                                     const std::vector<std::string>& include_dirs) {
  if (text.find('\0') != std::string::npos) {
    return Prefixed(path.empty() ? "the schema" : path,
                    Invalid("neither UTF-8 .fbs text nor a binary schema"));
  }
  const std::string own_dir = flatbuffers::StripFileName(path);
  std::vector<const char*> dirs = {own_dir.c_str()};
  for (const std::string& dir : include_dirs) dirs.push_back(dir.c_str());
  dirs.push_back(nullptr);

  // The parser refuses whatever its target language lacks, and in older versions no one target has
  // vectors of unions, fixed arrays and defaults for strings all together.
  using flatbuffers::IDLOptions;
  constexpr std::array<unsigned, 3> kTargets = {IDLOptions::kBinary, IDLOptions::kSwift, 0};
  std::string error;
  for (const unsigned target : kTargets) {
    IDLOptions options;
    options.lang_to_generate = target;
    options.binary_schema_builtins = true;
    options.no_warnings = true;
    flatbuffers::Parser parser(options);
    parser.known_attributes_["timestamp"] = false;
    parser.known_attributes_["date"] = false;
    if (parser.Parse(text.c_str(), dirs.data(), path.empty() ? nullptr : path.c_str())) {
      return ModelFrom(parser);
    }
    if (error.empty()) error = parser.error_;
  }
  return Invalid(absl::StripAsciiWhitespace(error), RemedyFor(error));
}

}  // namespace dquob
