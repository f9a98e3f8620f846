// Handles are serial numbers, never addresses, so a stale or foreign one is found out.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "lite-c/network_c.h"
#include "lite/network.h"

namespace wrenlite::c {

/// The handles and strings that a network has given out, which last until it is destroyed.
class Loans {
 public:
  Loans() = default;
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans();

  /// The same handle each time for the same tensor.
  LiteTensor lend(const std::shared_ptr<lite::Tensor>& tensor);
  const char* lend(const std::string& text);

 private:
  std::mutex mutex_;
  std::map<const lite::Tensor*, LiteTensor> tensors_;
  std::set<std::string> strings_;
};

/// Holding a copy keeps the network alive during a call, whatever other threads destroy.
struct NetworkEntry {
  /// Callbacks that use the loans share them, so that they outlast the network's last run.
  std::shared_ptr<Loans> loans;
  std::shared_ptr<lite::Network> network;
};

LiteNetwork add_network(std::shared_ptr<lite::Network> network);
NetworkEntry entry_of(LiteNetwork handle);
inline std::shared_ptr<lite::Network> network_of(LiteNetwork handle) {
  return entry_of(handle).network;
}
void destroy_network(LiteNetwork handle);

LiteTensor add_tensor(std::shared_ptr<lite::Tensor> tensor);
std::shared_ptr<lite::Tensor> tensor_of(LiteTensor handle);
void destroy_tensor(LiteTensor handle);

}  // namespace wrenlite::c
