// The gates of recurrent cells, from the products to the next state in one pass.

#include "dnn/core/recurrent.h"
#include "dnn/cpu/micro/math.h"
#include "dnn/cpu/micro/products/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

HWY_NOINLINE Vec rarer_function(const Activation& activation, float bound, Vec x) {
  if (bound > 0) x = clamp(x, splat(-bound), splat(bound));
  if (activation.function == UnaryFunction::sigmoid) return times_sigmoid(splat(1), x);
  if (activation.function == UnaryFunction::tanh) return tanh(x);
  if (activation.function == UnaryFunction::relu) return at_least(x, zero());
  HWY_ALIGN float lanes[kLanes];
  hn::Store(x, kTag, lanes);
  unary(activation, {lanes, kLanes}, {lanes, kLanes}, 1, kLanes);
  return hn::Load(kTag, lanes);
}

/// One vector of a cell's units. If `IsUsual`, the cell has ONNX's default attributes.
template <bool IsUsual>
class UnitVector {
 public:
  HWY_INLINE UnitVector(const CellUnits& units, int64_t first, int gates)
      : u_(units), first_(first), sums_(units.sums + first * gates), lanes_(units.count - first) {}

  HWY_INLINE Vec projected(int gate) const { return of_gate(u_.projected, gate); }

  /// The state times its weights, plus their bias.
  HWY_INLINE Vec recurrence(int gate) const {
    const Vec sum = hn::Load(kTag, sums_ + gate * kLanes);
    return u_.bias != nullptr ? sum + of_gate(u_.bias, gate) : sum;
  }

  HWY_INLINE Vec argument(int gate) const { return recurrence(gate) + projected(gate); }

  HWY_INLINE Vec gate(Vec x) const {
    return IsUsual ? times_sigmoid(splat(1), x) : rarer_function(u_.spec->gate, u_.spec->clip, x);
  }

  HWY_INLINE Vec lstm_gate(int index, Vec cell) const {
    const Vec x = argument(index);
    if (IsUsual || u_.peepholes == nullptr) return gate(x);
    return gate(hn::MulAdd(of_gate(u_.peepholes, index), cell, x));
  }

  HWY_INLINE Vec candidate(Vec x) const {
    return IsUsual ? tanh(x) : rarer_function(u_.spec->candidate, u_.spec->clip, x);
  }

  HWY_INLINE Vec output(Vec x) const {
    return IsUsual ? tanh(x) : rarer_function(u_.spec->output, 0, x);
  }

  HWY_INLINE bool is_coupled() const { return !IsUsual && u_.spec->coupled; }
  HWY_INLINE Vec state() const { return hn::Load(kTag, u_.state + first_); }
  HWY_INLINE Vec cell() const { return hn::Load(kTag, u_.cell + first_); }
  HWY_INLINE void set_cell(Vec v) const { hn::Store(v, kTag, u_.cell + first_); }
  HWY_INLINE void set_next_state(Vec v) const { hn::Store(v, kTag, u_.next_state + first_); }

  HWY_INLINE void emit(Vec v) const {
    set_next_state(v);
    lanes_.store(v, u_.y + first_);
  }

  HWY_INLINE void emit_blend(Vec update, Vec candidate) const {
    emit(hn::MulAdd(splat(1) - update, candidate, update * state()));
  }

 private:
  HWY_INLINE Vec of_gate(const float* all, int gate) const {
    return lanes_.load(all + gate * u_.hidden + first_);
  }

  const CellUnits& u_;
  int64_t first_;
  const float* sums_;
  FirstLanes<float> lanes_;
};

/// Calls visit(UnitVector) for each vector of the units.
template <class Visit>
HWY_INLINE void for_each_unit_vector(const CellUnits& units, int gates, const Visit& visit) {
  const CellSpec& spec = *units.spec;
  const bool is_usual = spec.gate.function == UnaryFunction::sigmoid &&
                        spec.candidate.function == UnaryFunction::tanh &&
                        spec.output.function == UnaryFunction::tanh && !(spec.clip > 0) &&
                        !spec.coupled && units.peepholes == nullptr;
  // A copy, which the stores cannot alias.
  const CellUnits u = units;
  // With four lanes the product takes nearly all the time, and a second loop is not worth its size.
  if (kLanes > 4 && is_usual) {
    for (int64_t i = 0; i < u.count; i += kLanes) visit(UnitVector<true>(u, i, gates));
  } else {
    for (int64_t i = 0; i < u.count; i += kLanes) visit(UnitVector<false>(u, i, gates));
  }
}

}  // namespace

void advance_rnn(const CellUnits& units) {
  for_each_unit_vector(
      units, 1, [](const auto& u) WRENLITE_INLINE_LAMBDA { u.emit(u.candidate(u.argument(0))); });
}

void advance_lstm(const CellUnits& units) {
  enum { kInput, kOutput, kForget, kCandidate, kGates };
  // In one loop, the chain of functions would be too long for the processor to overlap vectors.
  for_each_unit_vector(units, kGates, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    const Vec cell = u.cell();
    const Vec candidate = u.candidate(u.argument(kCandidate));
    const Vec input = u.lstm_gate(kInput, cell);
    const Vec forget = u.is_coupled() ? splat(1) - input : u.lstm_gate(kForget, cell);
    u.set_cell(hn::MulAdd(input, candidate, forget * cell));
  });
  for_each_unit_vector(units, kGates, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    u.emit(u.lstm_gate(kOutput, u.cell()) * u.output(u.cell()));
  });
}

void advance_gru(const CellUnits& units) {
  enum { kUpdate, kReset, kCandidate, kGates };
  for_each_unit_vector(units, kGates, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    u.set_cell(
        hn::MulAdd(u.gate(u.argument(kReset)), u.recurrence(kCandidate), u.projected(kCandidate)));
  });
  for_each_unit_vector(units, kGates, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    u.emit_blend(u.gate(u.argument(kUpdate)), u.candidate(u.cell()));
  });
}

void open_gru_gates(const CellUnits& units) {
  enum { kUpdate, kReset, kGates };
  for_each_unit_vector(units, kGates, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    u.set_next_state(u.gate(u.argument(kReset)) * u.state());
    u.set_cell(u.gate(u.argument(kUpdate)));
  });
}

void advance_gru_by_candidate(const CellUnits& units) {
  for_each_unit_vector(units, 1, [](const auto& u) WRENLITE_INLINE_LAMBDA {
    u.emit_blend(u.cell(), u.candidate(u.argument(0)));
  });
}

void decode_sums(const ByteSums& sums, float* y) {
  const hn::RebindToSigned<Tag> ints;
  const ByteSums s = sums;
  for (int64_t i = 0; i < s.columns; i += kLanes) {
    const auto centred = hn::Load(ints, reinterpret_cast<const int32_t*>(s.sums) + i) -
                         hn::Load(ints, s.totals + i) * hn::Set(ints, s.state_zero_point) -
                         hn::Load(ints, s.zero_points + i) * hn::Set(ints, s.state_total);
    const Vec scale = hn::Load(kTag, s.scales + i) * splat(s.state_scale);
    hn::Store(hn::ConvertTo(kTag, centred) * scale, kTag, y + i);
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
