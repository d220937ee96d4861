// The shaped link as a program, steered through its standard input.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "bench/link/shaper.h"

namespace dquob::bench {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: dquob_link tcp://127.0.0.1:PORT [mbit=100] [delay_ms=0] [buffer_bytes=65536] [port=0]

Prints an endpoint that leads to the given one over a slow link, and runs until its input ends.
Each line of input may set mbit and delay_ms anew, and is answered with the bytes carried so far.
The delay is one way. At mbit=0 nothing moves, and mbit=inf sets no limit.

  { sleep 5; echo mbit=2 delay_ms=40; sleep 5; } | dquob_link tcp://127.0.0.1:7000 port=7001
)";

// False if `word` is not a setting that may be made now, with a value that it may have.
bool Apply(const std::string& word, bool running, LinkOptions& options) {
  const size_t equals = word.find('=');
  double value = 0;
  if (equals == std::string::npos || !absl::SimpleAtod(word.substr(equals + 1), &value) ||
      !(value >= 0)) {
    return false;
  }
  const std::string name = word.substr(0, equals);
  if (name == "mbit") {
    options.shape.mbit_per_s = value;
  } else if (name == "delay_ms") {
    options.shape.delay_ms = value;
  } else if (name == "buffer_bytes" && !running && value <= std::numeric_limits<int>::max()) {
    options.buffer_bytes = static_cast<int>(value);
  } else if (name == "port" && !running && value <= std::numeric_limits<uint16_t>::max()) {
    options.port = static_cast<uint16_t>(value);
  } else {
    return false;
  }
  return true;
}

int Refuse(std::string_view word) {
  std::cerr << "dquob_link: cannot set '" << word << "'\n\n" << kUsage;
  return 2;
}

int RunLink(int argc, char** argv) {
  if (argc < 2 || argv[1][0] == '-') {
    std::cerr << kUsage;
    return 2;
  }
  LinkOptions options;
  for (int i = 2; i < argc; ++i) {
    if (!Apply(argv[i], /*running=*/false, options)) return Refuse(argv[i]);
  }
  const auto started = Shaper::Start(argv[1], options);
  if (!started.ok()) {
    std::cerr << "dquob_link: " << started.status().message() << '\n';
    return 1;
  }
  Shaper& link = **started;
  std::cout << link.endpoint() << '\n' << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (!Apply(word, /*running=*/true, options)) return Refuse(word);
    }
    link.Reshape(options.shape);
    const LinkBytes bytes = link.bytes();
    std::cout << R"({"to_target": )" << bytes.to_target << R"(, "from_target": )"
              << bytes.from_target << "}\n"
              << std::flush;
  }
  return 0;
}

}  // namespace
}  // namespace dquob::bench

int main(int argc, char** argv) { return dquob::bench::RunLink(argc, argv); }
