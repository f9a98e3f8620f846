// Both ciphers store a body of whole 8-byte words, and then one more word, the tag.
#include <array>
#include <cstring>
#include <numeric>
#include <span>

#include "dnn/core/error.h"
#include "lite/src/ciphers.h"

namespace wrenlite::ciphers {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

uint64_t word_at(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, kWord);
  return word;
}

/// RC4's key schedule, but with another output function.
class KeyStream {
 public:
  explicit KeyStream(uint64_t key) {
    std::iota(state_.begin(), state_.end(), 0);
    uint8_t j = 0;
    for (size_t i = 0; i < state_.size(); ++i) {
      j += state_[i] + static_cast<uint8_t>(key >> (i % kWord * 8));
      std::swap(state_[i], state_[j]);
    }
    std::array<uint8_t, 768 + 1> dropped{};
    apply(dropped);
    apply(std::span(dropped).first(dropped.back()));
  }

  void apply(std::span<uint8_t> bytes) {
    // Copies, because a store to a byte could otherwise alias them.
    uint8_t i = i_;
    uint8_t j = j_;
    uint8_t* const s = state_.data();
    for (uint8_t& byte : bytes) {
      const uint8_t a = s[++i];
      const uint8_t b = s[j += a];
      s[i] = b;
      s[j] = a;
      const uint8_t c = s[(i << 5 ^ j >> 3) & 0xff] + s[(j << 5 ^ i >> 3) & 0xff];
      byte ^= (s[(a + b) & 0xff] + s[c ^ 0xaa]) ^ s[(j + b) & 0xff];
    }
    i_ = i;
    j_ = j;
  }

  uint64_t next_word() {
    std::array<uint8_t, kWord> bytes{};
    apply(bytes);
    return word_at(bytes.data());
  }

 private:
  std::array<uint8_t, 256> state_{};
  uint8_t i_ = 0;
  uint8_t j_ = 0;
};

struct Message {
  Message(const void* data, size_t size, const Key& key) {
    require(key.size() >= 2 * kWord, "the key has {} bytes, but this cipher needs 16", key.size());
    require(size >= 2 * kWord && size % kWord == 0,
            "{} bytes is not a size that this cipher produces", size);
    const auto* bytes = static_cast<const uint8_t*>(data);
    body.assign(bytes, bytes + size - kWord);
    tag = word_at(bytes + size - kWord);
    hash_key = word_at(key.data());
    stream_key = word_at(key.data() + kWord);
  }

  uint64_t hash_body() const {
    uint64_t hash = hash_key;
    for (size_t i = 0; i < body.size(); i += kWord) {
      uint64_t word = word_at(&body[i]);
      word = (word ^ word >> 23) * 0x2127599bf4325c37;
      hash = (hash ^ word ^ word >> 47) * 0x880355f21e6d1965;
    }
    return hash;
  }

  std::vector<uint8_t> body;
  uint64_t tag;
  uint64_t hash_key;
  uint64_t stream_key;
};

}  // namespace

Key default_rc4_key() {
  constexpr uint64_t kWords[] = {0x686b66676a65696c, 0x7a7b7d78797e7f7c};
  Key key(128);
  std::memcpy(key.data(), kWords, sizeof kWords);
  return key;
}

std::vector<uint8_t> decrypt_rc4(const void* data, size_t size, const Key& key) {
  Message message(data, size, key);
  KeyStream outer(message.stream_key);
  outer.apply(message.body);
  KeyStream(message.tag ^ message.hash_body() ^ outer.next_word()).apply(message.body);
  return std::move(message.body);
}

std::vector<uint8_t> decrypt_simple_fast_rc4(const void* data, size_t size, const Key& key) {
  Message message(data, size, key);
  require(message.hash_body() == message.tag,
          "the checksum does not match: the key is wrong, or the data is damaged");
  KeyStream(message.stream_key).apply(message.body);
  return std::move(message.body);
}

}  // namespace wrenlite::ciphers
