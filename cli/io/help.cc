#include "cli/io/help.h"

#include <cstddef>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "cli/io/format.h"
#include "cli/options/command.h"

namespace dquob::cli {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kOptionHelpColumn = 28;

// Continues `line` with `text`, broken at spaces, with every line of it starting at `column`.
std::string Wrapped(std::string line, size_t column, const std::string& text) {
  std::string out;
  const auto end_line = [&] {
    absl::StrAppend(&out, line, "\n");
    line.clear();
  };
  if (!line.empty() && line.size() + 2 > column) end_line();
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() > column && line.size() + 1 + word.size() > kWidth) end_line();
    line.resize(line.size() > column ? line.size() + 1 : column, ' ');
    absl::StrAppend(&line, word);
  }
  end_line();
  return out;
}

}  // namespace

std::string Overview(std::span<const Command> commands) {
  std::string out =
      "dquob: publish/subscribe with SQL in the stream.\n\n"
      "Usage: dquob COMMAND [OPTION...]\n"
      "       dquob COMMAND --help\n"
      "       dquob --version\n\n"
      "Commands:\n";
  for (const Command& command : commands) {
    absl::StrAppendFormat(&out, "  %-12s%s\n", command.name, command.summary);
  }
  return out + R"(
Examples:
  dquob run flights=flights.csv -e 'SELECT * FROM flights WHERE dep_delay > 60'
  dquob pub flights=flights.csv --listen tcp://127.0.0.1:7400 &
  dquob sub --from tcp://127.0.0.1:7400 -e 'SELECT carrier, flight FROM flights'

Exit codes:
  0  Complete
  1  Failed while running: an unreachable or dead peer, or an I/O error
  2  Bad usage, query, schema or input
  3  Reached the end, but lost or late events make the answer incomplete
)";
}

std::string Help(const Command& command) {
  std::string out = absl::StrCat(command.summary, ".\n\n");
  for (const std::string& usage : command.usage) {
    const char* lead = &usage == command.usage.data() ? "Usage:" : "      ";
    absl::StrAppend(&out, lead, " dquob ", command.name, " ", usage, "\n");
  }
  absl::StrAppend(&out, "\n", Wrapped("", 0, command.details));
  for (const OptionGroup& group : command.groups) {
    absl::StrAppend(&out, "\n", group.title, ":\n");
    for (const Option& option : group.options) {
      const std::string term = absl::StrCat("  ", option.name, option.value.empty() ? "" : " ",
                                            option.value, option.repeats ? "..." : "");
      out += Wrapped(term, kOptionHelpColumn, option.help);
    }
  }
  return absl::StrCat(out, "\nExamples:\n", Indented(command.examples, 2));
}

}  // namespace dquob::cli
