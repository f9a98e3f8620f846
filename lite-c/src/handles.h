// Handles are serial numbers, never addresses, so a stale or foreign one is found out.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "lite-c/src/result_memory.h"
#include "lite-c/wrenlite_c.h"
#include "lite/network.h"

namespace wrenlite {
class Budget;
class Diagnostics;
class Model;
class Stream;
namespace formats {
struct Description;
}
}  // namespace wrenlite

namespace wrenlite::c {

class Overrides;

/// The handles and strings that a network has given out, and the results that it has got back. All
/// last until it is destroyed.
class Loans {
 public:
  using Description = std::shared_ptr<const formats::Description>;

  explicit Loans(Description description = nullptr) : description_(std::move(description)) {}
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans();

  /// The same handle each time for the same tensor.
  LiteTensor lend(const std::shared_ptr<lite::Tensor>& tensor);
  const char* lend(const std::string& text);
  SpareResults* spare_results() const { return spare_results_.get(); }
  const Description& description() const { return description_; }

 private:
  Description description_;
  std::mutex mutex_;
  std::map<const lite::Tensor*, LiteTensor> tensors_;
  std::set<std::string> strings_;
  std::shared_ptr<SpareResults> spare_results_ = make_spare_results();
};

/// What a LiteNetwork or a WrenliteModel stands for. Holding a copy keeps it alive during a call,
/// whatever other threads destroy.
struct ModelEntry {
  /// An Error for a network that has none loaded.
  Model& model() const;
  Budget& budget() const;
  /// Null unless the library can read ONNX.
  Loans::Description description() const;
  /// Waits for a run that LITE_forward started, if this is a network.
  void wait_for_network() const;

  /// Callbacks that use the loans share them, so that they outlast the network's last run.
  std::shared_ptr<Loans> loans;
  /// Null for a WrenliteModel, which has the next two in its place.
  std::shared_ptr<lite::Network> network;
  std::shared_ptr<Model> own_model;
  /// Null if runs write no files.
  std::shared_ptr<const Diagnostics> diagnostics;
  /// Null unless the model is this stream's.
  std::shared_ptr<Stream> stream;
  /// Null unless the model has optional inputs.
  std::shared_ptr<Overrides> overrides;
};

WrenliteModel add_model(std::shared_ptr<Model> model, Loans::Description description,
                        std::shared_ptr<Overrides> overrides);
WrenliteModel add_stream(const std::shared_ptr<Stream>& stream, Loans::Description description);
/// For either kind of handle.
ModelEntry model_entry_of(WrenliteModel handle);
void set_diagnostics(WrenliteModel handle, std::shared_ptr<const Diagnostics> diagnostics);

LiteNetwork add_network(std::shared_ptr<lite::Network> network);
/// An Error unless the handle is a network's.
ModelEntry entry_of(LiteNetwork handle);
inline std::shared_ptr<lite::Network> network_of(LiteNetwork handle) {
  return entry_of(handle).network;
}
void destroy_network(LiteNetwork handle);

LiteTensor add_tensor(std::shared_ptr<lite::Tensor> tensor);
std::shared_ptr<lite::Tensor> tensor_of(LiteTensor handle);
void destroy_tensor(LiteTensor handle);

}  // namespace wrenlite::c
