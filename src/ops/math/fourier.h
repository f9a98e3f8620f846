#pragma once

#include "graph/operator.h"

/// Spectra. The last axis of a signal holds the real part and, if there is one, the imaginary part.
namespace wrenlite::ops {

/// The discrete Fourier transform.
/// Inputs: x, optional length that the signal is cut or padded to, the axis.
struct Dft {
  static constexpr std::string_view name = "Dft";
  bool inverse = false;
  /// Whether the signal is real, and the spectrum holds only the length / 2 + 1 bins that differ.
  bool one_sided = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// What Dft expands to. Inputs: float64 {..., length, 2}. The inverse is not divided by the length.
struct ComplexFft {
  static constexpr std::string_view name = "ComplexFft";
  bool inverse = false;

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Triangular filters that are evenly spaced on the mel scale, as float64 {DFT bins, filters}.
/// Inputs: the number of filters, the DFT's length, the sample rate, the lowest and highest hertz.
struct MelFilters {
  static constexpr std::string_view name = "MelFilters";

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
