#include <string>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/io/console.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "dquob/security.h"

namespace dquob::cli {
namespace {

absl::StatusOr<ExitCode> Keygen(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  const std::string path = arguments.words.empty() ? "" : arguments.words[0];
  if (path.empty() || path.ends_with('/')) {
    return Invalid("a path is needed, to which .key and .pub are added, such as keys/hub");
  }
  DQUOB_ASSIGN_OR_RETURN(const KeyPair pair, KeyPair::Generate());
  DQUOB_RETURN_IF_ERROR(pair.Save(path));
  Inform(Cat("wrote ", path, ".key, to keep secret, and ", path, ".pub, to hand out"));
  return ExitCode::kComplete;
}

}  // namespace

Command KeygenCommand() {
  return {
      .name = "keygen",
      .summary = "Make a pair of keys",
      .usage = {"PATH"},
      .details =
          "It writes the secret key to PATH.key, which only its owner can read, and the public key "
          "to PATH.pub. It never overwrites a file. Each side of a connection needs its own secret "
          "key, and the other's public key.",
      .examples = R"(dquob keygen hub
dquob keygen alice
dquob serve --listen tcp://127.0.0.1:7400 --key hub.key --allow admin=alice.pub
dquob ls tcp://127.0.0.1:7400 --key alice.key --server-key hub.pub)",
      .takes_words = true,
      .run = Keygen,
  };
}

}  // namespace dquob::cli
