// Runs one side once, and prints its figures as a line of JSON.
#include <sys/resource.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "bench/harness/side.h"

namespace dquob::bench {
namespace {

std::map<std::string, Side>& Sides() {
  static std::map<std::string, Side> sides;
  return sides;
}

std::string Spell(const Numbers& numbers) {
  return absl::StrJoin(numbers, " ", [](std::string* out, const auto& entry) {
    absl::StrAppendFormat(out, "%s=%.10g", entry.first, entry.second);
  });
}

std::string ToJson(const Numbers& numbers) {
  const auto member = [](std::string* out, const auto& entry) {
    absl::StrAppendFormat(out, "\"%s\": %.10g", entry.first, entry.second);
  };
  return Cat("{", absl::StrJoin(numbers, ", ", member), "}");
}

void PrintUsage() {
  std::cerr << "Usage: " << program_invocation_short_name << " SIDE [SETTING=NUMBER...]\n";
  for (const auto& [name, side] : Sides()) {
    std::cerr << "\n  " << name << ' ' << Spell(side.defaults) << "\n    " << side.summary << '\n';
  }
}

Settings ParseSettings(const Side& side, std::span<char*> words) {
  Numbers numbers = side.defaults;
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    const auto setting = numbers.find(word.substr(0, equals));
    if (equals == std::string_view::npos || setting == numbers.end()) {
      Fail(Cat("'", word, "' is not a setting of ", side.name, ", which has ",
               Spell(side.defaults)));
    }
    double& value = setting->second;
    if (!absl::SimpleAtod(ToAbsl(word.substr(equals + 1)), &value) || !std::isfinite(value) ||
        value < 0) {
      Fail(Cat("'", word, "' needs a number that is not negative"));
    }
  }
  return Settings(std::move(numbers));
}

int Main(std::span<char*> words) {
  const auto found = words.empty() ? Sides().end() : Sides().find(words[0]);
  if (found == Sides().end()) {
    PrintUsage();
    return 2;
  }
  const Side& side = found->second;
  std::cout << ToJson(side.run(ParseSettings(side, words.subspan(1)))) << '\n';
  return 0;
}

}  // namespace

Registration::Registration(Side side) {
  side.defaults.emplace("seconds", 1);
  const std::string name = side.name;
  if (!Sides().emplace(name, std::move(side)).second) Fail(Cat("two sides are named ", name));
}

Numbers Rates(uint64_t events, size_t bytes_each, double seconds) {
  const auto count = static_cast<double>(events);
  return {{"events", count},
          {"seconds", seconds},
          {"events_per_s", count / seconds},
          {"bytes_per_s", count * bytes_each / seconds},
          {"ns_per_event", seconds * 1e9 / count}};
}

void Finish(const Numbers& figures) {
  std::cout << ToJson(figures) << '\n' << std::flush;
  std::_Exit(0);
}

void RaiseDescriptorLimit() {
  rlimit files{};
  MustCall(getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = files.rlim_max;
  MustCall(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
}

void Fail(std::string_view problem) {
  std::cerr << Cat(program_invocation_short_name, ": ", problem, "\n");
  std::_Exit(1);
}

int64_t MustCall(int64_t result, std::string_view call) {
  if (result < 0) Fail(Cat(call, ": ", std::strerror(errno)));
  return result;
}

}  // namespace dquob::bench

int main(int argc, char** argv) {
  try {
    return dquob::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    dquob::bench::Fail(error.what());
  }
}
