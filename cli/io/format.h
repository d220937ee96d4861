// Text for people, and for the tool's own JSON.
#ifndef DQUOB_CLI_IO_FORMAT_H_
#define DQUOB_CLI_IO_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/formats/text/units.h"

namespace dquob::cli {

// `text` with its control characters escaped, so that a peer or a file cannot drive the terminal.
// Line breaks and tabs stay.
std::string PrintableLines(std::string_view text);

// `text` with every run of white space made one space.
std::string OneLine(std::string_view text);

// The lines of `text`, each moved right and ended.
std::string Indented(std::string_view text, size_t spaces);

std::string FormatCount(uint64_t count);                     // 336,776
std::string Counted(uint64_t count, std::string_view noun);  // 1 event, 2 events

// Lines up `rows`, of which the first is the header. `alignment` has '<' or '>' for each column.
std::string FormatTable(std::string_view alignment, std::vector<std::vector<std::string>> rows);

// Builds one JSON object, on one line.
class JsonObject {
 public:
  JsonObject& Text(std::string_view key, std::string_view value);
  JsonObject& Count(std::string_view key, uint64_t value);
  JsonObject& Number(std::string_view key, double value);
  JsonObject& Flag(std::string_view key, bool value);
  JsonObject& Null(std::string_view key);
  JsonObject& List(std::string_view key, const std::vector<JsonObject>& values);

  std::string ToString() const;

 private:
  JsonObject& Add(std::string_view key, std::string_view json);

  std::string members_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_FORMAT_H_
