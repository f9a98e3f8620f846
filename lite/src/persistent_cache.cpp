#include "lite/src/persistent_cache.h"

#include <array>
#include <cstring>
#include <mutex>

#include "dnn/core/error.h"
#include "dnn/core/process.h"
#include "dnn/cpu/algorithm_cache.h"
#include "lite/global.h"
#include "lite/src/log.h"

namespace wrenlite {
namespace {

using dnn::AlgorithmCache;
using Categories = std::map<std::string, AlgorithmCache::Entries>;

constexpr char kOurCategory[] = "wrenlite";

class Reader {
 public:
  explicit Reader(Bytes file) : rest_(as_text(file)) {}

  uint32_t count() {
    uint32_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string text() { return std::string(take(count())); }

 private:
  std::string_view take(size_t size) {
    require(size <= rest_.size(), "it is damaged or cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

Categories parse(Bytes file) try {
  Categories categories;
  Reader reader(file);
  for (uint32_t left = reader.count(); left > 0; --left) {
    AlgorithmCache::Entries& entries = categories[reader.text()];
    for (uint32_t entries_left = reader.count(); entries_left > 0; --entries_left) {
      std::string& value = entries[reader.text()];
      value = reader.text();
    }
  }
  return categories;
} catch (const Error& error) {
  log(WARN, "ignoring a cache of algorithms: {}", error.what());
  return {};
}

Categories read_categories(const std::string& path) {
  return has_contents(path) ? parse(formats::read_file(path)) : Categories();
}

/// With the choices of the process in place of any older ones for the same problems.
std::string serialize(Categories categories) {
  for (const auto& [problem, choice] : AlgorithmCache::instance().entries()) {
    categories[kOurCategory][problem] = choice;
  }
  std::string file;
  const auto put_count = [&](uint32_t count) { file += as_text(as_bytes(std::array{count})); };
  const auto put_text = [&](const std::string& text) {
    put_count(text.size());
    file += text;
  };
  put_count(categories.size());
  for (const auto& [name, entries] : categories) {
    put_text(name);
    put_count(entries.size());
    for (const auto& [key, value] : entries) {
      put_text(key);
      put_text(value);
    }
  }
  return file;
}

struct CacheState {
  platform::ProcessMutex mutex;
  /// What the file that was set last held, which a dump carries over.
  Categories loaded;
  /// Where each new choice is written at once, if anywhere.
  std::string synced_path;
};

CacheState& state() {
  static auto* const instance = new CacheState;
  return *instance;
}

/// Keeps what the file holds, which may be MegEngine's or another process's. Needs the lock.
void dump(const std::string& path) {
  Categories categories = read_categories(path);
  for (const auto& [name, entries] : state().loaded) {
    categories[name].insert(entries.begin(), entries.end());
  }
  write_file(path, as_bytes(serialize(std::move(categories))));
}

void recall(const Categories& categories) {
  const auto ours = categories.find(kOurCategory);
  AlgorithmCache::instance().load(
      ours == categories.end() ? AlgorithmCache::Entries() : ours->second, [] {
        const std::lock_guard lock(state().mutex);
        if (!state().synced_path.empty()) dump(state().synced_path);
      });
}

}  // namespace

void recall_choices(Bytes file) { recall(parse(file)); }

std::string choices_as_file() { return serialize({}); }

}  // namespace wrenlite

void lite::set_persistent_cache(const std::string& path, bool always_sync) {
  wrenlite::CacheState& state = wrenlite::state();
  const std::lock_guard lock(state.mutex);
  state.loaded = wrenlite::read_categories(path);
  wrenlite::recall(state.loaded);
  if (always_sync) wrenlite::dump(path);
  state.synced_path = always_sync ? path : "";
}

void lite::dump_persistent_cache(const std::string& path) {
  const std::lock_guard lock(wrenlite::state().mutex);
  wrenlite::dump(path);
}
