#include "schemas/formats/json/json_writer.h"

#include <cmath>
#include <limits>

#include "schemas/formats/text/escape.h"
#include "schemas/number_text.h"
#include "schemas/shape_fields.h"
#include "schemas/timestamp.h"

namespace dquob {
namespace {

// Any scalar, but an enum by its number.
void AppendUnnamed(const View& value, std::string& out) {
  switch (value.type.base) {
    case BaseType::kBool:
      out += value.integer() != 0 ? "true" : "false";
      break;
    case BaseType::kFloat:
      AppendFloat(static_cast<float>(value.real()), out);
      break;
    case BaseType::kDouble:
      AppendDouble(value.real(), out);
      break;
    case BaseType::kUint64:
      AppendUnsigned(static_cast<uint64_t>(value.integer()), out);
      break;
    default:
      (value.type.timestamp ? AppendTimestamp : AppendInteger)(value.integer(), out);
  }
}

class JsonPrinter {
 public:
  JsonPrinter(const SchemaModel& model, std::string& out) : model_(model), out_(out) {}

  void Abbreviate(size_t max_bytes) {
    max_elements_ = 4;
    stop_at_ = out_.size() + max_bytes;
  }

  void Print(const View& value) {
    if (value.is_null()) {
      out_ += "null";
    } else if (IsScalar(value.type.base)) {
      PrintScalar(value);
    } else if (value.type.base == BaseType::kString) {
      AppendJsonString(value.string().substr(0, stop_at_), out_);
      if (value.string().size() > stop_at_) out_ += "...";
    } else if (value.is_series()) {
      PrintSeries(value);
    } else {
      PrintObject(value);
    }
  }

 private:
  void PrintScalar(const View& value) {
    const Type& type = value.type;
    if (type.index >= 0) {
      name_.clear();
      if (AppendEnumName(model_.enums[type.index], value.integer(), name_)) {
        AppendJsonString(name_, out_);
        return;
      }
    }
    const bool quoted = type.timestamp || (IsReal(type.base) && !std::isfinite(value.real()));
    if (quoted) out_ += '"';
    AppendUnnamed(value, out_);
    if (quoted) out_ += '"';
  }

  void PrintSeries(const View& series) {
    out_ += '[';
    const size_t size = series.size();
    for (size_t i = 0; i < size; ++i) {
      if (i != 0) out_ += ',';
      if (i != 0 && (out_.size() > stop_at_ || (i >= max_elements_ && size > i + 2))) {
        out_ += "... ";
        AppendUnsigned(size, out_);
        out_ += " in all";
        break;
      }
      const View element = ElementView(model_, series, i);
      if (element.type.timestamp && element.integer() == kNotATime) {
        out_ += "null";
      } else {
        Print(element);
      }
    }
    out_ += ']';
  }

  void PrintObject(const View& object) {
    out_ += '{';
    bool first = true;
    for (const Field& field : model_.objects[object.type.index].fields) {
      if (!IsShown(field)) continue;
      if (!first) out_ += ',';
      first = false;
      if (out_.size() > stop_at_) {
        out_ += "...";
        break;
      }
      AppendJsonString(field.name, out_);
      out_ += ':';
      Print(FieldView(model_, object, field));
    }
    out_ += '}';
  }

  const SchemaModel& model_;
  std::string& out_;
  std::string name_;
  size_t max_elements_ = std::numeric_limits<size_t>::max();
  size_t stop_at_ = std::numeric_limits<size_t>::max();
};

}  // namespace

void AppendJson(const SchemaModel& model, Bytes record, std::string& out) {
  AppendJson(model, RootView(model, record), out);
}

void AppendJson(const SchemaModel& model, const View& value, std::string& out) {
  JsonPrinter(model, out).Print(value);
}

void AppendAbbreviatedJson(const SchemaModel& model, const View& value, size_t max_bytes,
                           std::string& out) {
  JsonPrinter printer(model, out);
  printer.Abbreviate(max_bytes);
  printer.Print(value);
}

bool AppendScalar(const SchemaModel& model, const View& value, std::string& out) {
  const int32_t index = value.type.index;
  if (index >= 0 && AppendEnumName(model.enums[index], value.integer(), out)) return true;
  AppendUnnamed(value, out);
  return false;
}

bool AppendEnumName(const Enum& type, int64_t value, std::string& out) {
  if (const EnumValue* named = FindEnumValue(type, value)) {
    out += named->name;
    return true;
  }
  if (!type.bit_flags || value == 0) return false;
  const size_t start = out.size();
  for (auto rest = static_cast<uint64_t>(value); rest != 0; rest &= rest - 1) {
    const EnumValue* flag = FindEnumValue(type, static_cast<int64_t>(rest & -rest));
    if (flag == nullptr) {
      out.resize(start);
      return false;
    }
    if (out.size() != start) out += ' ';
    out += flag->name;
  }
  return true;
}

}  // namespace dquob
