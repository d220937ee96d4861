#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "schemas/bfbs_layout.h"
#include "schemas/fbs.h"
#include "schemas/number_text.h"

namespace dquob {
namespace {

// A stranger's schema can name one long type from a great many fields.
constexpr size_t kMaxNameBytes = 1024;

std::string Identifier(std::string_view name) {
  std::string text(name.substr(0, kMaxNameBytes));
  for (char& c : text) {
    if (!absl::ascii_isalnum(c)) c = '_';
  }
  return text.empty() || absl::ascii_isdigit(text[0]) ? "_" + text : text;
}

std::string Quoted(const std::string& text) { return Cat("\"", absl::CHexEscape(text), "\""); }

struct QualifiedName {
  std::string space;
  std::string name;
};

QualifiedName Split(std::string_view name) {
  QualifiedName result;
  name = name.substr(0, kMaxNameBytes);
  for (size_t dot = 0; (dot = name.find('.')) != std::string_view::npos;) {
    result.space += Cat(result.space.empty() ? "" : ".", Identifier(name.substr(0, dot)));
    name.remove_prefix(dot + 1);
  }
  result.name = Identifier(name);
  return result;
}

std::string IntegerText(BaseType type, int64_t value) {
  return type == BaseType::kUint64 ? Cat(static_cast<uint64_t>(value)) : Cat(value);
}

bool IsUnion(const Type& type) {
  return type.base == BaseType::kUnion || type.element == BaseType::kUnion;
}

class Printer {
 public:
  explicit Printer(const SchemaModel& model) : model_(model), printed_(model.objects.size()) {
    for (const Object& object : model.objects) ++uses_of_name_[Split(object.name).name];
  }

  // Only tables may be used before they are declared.
  std::string Print() {
    for (const Enum& type : model_.enums) {
      if (!type.is_union) PrintEnum(type);
    }
    for (size_t i = 0; i < model_.objects.size(); ++i) {
      if (model_.objects[i].is_struct) PrintStruct(i);
    }
    for (const Enum& type : model_.enums) {
      if (type.is_union) PrintEnum(type);
    }
    for (size_t i = model_.objects.size(); i-- > 0;) {
      if (!model_.objects[i].is_struct) PrintObject(model_.objects[i]);
    }
    out_ += Cat("root_type ", Reference(model_.root_table().name), ";\n");
    if (!model_.file_identifier.empty()) {
      out_ += Cat("file_identifier ", Quoted(model_.file_identifier), ";\n");
    }
    std::string declarations;
    if (has_timestamps_) declarations += "attribute \"timestamp\";\n";
    for (const std::string_view mark : marks_) declarations += Cat("attribute \"", mark, "\";\n");
    return declarations.empty() ? out_ : Cat(declarations, "\n", out_);
  }

 private:
  // Enters the type's namespace, and gives its name there.
  std::string Declare(const std::string& qualified) {
    QualifiedName split = Split(qualified);
    if (split.space != space_) out_ += Cat("namespace ", split.space, ";\n\n");
    space_ = split.space;
    return split.name;
  }

  std::string Reference(const std::string& qualified) const {
    const QualifiedName split = Split(qualified);
    // The parser binds a short name that is not yet declared to the next table so called, in
    // whichever namespace.
    const auto uses = uses_of_name_.find(split.name);
    const bool is_shared = uses != uses_of_name_.end() && uses->second > 1;
    if (split.space.empty() || (split.space == space_ && !is_shared)) return split.name;
    return Cat(split.space, ".", split.name);
  }

  std::string TypeText(const Type& type) const {
    if (type.base == BaseType::kVector) return Cat("[", TypeText(type.ElementType()), "]");
    if (type.base == BaseType::kArray) {
      return Cat("[", TypeText(type.ElementType()), ":", type.fixed_length, "]");
    }
    if (type.base == BaseType::kObject) return Reference(model_.objects[type.index].name);
    if (type.index < 0) return TypeName(model_, type);
    // The language has no name for a union's tag on its own.
    const Enum& named = model_.enums[type.index];
    return named.is_union && type.base != BaseType::kUnion ? "ubyte" : Reference(named.name);
  }

