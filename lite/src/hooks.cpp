#include "lite/src/hooks.h"

#include <map>
#include <mutex>

#include "dnn/core/error.h"
#include "dnn/core/process.h"
#include "dnn/core/selection.h"
#include "lite/src/ciphers.h"
#include "lite/src/default_info.h"

namespace wrenlite {
namespace {

template <class Entry>
class Registry {
 public:
  Registry(const char* kind, std::map<std::string, Entry> built_in)
      : kind_(kind), entries_(std::move(built_in)) {}

  void add(const std::string& name, const Entry& entry) {
    const std::lock_guard lock(mutex_);
    require(entries_.try_emplace(name, entry).second, "the {} '{}' is already registered", kind_,
            name);
  }

  template <class Use>
  auto with_entry(const std::string& name, const Use& use) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    require(found != entries_.end(), "no {} named '{}' is registered", kind_, name);
    return use(found->second);
  }

  /// A copy, so that the host's function runs without the lock.
  Entry find(const std::string& name) {
    return with_entry(name, [](const Entry& entry) { return entry; });
  }

 private:
  const char* kind_;
  platform::ProcessMutex mutex_;
  std::map<std::string, Entry> entries_;
};

struct Cipher {
  lite::DecryptionFunc decrypt;
  ciphers::Key key;
};

// The registries are never destroyed, since they may hold functions of libraries long unloaded.
Registry<Cipher>& known_ciphers() {
  require_selected<"feature", "packed_models">();
  using namespace ciphers;
  static auto* const registry = new Registry<Cipher>(
      "cipher", {{"AES_default", {decrypt_aes, default_aes_key()}},
                 {"RC4_default", {decrypt_rc4, default_rc4_key()}},
                 {"SIMPLE_FAST_RC4_default", {decrypt_simple_fast_rc4, default_rc4_key()}}});
  return *registry;
}

Registry<lite::ParseInfoFunc>& known_parsers() {
  require_selected<"feature", "packed_models">();
  static auto* const registry =
      new Registry<lite::ParseInfoFunc>("info parser", {{"LITE_default", parse_default_info}});
  return *registry;
}

}  // namespace

bool means_plain(const std::string& cipher) { return cipher.empty() || cipher == "NONE"; }

Plaintext::Plaintext(Bytes stored, const std::string& cipher)
    : stored_(stored), was_encrypted_(!means_plain(cipher)) {
  if (!was_encrypted_) return;
  const Cipher found = known_ciphers().find(cipher);
  require(found.decrypt != nullptr, "the cipher '{}' has a key but no function yet", cipher);
  decrypted_ = with_context([&] { return fmt::format("cannot decrypt with {}", cipher); },
                            [&] { return found.decrypt(stored.data(), stored.size(), found.key); });
}

lite::ParseInfoFunc info_parser(const std::string& name) { return known_parsers().find(name); }

}  // namespace wrenlite

bool lite::register_decryption_and_key(const std::string& name, const DecryptionFunc& decrypt,
                                       const std::vector<uint8_t>& key) {
  wrenlite::require(!wrenlite::means_plain(name), "the name '{}' stands for no cipher", name);
  wrenlite::known_ciphers().add(name, {decrypt, key});
  return true;
}

bool lite::update_decryption_or_key(const std::string& name, const DecryptionFunc& decrypt,
                                    const std::vector<uint8_t>& key) {
  wrenlite::known_ciphers().with_entry(name, [&](wrenlite::Cipher& cipher) {
    if (decrypt) cipher.decrypt = decrypt;
    if (!key.empty()) cipher.key = key;
  });
  return true;
}

bool lite::register_parse_info_func(const std::string& name, const ParseInfoFunc& parse) {
  wrenlite::require(parse != nullptr, "the function is null");
  wrenlite::known_parsers().add(name, parse);
  return true;
}
