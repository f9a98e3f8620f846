#pragma once

#include <string>
#include <vector>

#include "formats/import.h"
#include "formats/wren/header.h"

namespace wrenlite::formats::wren {

void require_sound(bool condition, std::string_view fault);

/// Offsets count from the start of the weights. Nothing has checked them yet.
struct StoredTensor {
  TensorType type;
  uint64_t offset;
};

struct StoredForm {
  /// The index of the tensor that was packed.
  size_t tensor;
  std::string key;
  uint64_t offset;
  uint64_t bytes;
};

/// Makes the tensors of a file, with the packed forms that can be used. They stay in its bytes if
/// those have an owner. Otherwise they are copied, and the checksum of the weights is checked.
std::vector<Tensor> read_weights(Bytes file, const Header& header,
                                 std::span<const StoredTensor> tensors,
                                 std::span<const StoredForm> forms, const ImportOptions& options);

}  // namespace wrenlite::formats::wren
