#include "formats/onnx/text_table.h"

#include <algorithm>

namespace wrenlite::formats::onnx {

Tensor TextTable::encode(const proto::Names& texts) {
  Tensor codes({DType::i64, {std::ssize(texts)}});
  for (int64_t* code = codes.elements<int64_t>().data(); const std::string_view text : texts) {
    int64_t& position_after = positions_[text];
    if (position_after == 0) {
      labels_->texts.emplace_back(text);
      position_after = std::ssize(labels_->texts);
    }
    *code++ = position_after - 1;
  }
  return codes;
}

bool moves_texts(std::string_view op_type) {
  static constexpr const char* kMovers[] = {"ArrayFeatureExtractor",
                                            "Compress",
                                            "Concat",
                                            "Expand",
                                            "Flatten",
                                            "Gather",
                                            "GatherElements",
                                            "GatherND",
                                            "Reshape",
                                            "Slice",
                                            "Split",
                                            "Squeeze",
                                            "Tile",
                                            "Transpose",
                                            "Unsqueeze",
                                            "Where"};
  return std::find(std::begin(kMovers), std::end(kMovers), op_type) != std::end(kMovers);
}

}  // namespace wrenlite::formats::onnx
