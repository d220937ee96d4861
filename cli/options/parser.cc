// The only file that includes CLI11, which is slow to compile.
#include "cli/options/parser.h"

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/options/command.h"

namespace dquob::cli {
namespace {

std::vector<Option> OptionsOf(const Command& command) {
  std::vector<Option> options;
  for (const OptionGroup& group : command.groups) {
    options.insert(options.end(), group.options.begin(), group.options.end());
  }
  return options;
}

absl::Status Unexpected(const std::string& word, const std::vector<Option>& options) {
  if (!word.starts_with('-')) {
    return Invalid("unexpected argument '", word, "'");
  }
  std::vector<std::string> names;
  for (const Option& option : options) names.push_back(option.name);
  const std::string name = word.substr(0, word.find('='));
  return Invalid("there is no option ", name, Suggestion(name, names));
}

absl::StatusOr<Arguments> ParseOrThrow(const Command& command, std::span<const std::string> words) {
  const std::vector<Option> options = OptionsOf(command);
  CLI::App app;
  app.allow_extras();
  app.set_help_flag();
  app.add_flag("-h,--help");
  for (const Option& option : options) {
    if (option.value.empty()) {
      app.add_flag(option.name)->disable_flag_override();
    } else {
      app.add_option(option.name)->type_name(option.value)->take_all();
    }
  }
  app.parse(std::vector<std::string>(words.rbegin(), words.rend()));

  Arguments arguments;
  if (app.count("--help") > 0) {
    arguments.options["--help"] = {""};
    return arguments;
  }
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (word == "--" && !options_ended) {
      options_ended = true;
    } else if (command.takes_words && (options_ended || word == "-" || !word.starts_with('-'))) {
      arguments.words.push_back(word);
    } else {
      return Unexpected(word, options);
    }
  }
  for (const Option& option : options) {
    const std::vector<std::string>& values = app.get_option(option.name)->results();
    if (values.size() > 1 && !option.repeats)
      return Invalid(option.name, " may be given only once");
    if (!values.empty()) arguments.options[option.name] = values;
  }
  return arguments;
}

}  // namespace

absl::StatusOr<Arguments> ParseArguments(const Command& command,
                                         std::span<const std::string> words) {
  try {
    return ParseOrThrow(command, words);
  } catch (const CLI::ParseError& error) {
    for (const Option& option : OptionsOf(command)) {
      if (option.value.empty() || option.name != words.back()) continue;
      return Invalid(option.name, " needs a value: ", option.value);
    }
    return Invalid(error.what());
  }
}

}  // namespace dquob::cli
