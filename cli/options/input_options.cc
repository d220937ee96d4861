#include "cli/options/input_options.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/options/command.h"
#include "cli/options/netcdf_options.h"
#include "cli/options/recording_options.h"
#include "cli/options/values.h"
#include "dquob/schema.h"
#include "schemas/formats/text/reader.h"
#include "store/mcap/source.h"

namespace dquob::cli {
namespace {

// The name that a file's own name suggests for its channel.
std::string LikelyName(const std::string& path) {
  const std::string file = std::filesystem::path(path).filename();
  const std::string stem(file.begin(), std::ranges::find_if_not(file, absl::ascii_isalnum));
  return stem.empty() || absl::ascii_isdigit(stem[0]) ? "events" : stem;
}

absl::StatusOr<std::vector<InputOptions>> ReadWords(const Arguments& arguments) {
  std::vector<InputOptions> inputs;
  bool stdin_taken = arguments.One("-f") == "-";
  for (const std::string& word : arguments.words) {
    const auto named = SplitNamed(word);
    if (!named) {
      return Invalid("'", word, "' needs a name for its channel, as in ", LikelyName(word), "=",
                     word);
    }
    const auto& [name, path] = *named;
    if (path.empty()) return Invalid("'", word, "' needs a file, or - for standard input");
    if (std::ranges::find(inputs, name, &InputOptions::name) != inputs.end()) {
      return Invalid("two inputs are named ", name);
    }
    if (path == "-" && std::exchange(stdin_taken, true)) {
      return Invalid("standard input can be read only once");
    }
    inputs.push_back({.name = name, .path = path});
  }
  if (inputs.empty()) return Invalid("an input is needed: give NAME=FILE");
  return inputs;
}

bool RepeatsForOneInput(const Option& option) {
  return std::ranges::any_of(ReadFlags(), [&](const ReadFlag& flag) {
    return flag.repeats && option.name == Cat("--", flag.name);
  });
}

// Deals every `--option NAME=VALUE` out to its input, as `--option VALUE`.
absl::StatusOr<std::vector<Arguments>> SplitByInput(const Arguments& arguments,
                                                    const std::vector<std::string>& names) {
  std::vector<Option> options = InputGroup().options;
  for (Option& option : TextGroup().options) options.push_back(std::move(option));
  options.push_back(RetainOption());

  std::vector<Arguments> split(names.size());
  for (const Option& option : options) {
    if (!option.value.starts_with("NAME")) continue;
    const bool value_is_optional = option.value.ends_with(']');
    for (const std::string& text : arguments.All(option.name)) {
      auto named = SplitNamed(text);
      if (!named && value_is_optional) named.emplace(text, "");
      if (!named && names.size() == 1) named.emplace(names[0], text);
      if (!named || (named->second.empty() && !value_is_optional)) {
        return Invalid(option.name, ": expected ", option.value, ", not '", text, "'");
      }
      const auto input = FindName(named->first, names);
      if (!input) {
        return Invalid(option.name, ": there is no input '", named->first, "' among ",
                       absl::StrJoin(names, ", "), Suggestion(named->first, names));
      }
      if (split[*input].Has(option.name) && !RepeatsForOneInput(option)) {
        return Invalid(option.name, " is given twice for ", names[*input]);
      }
      split[*input].options[option.name].push_back(named->second);
    }
  }
  return split;
}

absl::Status CheckNeeds(const Arguments& own, std::string_view option, std::string_view needed,
                        std::string_view input) {
  if (!own.Has(option) || own.Has(needed)) return absl::OkStatus();
  return Invalid(option, " for ", input, " needs ", needed, " for it too");
}

bool IsRecording(const Arguments& own, const std::string& path) {
  if (const auto format = own.One("--input-format")) {
    return absl::AsciiStrToLower(*format) == "mcap";
  }
  return own.Has("--topic") || path.ends_with(".mcap") || mcap::StartsAsMcap(path);
}

// `kind` is what the input is, such as "a recording".
absl::Status RefuseTextOptions(const Arguments& own, std::string_view input,
                               std::string_view kind) {
  std::vector<std::string> refused = {"--schema"};
  for (const ReadFlag& flag : ReadFlags()) refused.push_back(Cat("--", flag.name));
  for (const std::string& option : refused) {
    if (!own.Has(option) || option == "--input-format") continue;
    return Invalid(option, " is not for ", input, ": ", kind, " holds its own schema");
  }
  return absl::OkStatus();
}

absl::Status ApplyToRecording(const Arguments& own, const Arguments& all, InputOptions& input) {
  DQUOB_RETURN_IF_ERROR(RefuseTextOptions(own, input.name, "a recording"));
  DQUOB_ASSIGN_OR_RETURN(input.recording, ReadRecordingOptions(all));
  input.recording->topics = {own.One("--topic").value_or(input.name)};
  if (input.time.empty()) input.recording->lateness = input.lateness;
  return absl::OkStatus();
}

absl::Status Apply(const Arguments& own, const Arguments& all, InputOptions& input) {
  DQUOB_RETURN_IF_ERROR(CheckNeeds(own, "--root", "--schema", input.name));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(own, "--schema", "--type"));
  const bool is_netcdf = IsNetcdf(own, input.path);
  const bool is_recording = !is_netcdf && IsRecording(own, input.path);
  if (!is_recording && !is_netcdf) {
    DQUOB_RETURN_IF_ERROR(CheckNeeds(own, "--lateness", "--time", input.name));
  }
  for (const Option& flag : NetcdfFlags()) {
    if (!is_netcdf && own.Has(flag.name)) return Invalid(flag.name, " is only for a NetCDF file");
  }
  DQUOB_RETURN_IF_ERROR(CheckNeeds(own, "--step-lateness", "--step", input.name));
  input.time = own.One("--time").value_or("");
  input.step = own.One("--step").value_or("");
  DQUOB_RETURN_IF_ERROR(Read(own, "--lateness", ParseDuration, input.lateness));
  DQUOB_RETURN_IF_ERROR(Read(own, "--step-lateness", ParseCount, input.step_lateness));
  input.retain = own.Has("--retain");
  input.retain_key = own.One("--retain").value_or("");
  if (is_recording) return ApplyToRecording(own, all, input);
  if (own.Has("--topic")) return Invalid("--topic is only for a recording");
  if (is_netcdf) {
    input.netcdf = ReadNetcdfOptions(own);
    return RefuseTextOptions(own, input.name, "a NetCDF file");
  }
  input.read.nulls = all.All("--null");
  for (const ReadFlag& flag : ReadFlags()) {
    for (const std::string& value : own.All(Cat("--", flag.name))) {
      DQUOB_RETURN_IF_ERROR(SetReadOption(flag.name, value, input.read));
    }
  }
  if (const auto path = own.One("--schema")) {
    const SchemaOptions options = {.include_dirs = all.All("-I"),
                                   .root_type = own.One("--root").value_or("")};
    DQUOB_ASSIGN_OR_RETURN(input.read.schema, Schema::FromFile(*path, options));
  }
  return absl::OkStatus();
}

}  // namespace

