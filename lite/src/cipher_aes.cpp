#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <span>

#include "dnn/core/error.h"
#include "dnn/core/process.h"
#include "lite/src/ciphers.h"

#if WRENLITE_WITH_AES
#include <mbedtls/version.h>
// Version 4 has only the PSA interface. Before it, that would link every cipher.
#if MBEDTLS_VERSION_MAJOR >= 4
#include <psa/crypto.h>
#else
#include <mbedtls/aes.h>
#endif
#endif

namespace wrenlite::ciphers {

Key default_aes_key() {
  Key key(32);
  std::iota(key.begin(), key.end(), 0);
  return key;
}

#if WRENLITE_WITH_AES

namespace {

constexpr size_t kAesBlock = 16;

/// `cipher` is the initial vector, and then as many bytes as `plain` has.
bool decrypt_cbc(const Key& key, const uint8_t* cipher, std::span<uint8_t> plain) {
#if MBEDTLS_VERSION_MAJOR >= 4
  // Its table of keys has no lock in a default build.
  static platform::ProcessMutex mutex;
  const std::lock_guard lock(mutex);
  psa_key_attributes_t attributes = psa_key_attributes_init();
  psa_set_key_type(&attributes, PSA_KEY_TYPE_AES);
  psa_set_key_algorithm(&attributes, PSA_ALG_CBC_NO_PADDING);
  psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DECRYPT);
  psa_key_id_t id = PSA_KEY_ID_NULL;
  size_t written = 0;
  const bool done = psa_crypto_init() == PSA_SUCCESS &&
                    psa_import_key(&attributes, key.data(), key.size(), &id) == PSA_SUCCESS &&
                    psa_cipher_decrypt(id, PSA_ALG_CBC_NO_PADDING, cipher, kAesBlock + plain.size(),
                                       plain.data(), plain.size(), &written) == PSA_SUCCESS;
  psa_destroy_key(id);
#else
  std::array<uint8_t, kAesBlock> initial{};
  std::copy_n(cipher, kAesBlock, initial.begin());
  mbedtls_aes_context aes;
  mbedtls_aes_init(&aes);
  const bool done = mbedtls_aes_setkey_dec(&aes, key.data(), 256) == 0 &&
                    mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_DECRYPT, plain.size(), initial.data(),
                                          cipher + kAesBlock, plain.data()) == 0;
  mbedtls_aes_free(&aes);
#endif
  return done;
}

}  // namespace

/// The file is an initial vector, blocks in CBC mode, and the plain length as a big-endian u64.
std::vector<uint8_t> decrypt_aes(const void* data, size_t size, const Key& key) {
  constexpr size_t kFraming = kAesBlock + sizeof(uint64_t);
  require(key.size() == 32, "the key has {} bytes, but AES-256 needs 32", key.size());
  require(size >= kFraming + kAesBlock && (size - kFraming) % kAesBlock == 0,
          "{} bytes is not a size that this cipher produces", size);
  const auto* bytes = static_cast<const uint8_t*>(data);
  const uint64_t length =
      std::accumulate(bytes + size - sizeof(uint64_t), bytes + size, uint64_t{0},
                      [](uint64_t sum, uint8_t b) { return sum << 8 | b; });
  require(length <= size - kFraming, "the data is cut short, or not in this cipher");

  std::vector<uint8_t> plain(size - kFraming);
  require(decrypt_cbc(key, bytes, plain), "Mbed TLS could not decrypt the data");
  plain.resize(length);
  return plain;
}

#else

std::vector<uint8_t> decrypt_aes(const void*, size_t, const Key&) {
  fail_unsupported("this build leaves out AES (see the CMake option WRENLITE_WITH_AES)");
}

#endif

}  // namespace wrenlite::ciphers
