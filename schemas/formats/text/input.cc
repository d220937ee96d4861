#include "schemas/formats/text/input.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/utf8.h"
#include "schemas/formats/text/encoding.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/gzip.h"

namespace dquob::reading {
namespace {

// Positions within a record are held in 32 bits.
constexpr uint64_t kLargestRecord = (uint64_t{1} << 31) - (uint64_t{1} << 20);

struct ForeignFormat {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::string_view kNetcdfAdvice =
    "a NetCDF or HDF5 file, which cannot be read from a pipe, gzipped or as text; unpack it, and "
    "give its path";

constexpr std::array<ForeignFormat, 11> kForeignFormats = {{
    {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"PAR1\x15", "a Parquet file; convert it to CSV or JSON Lines"},
    {"\x89HDF", kNetcdfAdvice},
    {"CDF\x01", kNetcdfAdvice},
    {"CDF\x02", kNetcdfAdvice},
    {"CDF\x05", kNetcdfAdvice},
    {"\x89MCAP", "an MCAP recording; unzip it, or on a pipe give --input-format NAME=mcap"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it through zstdcat"},
    {"\xFD\x37zXZ", "compressed with xz; pipe it through xzcat"},
    {"BZh91AY", "compressed with bzip2; pipe it through bzcat"},
}};

// Enough to tell formats apart, yet never more than the shortest record.
absl::Status AwaitSignature(InputBuffer& buffer) {
  DQUOB_RETURN_IF_ERROR(buffer.FillTo(3));
  return buffer.data().ends_with('\n') ? absl::OkStatus() : buffer.FillTo(4);
}

// A FlatBuffer starts with a size or an offset, and one of its first two words is small.
bool LooksBinary(std::string_view start) {
  return start.substr(0, 8).find('\0') != std::string_view::npos;
}

// Decided by the first thing that is not blank. Nothing if `text` is too short to tell.
std::optional<InputFormat> FormatOfText(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n\x1e";
  const size_t start = text.starts_with(kCodeFence) ? text.find_first_of("\r\n") : 0;
  const size_t first = text.find_first_not_of(kBlank, start);
  if (first == std::string_view::npos) return std::nullopt;
  if (text[first] == '{') return InputFormat::kJson;
  if (text[first] != '[' && text[first] != '/') return InputFormat::kCsv;
  // A header may begin with a bracket too, as in "[ms],[V]".
  const size_t second = text.find_first_not_of(kBlank, first + 1);
  if (second == std::string_view::npos) return std::nullopt;
  const std::string_view followers = text[first] == '[' ? "{[]/\"-0123456789" : "/*";
  return followers.find(text[second]) != std::string_view::npos ? InputFormat::kJson
                                                                : InputFormat::kCsv;
}

absl::StatusOr<InputFormat> DetectTextFormat(InputBuffer& text, const InputContext& context) {
  std::optional<InputFormat> format;
  while (!(format = FormatOfText(text.data()))) {
    if (text.ended()) return InputFormat::kJson;
    DQUOB_RETURN_IF_ERROR(FillText(text, context, 1));
  }
  const std::string extension = context.Extension();
  if (extension.ends_with("json") || extension == "jsonl") return InputFormat::kJson;
  if ((extension == "csv" || extension == "tsv") && text.data().starts_with('/')) {
    return InputFormat::kCsv;
  }
  return *format;
}

absl::StatusOr<InputBuffer> Unpack(const InputFile& file, const ReadOptions& options,
                                   uint64_t limit) {
  InputBuffer bytes(file.Read(options.on_read), limit);
  DQUOB_RETURN_IF_ERROR(AwaitSignature(bytes));
  if (bytes.data().starts_with(kGzipMagic)) {
    bytes = InputBuffer(Gunzip(std::move(bytes)), limit);
    DQUOB_RETURN_IF_ERROR(AwaitSignature(bytes));
  }
  for (const ForeignFormat& foreign : kForeignFormats) {
    if (bytes.data().starts_with(foreign.magic)) return Invalid("this is ", foreign.advice);
  }
  return bytes;
}

}  // namespace

std::string InputContext::Extension() const {
  std::string lower = absl::AsciiStrToLower(name);
  if (lower.ends_with(".gz")) lower.resize(lower.size() - 3);
  const size_t dot = lower.find_last_of("./");
  return dot != std::string::npos && lower[dot] == '.' ? lower.substr(dot + 1) : "";
}

std::string InputContext::Place(uint64_t line) const { return Cat(name, ":", line); }

void InputContext::Warn(const std::string& message) const {
  if (options.on_warning) options.on_warning(message);
}

absl::StatusOr<Input> OpenInput(const InputFile& file, const InputContext& context) {
  const ReadOptions& options = context.options;
  const uint64_t limit = std::min(options.max_record_bytes, kLargestRecord);
  absl::StatusOr<InputBuffer> bytes = Unpack(file, options, limit);
  if (!bytes.ok()) return Prefixed(context.name, bytes.status());

  const std::string_view encoding =
      options.encoding.empty() ? EvidentEncoding(bytes->data()) : options.encoding;
  InputFormat format = options.format;
  if (format == InputFormat::kBinary ||
      (format == InputFormat::kDetect && encoding.empty() && LooksBinary(bytes->data()))) {
    return Input{InputFormat::kBinary, *std::move(bytes)};
  }

  InputBuffer text(DecodeText(*std::move(bytes), encoding), limit);
  DQUOB_RETURN_IF_ERROR(FillText(text, context, 1));
  while (text.data().starts_with(kByteOrderMark)) text.Consume(kByteOrderMark.size());
  if (format == InputFormat::kDetect) {
    DQUOB_ASSIGN_OR_RETURN(format, DetectTextFormat(text, context));
  }
  return Input{format, std::move(text)};
}

uint64_t CountLineEnds(std::string_view text) {
  uint64_t count = 0;
  char previous = 0;
  for (const char c : text) {
    count += static_cast<uint64_t>(c == '\r' || (c == '\n' && previous != '\r'));
    previous = c;
  }
  return count;
}

absl::Status FillText(InputBuffer& buffer, const InputContext& context, uint64_t line) {
  const absl::Status status = buffer.Fill();
  if (status.ok()) return absl::OkStatus();
  // A fault in the bytes lies just after those that were delivered.
  if (absl::IsInvalidArgument(status)) line += CountLineEnds(buffer.data());
  return Prefixed(context.Place(line), status);
}

std::string Shown(std::string_view text) {
  constexpr size_t kLongest = 60;
  const size_t length = FirstCharacters(text, kLongest).size();
  return Cat("'", Printable(text.substr(0, length)), length < text.size() ? "...'" : "'");
}

}  // namespace dquob::reading
