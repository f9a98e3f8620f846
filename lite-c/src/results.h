#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "dnn/core/budget.h"
#include "dnn/core/shape.h"
#include "lite-c/src/result_memory.h"
#include "lite-c/wrenlite_c.h"

namespace wrenlite::c {

/// The results of one call. New memory counts against the model's limit until it is handed over.
class Results {
 public:
  Results(std::span<WrenliteOutput> outputs, bool may_allocate, Budget& budget,
          SpareResults* spare = nullptr,
          std::pmr::memory_resource* memory = std::pmr::new_delete_resource());
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  ~Results();

  void* memory_for(size_t position, const TensorType& type, std::string_view name);
  void hand_over();

 private:
  std::span<WrenliteOutput> outputs_;
  std::pmr::vector<WrenliteArray> arrays_;
  bool may_allocate_;
  Budget& budget_;
  SpareResults* spare_;
  int64_t charged_ = 0;
};

}  // namespace wrenlite::c
