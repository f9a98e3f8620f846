// MegEngine Lite's three ciphers. Their default keys are public, so those protect nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// Each function is a lite::DecryptionFunc.
namespace wrenlite::ciphers {

using Key = std::vector<uint8_t>;

Key default_aes_key();
std::vector<uint8_t> decrypt_aes(const void* data, size_t size, const Key& key);

Key default_rc4_key();
/// The result keeps the zeros that padded it to a multiple of 8 bytes.
std::vector<uint8_t> decrypt_rc4(const void* data, size_t size, const Key& key);
std::vector<uint8_t> decrypt_simple_fast_rc4(const void* data, size_t size, const Key& key);

}  // namespace wrenlite::ciphers
