// The ciphers and info parsers that models name: the built-in ones and those that the host adds.
#pragma once

#include <string>
#include <vector>

#include "lite/global.h"
#include "lite/src/files.h"

namespace wrenlite {

bool means_plain(const std::string& cipher);

/// Decrypted bytes. With the cipher "NONE" or "" they are the stored ones, and are not copied.
class Plaintext {
 public:
  Plaintext(Bytes stored, const std::string& cipher);

  bool was_encrypted() const { return was_encrypted_; }
  Bytes bytes() const { return was_encrypted_ ? as_bytes(decrypted_) : stored_; }

 private:
  Bytes stored_;
  bool was_encrypted_;
  std::vector<uint8_t> decrypted_;
};

lite::ParseInfoFunc info_parser(const std::string& name);

}  // namespace wrenlite
