#include <algorithm>
#include <array>
#include <numeric>

#include "dnn/core/error.h"
#include "lite/src/ciphers.h"

#if WRENLITE_WITH_AES
#include <mbedtls/aes.h>
#endif

namespace wrenlite::ciphers {

Key default_aes_key() {
  Key key(32);
  std::iota(key.begin(), key.end(), 0);
  return key;
}

#if WRENLITE_WITH_AES

/// The file is an initial vector, blocks in CBC mode, and the plain length as a big-endian u64.
std::vector<uint8_t> decrypt_aes(const void* data, size_t size, const Key& key) {
  constexpr size_t kBlock = 16;
  constexpr size_t kFraming = kBlock + sizeof(uint64_t);
  require(key.size() == 32, "the key has {} bytes, but AES-256 needs 32", key.size());
  require(size >= kFraming + kBlock && (size - kFraming) % kBlock == 0,
          "{} bytes is not a size that this cipher produces", size);
  const auto* bytes = static_cast<const uint8_t*>(data);
  const uint64_t length =
      std::accumulate(bytes + size - sizeof(uint64_t), bytes + size, uint64_t{0},
                      [](uint64_t sum, uint8_t b) { return sum << 8 | b; });
  require(length <= size - kFraming, "the data is cut short, or not in this cipher");

  std::array<uint8_t, kBlock> initial{};
  std::copy_n(bytes, kBlock, initial.begin());
  std::vector<uint8_t> plain(size - kFraming);
  mbedtls_aes_context aes;
  mbedtls_aes_init(&aes);
  const bool done = mbedtls_aes_setkey_dec(&aes, key.data(), 256) == 0 &&
                    mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_DECRYPT, plain.size(), initial.data(),
                                          bytes + kBlock, plain.data()) == 0;
  mbedtls_aes_free(&aes);
  require(done, "mbedTLS could not decrypt the data");
  plain.resize(length);
  return plain;
}

#else

std::vector<uint8_t> decrypt_aes(const void*, size_t, const Key&) {
  fail_unsupported("this build leaves out AES (see the CMake option WRENLITE_WITH_AES)");
}

#endif

}  // namespace wrenlite::ciphers
