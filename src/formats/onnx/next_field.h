#pragma once

#include <protozero/pbf_reader.hpp>

namespace wrenlite::formats::onnx {

/// As reader.next(). On 32-bit systems protozero takes a length of 2 GB or more for a negative one,
/// which passes its check.
inline bool next_field(protozero::pbf_reader& reader) {
  if (!reader.next()) return false;
  if (sizeof(ptrdiff_t) == 4 && reader.has_wire_type(protozero::pbf_wire_type::length_delimited)) {
    const char* rest = reader.data().data();
    if (protozero::decode_varint(&rest, rest + reader.length()) > reader.length())
      throw protozero::end_of_buffer_exception();
  }
  return true;
}

}  // namespace wrenlite::formats::onnx
