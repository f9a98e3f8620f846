#pragma once

#include <complex>
#include <span>

namespace wrenlite::dnn {

/// Plain sums keep these bins of a real signal real. The signs of their zeros put them on the two
/// sides of the branch cut of the phase: see formats/spectrum_phase.h.
inline void set_first_and_middle_bins(std::span<const std::complex<double>> x,
                                      std::complex<double>* y) {
  std::complex<double> even;
  std::complex<double> odd;
  for (size_t k = 0; k < x.size(); k += 2) {
    even += x[k];
    if (k + 1 < x.size()) odd += x[k + 1];
  }
  y[0] = even + odd;
  if (x.size() % 2 == 0) y[x.size() / 2] = {(even - odd).real(), -(odd - even).imag()};
}

}  // namespace wrenlite::dnn
