// What a subcommand declares about itself, and what it is handed.
#ifndef DQUOB_CLI_OPTIONS_COMMAND_H_
#define DQUOB_CLI_OPTIONS_COMMAND_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace dquob::cli {

enum class ExitCode {
  kComplete = 0,
  kFailed = 1,
  kBadRequest = 2,
  kIncomplete = 3,
};

struct Option {
  std::string name;   // With its dashes.
  std::string value;  // What help calls its value; empty for a flag.
  std::string help;
  bool repeats = false;
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

// A command line that has been split up, but whose values are still text.
struct Arguments {
  std::vector<std::string> words;  // Those that belong to no option.
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  bool Has(std::string_view option) const { return options.contains(option); }

  std::vector<std::string> All(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>() : found->second;
  }

  std::optional<std::string> One(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::nullopt : std::optional(found->second.back());
  }
};

struct Command {
  std::string name;
  std::string summary;             // One line.
  std::vector<std::string> usage;  // What may follow the name.
  std::string details;
  std::string examples;
  bool takes_words = false;
  std::vector<OptionGroup> groups;
  // An error is reported by the caller, and its code decides the exit code.
  absl::StatusOr<ExitCode> (*run)(const Arguments& arguments) = nullptr;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_COMMAND_H_