  void PrintEnum(const Enum& type) {
    const std::string name = Declare(type.name);
    out_ += type.is_union ? Cat("union ", name)
                          : Cat("enum ", name, " : ", TypeName(model_, {.base = type.underlying}));
    out_ += type.bit_flags ? " (bit_flags) {\n" : " {\n";
    for (const EnumValue& value : type.values) {
      if (type.is_union && value.value == 0) continue;
      const std::string label = Identifier(value.name);
      out_ += Cat("  ", label);
      if (type.is_union && TypeText(value.member) != label) {
        out_ += Cat(": ", TypeText(value.member));
      }
      const int64_t number =
          type.bit_flags ? std::countr_zero(static_cast<uint64_t>(value.value)) : value.value;
      out_ += Cat(" = ", IntegerText(type.underlying, number), ",\n");
    }
    out_ += "}\n\n";
  }

  void PrintStruct(size_t index) {
    if (printed_[index]) return;
    printed_[index] = true;
    for (const Field& field : model_.objects[index].fields) {
      if (field.type.base == BaseType::kObject || field.type.element == BaseType::kObject) {
        PrintStruct(field.type.index);
      }
    }
    PrintObject(model_.objects[index]);
  }

  void PrintObject(const Object& object) {
    const std::string name = Declare(object.name);
    out_ += Cat(object.is_struct ? "struct " : "table ", name);
    size_t natural = 1;
    for (const Field& field : object.fields) {
      natural = std::max(natural, InlineAlignment(model_, field.type));
    }
    if (object.alignment > natural) out_ += Cat(" (force_align: ", object.alignment, ")");
    out_ += " {\n";
    std::set<std::string> labels;
    for (size_t id = 0; id < object.fields.size(); ++id) {
      if (id + 1 < object.fields.size() && IsUnion(object.fields[id + 1].type)) continue;
      const Field& field = object.fields[id];
      std::string label = Identifier(field.name);
      while (!labels.insert(label).second) label += Cat("_", id);
      out_ += Cat("  ", label, ": ", TypeText(field.type), Default(field), Attributes(field), ";",
                  label == field.name ? "" : "  // " + Quoted(field.name), "\n");
    }
    out_ += "}\n\n";
  }

  std::string Default(const Field& field) const {
    const Type& type = field.type;
    if (field.optional) return " = null";
    if (const double real = field.default_real; std::bit_cast<uint64_t>(real) != 0) {
      if (std::isnan(real)) return " = nan";
      if (std::isinf(real)) return real < 0 ? " = -inf" : " = inf";
      return " = " + (type.base == BaseType::kFloat ? FormatFloat(static_cast<float>(real))
                                                    : FormatDouble(real));
    }
    if (field.default_integer == 0) return "";
    if (type.base == BaseType::kBool) return " = true";
    if (type.index >= 0 && !model_.enums[type.index].is_union) {
      const EnumValue* named = FindEnumValue(model_.enums[type.index], field.default_integer);
      if (named != nullptr) return " = " + Identifier(named->name);
    }
    return " = " + IntegerText(type.base, field.default_integer);
  }

  std::string Attributes(const Field& field) {
    std::vector<std::string> list;
    if (field.deprecated) list.emplace_back("deprecated");
    if (field.required) list.emplace_back("required");
    if (field.key) list.emplace_back("key");
    if (field.type.timestamp) list.emplace_back("timestamp");
    if (field.type.days) {
      list.emplace_back(
          *marks_.insert(field.type.timestamp ? bfbs::kDateAttribute : bfbs::kDaysAttribute).first);
    }
    if (!field.hash.empty()) list.push_back("hash: " + Quoted(field.hash));
    if (field.nested_root >= 0) {
      const std::string root = Reference(model_.objects[field.nested_root].name);
      list.push_back("nested_flatbuffer: " + Quoted(root));
    }
    has_timestamps_ |= field.type.timestamp;
    return list.empty() ? "" : Cat(" (", absl::StrJoin(list, ", "), ")");
  }

  const SchemaModel& model_;
  std::vector<bool> printed_;
  std::map<std::string, int> uses_of_name_;  // Without namespaces.
  std::string space_;
  bool has_timestamps_ = false;
  std::set<std::string_view> marks_;  // The attributes for Type::days that are used.
  std::string out_;
};

}  // namespace

std::string PrintFbs(const SchemaModel& model) { return Printer(model).Print(); }

}  // namespace dquob