OptionGroup InputGroup() {
  OptionGroup group = {
      "Inputs (with only one, NAME= may be left out of these)",
      {{"--schema", "NAME=FILE", "A .fbs or .bfbs file; without one the schema is inferred"},
       {"-I", "DIR", "Where schemas' includes are looked for"},
       {"--root", "NAME=TYPE", "The table that events are (default: the schema's root_type)"},
       {"--time", "NAME=EXPR",
        "An event's time: a timestamp, such as to_timestamp(seconds), or integer nanoseconds"},
       {"--step", "NAME=EXPR", "An event's logical step (default: its sequence number)"},
       {"--lateness", "NAME=DURATION",
        "The disorder to allow in --time (default: what a regular file needs, else 0)"},
       {"--step-lateness", "NAME=N", "Likewise for --step"},
       {"--topic", "NAME=TOPIC", "The topic to read from an MCAP recording (default: NAME)"},
       {"--null", "TEXT", "Another spelling of NULL, in every CSV column"}}};
  for (Option& option : NetcdfFlags()) group.options.push_back(std::move(option));
  for (Option& option : group.options) option.repeats = true;
  for (Option& option : TimeRangeOptions()) group.options.push_back(std::move(option));
  return group;
}

OptionGroup TextGroup() {
  OptionGroup group = {"Reading (most of this is otherwise detected)", {}};
  for (const ReadFlag& flag : ReadFlags()) {
    const std::string_view more = flag.name == "input-format" ? "|mcap|netcdf" : "";
    group.options.push_back({Cat("--", flag.name), Cat("NAME=", flag.values, more),
                             std::string(flag.help), /*repeats=*/true});
  }
  return group;
}

Option RetainOption() {
  return {"--retain", "NAME[=KEY]",
          "Keep the latest event, or the latest for each value of the field KEY, for subscribers "
          "that join late",
          /*repeats=*/true};
}

absl::StatusOr<std::vector<InputOptions>> ReadInputOptions(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<InputOptions> inputs, ReadWords(arguments));
  std::vector<std::string> names;
  for (const InputOptions& input : inputs) names.push_back(input.name);
  DQUOB_ASSIGN_OR_RETURN(const std::vector<Arguments> split, SplitByInput(arguments, names));
  for (size_t i = 0; i < inputs.size(); ++i) {
    DQUOB_RETURN_IF_ERROR(Apply(split[i], arguments, inputs[i]));
  }
  const auto is_recording = [](const InputOptions& input) { return input.recording.has_value(); };
  for (const Option& option : TimeRangeOptions()) {
    if (!arguments.Has(option.name) || std::ranges::any_of(inputs, is_recording)) continue;
    return Invalid(option.name, " is only for a recording; for other files, use WHERE");
  }
  return inputs;
}

}  // namespace dquob::cli
