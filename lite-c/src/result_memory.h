#pragma once

#include <cstdint>
#include <memory>

namespace wrenlite::c {

/// The large blocks of a model's freed results, for its next ones. The allocator would give them
/// back to the system, and each run would pay for their page faults again. They add up to at most
/// twice what a recent run has taken, and go with the model.
class SpareResults;

/// Null in a build that keeps none.
std::shared_ptr<SpareResults> make_spare_results();

/// Aligned memory for wrenlite_free. Here and below, `spare` may be null.
void* allocate_result(int64_t bytes, SpareResults* spare);

/// Ends a run, which has allocated this many bytes of results.
void note_new_results(int64_t bytes, SpareResults* spare);

}  // namespace wrenlite::c
