#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/io/console.h"
#include "cli/options/command.h"
#include "cli/options/options.h"

namespace dquob::cli {
namespace {

// What may be offered in one place on a command line.
struct Offers {
  std::vector<std::string> words;
  bool files = false;
  bool folders = false;

  // `form` is as help writes it: FILE, NAME=FILE, DIR or one|another.
  void Add(absl::string_view form) {
    files |= absl::StrContains(form, "FILE") || absl::StrContains(form, "PATH");
    folders |= form == "DIR";
    for (const absl::string_view word : absl::StrSplit(form, '|', absl::SkipEmpty())) {
      if (std::ranges::all_of(word, absl::ascii_islower)) words.emplace_back(word);
    }
  }
  std::string Words() const { return absl::StrJoin(words, " "); }
};

std::vector<Option> OptionsOf(const Command& command) {
  std::vector<Option> options = {{"--help", "", "Show the options and examples"}};
  for (const OptionGroup& group : command.groups) {
    options.insert(options.end(), group.options.begin(), group.options.end());
  }
  return options;
}

Offers OffersFor(const Option& option) {
  Offers offers;
  offers.Add(option.value);
  return offers;
}

// For the words that belong to no option.
Offers OffersFor(const Command& command) {
  const std::vector<Option> options = OptionsOf(command);
  Offers offers;
  for (const std::string& usage : command.usage) {
    bool is_value = false;
    for (const absl::string_view form :
         absl::StrSplit(usage, absl::ByAnyChar(" []()"), absl::SkipEmpty())) {
      if (!is_value) offers.Add(form);
      is_value = std::ranges::any_of(options, [&](const Option& option) {
        return option.name == form && !option.value.empty();
      });
    }
  }
  return offers;
}

std::string BashOffers(const Offers& offers) {
  return absl::StrCat("offers='", offers.Words(), "'", offers.files ? " paths=default" : "",
                      offers.folders ? " paths=dirnames" : "");
}

std::string BashScript(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    absl::StrAppend(&names, command.name, " ");
    std::string options;
    for (const Option& option : OptionsOf(command)) {
      absl::StrAppend(&options, options.empty() ? "" : " ", option.name);
      if (option.value.empty()) continue;
      absl::StrAppend(&cases, "    '", command.name, " ", option.name, " '*) ",
                      BashOffers(OffersFor(option)), " ;;\n");
    }
    absl::StrAppend(&cases, "    '", command.name, " '*' -') offers='", options, "' ;;\n");
    absl::StrAppend(&cases, "    '", command.name, " '*) ", BashOffers(OffersFor(command)),
                    " ;;\n");
  }
  return absl::StrCat(R"(_dquob() {
  # COMP_WORDS is also split at the = of NAME=FILE and the : of an endpoint.
  local words offers= paths=
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}x"
  local word=${words[-1]%x} before=${words[-2]} command=${words[1]}
  ((${#words[@]} > 2)) || command=help
  if [[ $word == --*=* ]]; then before=${word%%=*} word=${word#*=}; fi
  case "$command $before ${word:0:1}" in
    'help '*) offers=')",
                      names, "--help --version' ;;\n", cases, R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
  [[ -z $paths ]] || compopt -o "$paths"
}
complete -F _dquob dquob
)");
}

std::string ZshQuoted(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

// For a part of a specification of _arguments.
std::string ZshEscaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string ZshAction(const Offers& offers) {
  if (offers.files) return "_dquob_files";
  if (offers.folders) return "_files -/";
  return offers.words.empty() ? " " : absl::StrCat("(", offers.Words(), ")");
}

std::string ZshScript(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    absl::StrAppend(&names, "    ", ZshQuoted(command.name + ":" + command.summary), "\n");
    absl::StrAppend(&cases, "    ", command.name, ") _arguments");
    for (const Option& option : OptionsOf(command)) {
      const bool has_value = !option.value.empty();
      std::string form = absl::StrCat(option.repeats ? "*" : "", option.name,
                                      has_value && option.name.starts_with("--") ? "=" : "", "[",
                                      ZshEscaped(option.help), "]");
      if (has_value) {
        absl::StrAppend(&form, ":", ZshEscaped(option.value), ":", ZshAction(OffersFor(option)));
      }
      absl::StrAppend(&cases, " \\\n      ", ZshQuoted(form));
    }
    if (command.takes_words) {
      absl::StrAppend(&cases, " \\\n      '*:argument:", ZshAction(OffersFor(command)), "'");
    }
    cases += " ;;\n";
  }
  return absl::StrCat(R"(#compdef dquob

_dquob_files() {
  compset -P 1 '*='
  _files
}

_dquob() {
  local -a known=(
)",
                      names, R"(  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command known
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)",
                      cases, R"(  esac
}

# It is either loaded from $fpath at the first Tab, or sourced.
if [[ $funcstack[1] == _dquob ]]; then _dquob "$@"; else compdef _dquob dquob; fi
)");
}

std::string FishQuoted(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
}

std::string FishOffers(const Offers& offers) {
  if (offers.files) return " -F";
  if (offers.folders) return " -f -a '(__fish_complete_directories)'";
  return offers.words.empty() ? " -f" : absl::StrCat(" -f -a '", offers.Words(), "'");
}

std::string FishScript(const std::vector<Command>& commands) {
  std::string out = R"(function __dquob_command_is
    set -l words (commandline -opc) help
    test $words[2] = $argv[1]
end

complete -c dquob -f
)";
  for (const Command& command : commands) {
    absl::StrAppend(&out, "complete -c dquob -n '__dquob_command_is help' -a ", command.name,
                    " -d ", FishQuoted(command.summary), "\n");
    const std::string lead = "complete -c dquob -n '__dquob_command_is " + command.name + "'";
    absl::StrAppend(&out, lead, FishOffers(OffersFor(command)), "\n");
    for (const Option& option : OptionsOf(command)) {
      const bool is_long = option.name.starts_with("--");
      absl::StrAppend(&out, lead, is_long ? " -l " : " -s ", option.name.substr(is_long ? 2 : 1),
                      option.value.empty() ? "" : " -r" + FishOffers(OffersFor(option)), " -d ",
                      FishQuoted(option.help), "\n");
    }
  }
  return out;
}

absl::StatusOr<ExitCode> PrintCompletion(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  const std::string shell = arguments.words.empty() ? "" : arguments.words[0];
  if (shell == "bash") return PrintResult(BashScript(AllCommands()));
  if (shell == "zsh") return PrintResult(ZshScript(AllCommands()));
  if (shell == "fish") return PrintResult(FishScript(AllCommands()));
  return Invalid("name a shell: bash, zsh or fish");
}

}  // namespace

Command CompletionCommand() {
  return {
      .name = "completion",
      .summary = "Print a shell's script for completing commands and options",
      .usage = {"bash|zsh|fish"},
      .details =
          "'meson install' puts these scripts where the shells look for them. After any other way "
          "of installing, load one from the shell's start-up file.",
      .examples = R"(source <(dquob completion bash)
dquob completion fish | source)",
      .takes_words = true,
      .run = PrintCompletion,
  };
}

}  // namespace dquob::cli
