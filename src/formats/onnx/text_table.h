#pragma once

#include <forward_list>
#include <map>

#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// Whether a tensor stands for strings. It then holds their int64 positions in the TextTable.
enum class Texts : uint8_t {
  none,
  listed,
  /// They come from an input, so those that the model never mentions are all -1.
  any,
};

inline Texts texts_in(const proto::ValueInfo& input) {
  return input.element_type == proto::kStringType ? Texts::any : Texts::none;
}

using SharedLabels = std::shared_ptr<const Labels>;

/// Every string of a model's tensors and labels, once: dictionary encoding.
class TextTable {
 public:
  /// The positions of these texts, as a vector. New ones are added.
  Tensor encode(const proto::Names& texts);
  /// For the inputs and outputs that hold strings. It grows until all nodes have been read.
  const SharedLabels* labels() const { return &shared_; }
  /// Keeps a ZipMap's keys, so that operands need only point at them.
  const SharedLabels* keep(Labels keys) {
    return &keys_.emplace_front(std::make_shared<Labels>(std::move(keys)));
  }

 private:
  /// Each plus 1.
  std::map<std::string_view, int64_t> positions_;
  std::shared_ptr<Labels> labels_ = std::make_shared<Labels>();
  SharedLabels shared_ = labels_;
  std::forward_list<SharedLabels> keys_;
};

/// Whether the operator's results only ever are elements of its inputs, and so may be strings.
bool moves_texts(std::string_view op_type);

}  // namespace wrenlite::formats::onnx
