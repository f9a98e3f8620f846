// Loops from bytes to bytes.

#include "dnn/cpu/micro/quantized/bytes.h"
#include "dnn/cpu/micro/quantized/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// A shuffle looks in 16 entries.
constexpr int kTablePart = 16;

/// Looks in the 2^Bits parts of the table from First on, and picks one by the index's upper bits.
template <int Bits, int First = 0>
HWY_INLINE Bytes look_in_parts(const Bytes* parts, Bytes within_part,
                               const hn::Mask<ByteTag>* upper_bits) {
  if constexpr (Bits == 0) {
    return hn::TableLookupBytes(parts[First], within_part);
  } else {
    return hn::IfThenElse(
        upper_bits[Bits - 1],
        look_in_parts<Bits - 1, First + (1 << (Bits - 1))>(parts, within_part, upper_bits),
        look_in_parts<Bits - 1, First>(parts, within_part, upper_bits));
  }
}

}  // namespace

void lookup(const uint8_t* table, ByteSource x, ByteTarget y, int64_t rows, int64_t columns) {
  HWY_ALIGN uint8_t entries[256];
  std::memcpy(entries, table, sizeof entries);
  Bytes parts[sizeof entries / kTablePart];
  for (const uint8_t* next = entries; Bytes & part : parts) {
    part = hn::LoadDup128(kByteTag, next);
    next += kTablePart;
  }
  join_dense_rows(rows, columns, x.pitch, y.pitch);
  for_each_bytes<ByteTag>(
      rows, columns, [&](int64_t row, int64_t i, auto access) WRENLITE_INLINE_LAMBDA {
        const Bytes index = access.load(x.data + row * x.pitch + i);
        const auto has = [&](uint8_t bit) { return hn::TestBit(index, hn::Set(kByteTag, bit)); };
        const hn::Mask<ByteTag> upper_bits[] = {has(16), has(32), has(64), has(128)};
        access.store(look_in_parts<4>(parts, index & hn::Set(kByteTag, kTablePart - 1), upper_bits),
                     y.data + row * y.pitch + i);
      });
}

void raise_to(bool is_signed, ByteSource x, ByteTarget y, int64_t rows, int64_t columns) {
  const Bytes flips = hn::Set(kByteTag, is_signed ? 128 : 0);
  join_dense_rows(rows, columns, x.pitch, y.pitch);
  for_each_bytes<ByteTag>(
      rows, columns, [&](int64_t row, int64_t i, auto access) WRENLITE_INLINE_LAMBDA {
        const Bytes other = access.load(x.data + row * x.pitch + i);
        uint8_t* at = y.data + row * y.pitch + i;
        access.store(hn::Max(access.load(at) ^ flips, other ^ flips) ^ flips, at);
      });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
