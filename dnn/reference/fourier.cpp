#include "dnn/reference/fourier.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

using Complex = std::complex<double>;

constexpr int64_t kLongTransform = 1 << 12;

/// A length that is a power of two takes a radix-2 Cooley-Tukey FFT. Any other becomes a
/// convolution with a chirp, which is done with such FFTs (Bluestein's algorithm).
class Transform {
 public:
  Transform(uint64_t length, bool inverse)
      : length_(length),
        size_(std::has_single_bit(length) ? length : std::bit_ceil(2 * length)),
        tables_((size_ / 2 + (size_ == length_ ? 0 : size_ + length_)) * sizeof(Complex)) {
    const double half_turn = inverse ? std::numbers::pi : -std::numbers::pi;
    roots_.reserve(size_ / 2);
    for (int64_t k = 0; k < size_ / 2; ++k)
      roots_.push_back(std::polar(1.0, 2 * half_turn * k / size_));
    if (size_ == length_) return;
    filter_.resize(size_);
    for (int64_t k = 0; k < length_; ++k) {
      chirp_.push_back(std::polar(1.0, half_turn * (k * k % (2 * length_)) / length_));
      filter_[k] = filter_[(size_ - k) % size_] = std::conj(chirp_[k]) / static_cast<double>(size_);
    }
    radix2_fft(filter_.data());
  }

  int64_t scratch_bytes() const { return chirp_.empty() ? 0 : size_ * sizeof(Complex); }

  void run(const Complex* x, Complex* y, Complex* work) const {
    transform(x, y, work);
    set_first_and_middle_bins(std::span(x, length_), y);
  }

 private:
  void transform(const Complex* x, Complex* y, Complex* work) const {
    if (chirp_.empty()) {
      std::copy_n(x, length_, y);
      return radix2_fft(y);
    }
    for (int64_t k = 0; k < size_; ++k) work[k] = k < length_ ? x[k] * chirp_[k] : 0;
    radix2_fft(work);
    // Conjugating before and after turns the transform into its inverse.
    for (int64_t k = 0; k < size_; ++k) work[k] = std::conj(work[k] * filter_[k]);
    radix2_fft(work);
    for (int64_t k = 0; k < length_; ++k) y[k] = std::conj(work[k]) * chirp_[k];
  }

  void radix2_fft(Complex* x) const {
    for (int64_t i = 1, reversed = 0; i < size_; ++i) {
      int64_t bit = size_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (int64_t half = 1, step = size_ / 2; half < size_; half *= 2, step /= 2) {
      if (size_ > kLongTransform) checkpoint();
      for (Complex* block = x; block < x + size_; block += 2 * half) {
        for (int64_t k = 0; k < half; ++k) {
          const Complex odd = block[half + k] * roots_[k * step];
          block[half + k] = block[k] - odd;
          block[k] += odd;
        }
      }
    }
  }

  int64_t length_;
  int64_t size_;
  Charge tables_;
  std::vector<Complex> roots_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

}  // namespace

Kernel ReferenceMathKernels::fourier(const FourierProblem& problem, int /*threads*/) const {
  require_any_operator<"ComplexFft", "Dft">();
  const auto transform = std::make_shared<const Transform>(problem.length, problem.inverse);
  const auto run = [=](const Frame& frame) {
    for (int64_t row = 0; row < problem.rows; ++row) {
      const int64_t first = row * problem.length;
      transform->run(frame.in<Complex>(0) + first, frame.out<Complex>(0) + first,
                     reinterpret_cast<Complex*>(frame.scratch));
    }
  };
  return {run, "fft", transform->scratch_bytes()};
}

}  // namespace wrenlite::dnn
