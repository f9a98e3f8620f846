#pragma once

#include <cuda_runtime_api.h>

#include <variant>

#include "dnn/cuda/threads/along_axis.h"
#include "dnn/cuda/threads/attention.h"
#include "dnn/cuda/threads/elementwise.h"
#include "dnn/cuda/threads/indexing.h"
#include "dnn/cuda/threads/matmul.h"
#include "dnn/cuda/threads/random.h"
#include "dnn/cuda/threads/ranking.h"
#include "dnn/cuda/threads/resize.h"
#include "dnn/cuda/threads/window.h"

/// All that needs nvcc. A kernel is a struct in threads/ that says what one thread or team does, in
/// code that the host can run too: the tests link a launcher of their own in place of launch.cu.
namespace wrenlite::dnn::cuda {

/// Called as work(thread), for each thread below `count`, in any order.
using ThreadWork =
    std::variant<Move, Convert, Select, Unary, Binary, Chain, Finish, Resample, CumSum, Pool,
                 DirectConv, DirectMatMul, Pick, ListNonZero, TransferRanks, SortAcrossTiles,
                 Dropout, Rotate, WriteCache, ResizeImage>;

/// Called as work(team, index), for each index below `count`, by all threads of a team at once.
/// - team.for_each(n, visit) shares out [0, n), and ends when all of the team see what it wrote.
/// - team.reduce(n, identity, term, combine) does the same, and gives each thread the result.
/// - team.leads() is true on one thread.
using TeamWork =
    std::variant<Reduce, Softmax, Normalize, SelectBest, SortWithinTiles, MaskedSoftmax, Attend>;

enum class TeamSize : uint16_t { thread = 1, warp = 32, block = 256 };

/// `count` is not 0.
cudaError_t launch_threads(cudaStream_t stream, uint32_t count, const ThreadWork& work);
cudaError_t launch_teams(cudaStream_t stream, uint32_t count, TeamSize size, const TeamWork& work);

}  // namespace wrenlite::dnn::cuda
