// Keys as text and as files.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "dquob/security.h"

namespace dquob {
namespace {

using KeyBytes = std::array<uint8_t, 32>;
constexpr size_t kKeyCharacters = 40;
using KeyCharacters = std::array<char, kKeyCharacters + 1>;

// The labels keep a secret from being handed round as a public key.
constexpr std::string_view kPublicLabel = "dquob-public-key ";
constexpr std::string_view kSecretLabel = "dquob-secret-key ";

KeyCharacters ToZ85(const KeyBytes& bytes) {
  KeyCharacters text{};
  zmq_z85_encode(text.data(), bytes.data(), bytes.size());
  return text;
}

// No error repeats the text, which may be a secret.
absl::StatusOr<KeyBytes> ParseKey(std::string_view text, std::string_view label) {
  text = ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
  if (!text.starts_with(label)) {
    if (text.starts_with(kPublicLabel)) return Invalid("this is a public key; give the .key file");
    if (text.starts_with(kSecretLabel)) return Invalid("this is a secret key; give the .pub file");
    return Invalid("this is not a key; make one with `dquob keygen`");
  }
  const std::string characters(text.substr(label.size()));
  KeyBytes bytes{};
  // The decoder of some versions does not check its input.
  const bool valid = characters.size() == kKeyCharacters &&
                     std::ranges::all_of(characters, absl::ascii_isgraph) &&
                     zmq_z85_decode(bytes.data(), characters.c_str()) != nullptr &&
                     characters == ToZ85(bytes).data();
  if (!valid) return Invalid("the key is damaged: it must be one line, as `dquob keygen` wrote it");
  return bytes;
}

absl::StatusOr<std::string> ReadKeyFile(const std::string& path, struct stat& file) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return Invalid("cannot open the key: ", std::strerror(errno));
  std::array<char, 256> text{};  // Whatever fills this is no key.
  size_t size = 0;
  ssize_t got = fstat(fd, &file) == 0 ? 1 : -1;
  while (size < text.size() && (got > 0 || (got < 0 && errno == EINTR))) {
    got = read(fd, text.data() + size, text.size() - size);
    if (got > 0) size += static_cast<size_t>(got);
  }
  const int error = errno;
  close(fd);
  if (got < 0) return Invalid("cannot read the key: ", std::strerror(error));
  return std::string(text.data(), size);
}

absl::Status WriteNewFile(const std::string& path, const std::string& line, mode_t mode) {
  // O_EXCL follows no symbolic link.
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0 && errno == EEXIST) {
    return absl::AlreadyExistsError(Cat(path, " exists, and a key is never overwritten"));
  }
  if (fd < 0)
    return absl::UnavailableError(Cat("cannot create ", path, ": ", std::strerror(errno)));
  const std::string text = line + "\n";
  errno = ENOSPC;  // What a short write means.
  const bool written =
      write(fd, text.data(), text.size()) == static_cast<ssize_t>(text.size()) && fsync(fd) == 0;
  const int error = errno;
  close(fd);
  if (written) return absl::OkStatus();
  unlink(path.c_str());
  return absl::UnavailableError(Cat("cannot write ", path, ": ", std::strerror(error)));
}

absl::Status NoCurve() { return absl::UnimplementedError("this libzmq was built without CURVE"); }

}  // namespace

absl::StatusOr<PublicKey> PublicKey::FromText(std::string_view text) {
  DQUOB_ASSIGN_OR_RETURN(const KeyBytes bytes, ParseKey(text, kPublicLabel));
  return PublicKey{bytes};
}

absl::StatusOr<PublicKey> PublicKey::FromFile(const std::string& path) {
  struct stat file {};
  const absl::StatusOr<std::string> text = ReadKeyFile(path, file);
  absl::StatusOr<PublicKey> key = text.ok() ? FromText(*text) : text.status();
  if (!key.ok()) return Prefixed(path, key.status());
  if (S_ISREG(file.st_mode) && (file.st_mode & S_IWOTH) != 0) {
    return Invalid(path, ": any user could put another key in this file; run chmod o-w on it");
  }
  return key;
}

std::string PublicKey::ToText() const { return Cat(kPublicLabel, ToZ85(bytes).data()); }

absl::StatusOr<KeyPair> KeyPair::Generate() {
  KeyCharacters known{};
  KeyCharacters secret{};
  if (zmq_curve_keypair(known.data(), secret.data()) != 0) return NoCurve();
  return FromText(Cat(kSecretLabel, secret.data()));
}

absl::StatusOr<KeyPair> KeyPair::FromText(std::string_view text) {
  KeyPair pair;
  DQUOB_ASSIGN_OR_RETURN(pair.secret_, ParseKey(text, kSecretLabel));
  KeyCharacters known{};
  if (zmq_curve_public(known.data(), ToZ85(pair.secret_).data()) != 0) return NoCurve();
  zmq_z85_decode(pair.public_key_.bytes.data(), known.data());
  return pair;
}

absl::StatusOr<KeyPair> KeyPair::FromFile(const std::string& path) {
  struct stat file {};
  const absl::StatusOr<std::string> text = ReadKeyFile(path, file);
  absl::StatusOr<KeyPair> pair = text.ok() ? FromText(*text) : text.status();
  if (!pair.ok()) return Prefixed(path, pair.status());
  if (S_ISREG(file.st_mode) && (file.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return Invalid(path, absl::StrFormat(": its mode is %03o", file.st_mode & 0777),
                   ", which opens the secret key to other users; run chmod 600 on it");
  }
  return pair;
}

absl::Status KeyPair::Save(const std::string& path) const {
  const std::string secret_path = path + ".key";
  DQUOB_RETURN_IF_ERROR(WriteNewFile(secret_path, Cat(kSecretLabel, ToZ85(secret_).data()), 0600));
  absl::Status status = WriteNewFile(path + ".pub", public_key_.ToText(), 0644);
  if (!status.ok()) unlink(secret_path.c_str());
  return status;
}

}  // namespace dquob
