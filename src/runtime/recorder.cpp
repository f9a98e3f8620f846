#include "runtime/recorder.h"

#include <array>
#include <cstring>

#include "dnn/core/arithmetic.h"

namespace wrenlite {
namespace {

void require_unchanged(const TensorType& first, const TensorType& now, int64_t pass) {
  require(now == first, "a recorded value is {} in pass {}, but was {} before", now, pass, first);
}

class LastRecorder final : public Recorder {
 public:
  explicit LastRecorder(const KernelOutput& output) : output_(output) {}

  void* place_for(const dnn::Frame& frame, int64_t, const TensorType& type) override {
    return output_.open(frame, type);
  }

  void finish(const dnn::Frame&, int64_t passes, const TensorType&) override {
    require(passes > 0, "there is no last value, because the loop made no pass");
  }

 private:
  KernelOutput output_;
};

/// Writes straight into the output if the plan knows its size, else into a buffer that doubles.
class AllRecorder final : public Recorder {
 public:
  explicit AllRecorder(const KernelOutput& output) : output_(output) {}

  void* place_for(const dnn::Frame& frame, int64_t pass, const TensorType& type) override {
    if (pass == 0) start(frame, type);
    require_unchanged(item_, type, pass);
    if (pass == capacity_) grow();
    return items_ + pass * item_bytes_;
  }

  void finish(const dnn::Frame& frame, int64_t passes, const TensorType& type) override {
    void* result = output_.open(frame, *ops::recorded_type(ops::Record::all, type, passes));
    if (!output_.planned && passes > 0) std::memcpy(result, items_, passes * item_bytes_);
  }

  int64_t held_bytes() const override { return buffer_.size(); }

 private:
  void start(const dnn::Frame& frame, const TensorType& type) {
    item_ = type;
    item_bytes_ = type.bytes();
    if (output_.planned) {
      capacity_ = output_.planned->shape[0];
      items_ = static_cast<std::byte*>(
          output_.open(frame, *ops::recorded_type(ops::Record::all, type, capacity_)));
    } else {
      capacity_ = buffer_.size() / std::max<int64_t>(item_bytes_, 1);
      items_ = buffer_.data();
    }
  }

  void grow() {
    require(!output_.planned, "the loop makes more than the {} passes planned", capacity_);
    const int64_t capacity = std::max<int64_t>(2 * capacity_, 1);
    Buffer larger(checked_mul(capacity, std::max<int64_t>(item_bytes_, 1)));
    if (capacity_ > 0) std::memcpy(larger.data(), items_, capacity_ * item_bytes_);
    buffer_ = std::move(larger);
    items_ = buffer_.data();
    capacity_ = capacity;
  }

  KernelOutput output_;
  TensorType item_;
  int64_t item_bytes_ = 0;
  std::byte* items_ = nullptr;
  int64_t capacity_ = 0;
  Buffer buffer_;
};

/// The first pass writes the output. Each later one writes a term, which is added when the next
/// pass needs its memory.
class SumRecorder final : public Recorder {
 public:
  SumRecorder(const KernelOutput& output, const dnn::Kernels& kernels)
      : output_(output), kernels_(kernels) {}

  void* place_for(const dnn::Frame& frame, int64_t pass, const TensorType& type) override {
    if (pass == 0) {
      if (!term_ || term_.type() != type) prepare(type);
      return sum_ = output_.open(frame, type);
    }
    require_unchanged(term_.type(), type, pass);
    if (pass > 1) add_term(frame);
    return term_.data();
  }

  void finish(const dnn::Frame& frame, int64_t passes, const TensorType& type) override {
    if (passes == 0) std::memset(output_.open(frame, type), 0, type.bytes());
    if (passes > 1) add_term(frame);
  }

  int64_t held_bytes() const override { return term_ ? term_.type().bytes() : 0; }

 private:
  void prepare(const TensorType& type) {
    require(type.dtype != DType::boolean, "bool cannot be summed");
    term_ = Tensor();
    const Layout all = Layout::dense(type);
    add_ = type.bytes() > 0 ? kernels_.binary({dnn::BinaryFunction::add, all, all, all})
                            : dnn::Kernel{[](const dnn::Frame&) {}};
    scratch_ = Buffer(add_.scratch_bytes);
    term_ = Tensor(type);
  }

  void add_term(const dnn::Frame& frame) const {
    const std::array<const void*, 2> inputs = {sum_, term_.data()};
    add_.run({inputs.data(), &sum_, scratch_.data(), frame.pool});
  }

  KernelOutput output_;
  const dnn::Kernels& kernels_;
  dnn::Kernel add_;
  Buffer scratch_;
  Tensor term_;
  void* sum_ = nullptr;
};

}  // namespace

void* KernelOutput::open(const dnn::Frame& frame, const TensorType& type) const {
  if (!planned) {
    frame.dynamic_out(index).reset(type);
    return frame.dynamic_out(index).data();
  }
  require(type == *planned, "output {} is {}, but was planned as {}", index, type, *planned);
  return frame.outputs[index];
}

std::unique_ptr<Recorder> make_recorder(ops::Record record, const KernelOutput& output,
                                        const dnn::Kernels& kernels) {
  if (record == ops::Record::last) return std::make_unique<LastRecorder>(output);
  if (record == ops::Record::all) return std::make_unique<AllRecorder>(output);
  return std::make_unique<SumRecorder>(output, kernels);
}

}  // namespace wrenlite
