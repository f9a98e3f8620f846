#include "formats/onnx/skim.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "formats/onnx/next_field.h"
#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {
namespace {

enum class Part : uint8_t { model, graph, function, node, attribute, tensor, elements };

struct Link {
  Part from;
  uint32_t field;
  Part to;
};

/// The fields of onnx.proto that lead to elements of a fixed width.
constexpr Link kLinks[] = {
    {Part::model, 7, Part::graph},      {Part::model, 25, Part::function},
    {Part::function, 7, Part::node},    {Part::graph, 1, Part::node},
    {Part::graph, 5, Part::tensor},     {Part::node, 5, Part::attribute},
    {Part::attribute, 5, Part::tensor}, {Part::attribute, 6, Part::graph},
    {Part::tensor, 4, Part::elements},  {Part::tensor, 9, Part::elements},
    {Part::tensor, 10, Part::elements},
};

/// A smaller field may not fill one page.
constexpr size_t kLeastHole = 8192;
/// A key and a varint.
constexpr size_t kLongestFieldHeader = 20;
/// Each subgraph lies in a node and an attribute.
constexpr int kMaxDepth = 3 * proto::kMaxNesting;

Bytes as_bytes(protozero::data_view view) {
  return std::as_bytes(std::span(view.data(), view.size()));
}

void find_elements(ModelFile& file, Bytes message, Part part, int depth,
                   std::vector<Bytes>& found) {
  protozero::pbf_reader reader(reinterpret_cast<const char*>(message.data()), message.size());
  while (reader.length() >= kLeastHole) {
    file.fetch(as_bytes(reader.data()).first(kLongestFieldHeader));
    next_field(reader);
    const Link* link = std::find_if(std::begin(kLinks), std::end(kLinks), [&](const Link& l) {
      return l.from == part && l.field == reader.tag();
    });
    if (link == std::end(kLinks) ||
        !reader.has_wire_type(protozero::pbf_wire_type::length_delimited)) {
      reader.skip();
    } else if (const Bytes field = as_bytes(reader.get_view()); link->to == Part::elements) {
      if (field.size() >= kLeastHole) found.push_back(field);
    } else if (depth < kMaxDepth) {
      find_elements(file, field, link->to, depth + 1, found);
    }
  }
}

}  // namespace

void fetch_structure(ModelFile& file, Bytes model) {
  std::vector<Bytes> elements;
  try {
    find_elements(file, model, Part::model, 0, elements);
  } catch (const protozero::exception&) {
    fail("the ONNX model is truncated or damaged");
  }
  file.fetch_around(model, std::move(elements));
}

}  // namespace wrenlite::formats::onnx
