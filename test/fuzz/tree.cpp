#include "test/fuzz/tree.h"

#include <bit>
#include <cstring>

#include "test/fuzz/mutators.h"

namespace wrenlite::fuzz {
namespace {

using Kind = Tree::Kind;

template <class AnyTree, class Test>
void collect(AnyTree& tree, const Test& test, std::vector<AnyTree*>& found) {
  if (test(tree)) found.push_back(&tree);
  for (AnyTree& child : tree.children) collect(child, test, found);
}

/// Null if none passes the test.
template <class AnyTree, class Test>
AnyTree* pick_part(AnyTree& root, Dice& dice, const Test& test) {
  std::vector<AnyTree*> found;
  collect(root, test, found);
  return found.empty() ? nullptr : dice.pick(found);
}

int64_t odd_float(Dice& dice) { return std::bit_cast<uint32_t>(static_cast<float>(dice.real())); }

void change_an_element(std::string& data, Dice& dice) {
  const size_t width = dice.one_in(2) ? 4 : 8;
  if (data.size() < width) return;
  const int64_t value = width == 4 && dice.one_in(2) ? odd_float(dice) : dice.integer(0);
  std::memcpy(&data[dice.below(data.size() / width) * width], &value, width);
}

void change_children(Tree& parent, const Tree& donor, Dice& dice) {
  std::vector<Tree>& children = parent.children;
  const auto is_alike = [&](const Tree& other) {
    return other.kind == parent.kind && other.type == parent.type && !other.children.empty() &&
           (parent.kind == Kind::table ||
            (other.parent_type == parent.parent_type && other.field == parent.field));
  };
  const Tree* source = dice.one_in(2) ? pick_part(donor, dice, is_alike) : &parent;
  if (!children.empty() && dice.one_in(2)) {
    children.erase(children.begin() + dice.below(std::ssize(children)));
  } else if (source != nullptr && !source->children.empty()) {
    Tree added = dice.pick(source->children);
    children.insert(children.begin() + dice.below(std::ssize(children) + 1), std::move(added));
  }
}

}  // namespace

void mutate(Tree& root, const Tree& donor, Dice& dice) {
  const Kind kind = dice.pick(std::array{Kind::integer, Kind::integer, Kind::integer, Kind::real,
                                         Kind::text, Kind::data, Kind::table, Kind::list});
  Tree* part = pick_part(root, dice, [&](const Tree& tree) { return tree.kind == kind; });
  if (part == nullptr) part = pick_part(root, dice, [](const Tree&) { return true; });

  if (dice.one_in(part->kind == Kind::text ? 1 : 4) && !dice.one_in(8)) {
    // A name may also become one that is defined elsewhere.
    const bool takes_any = part->kind == Kind::text && dice.one_in(3);
    const Tree* other = pick_part(takes_any ? root : donor, dice, [&](const Tree& tree) {
      return tree.kind == part->kind &&
             (takes_any || (tree.parent_type == part->parent_type && tree.field == part->field));
    });
    if (other != nullptr && takes_any) part->bytes = other->bytes;
    if (other != nullptr && !takes_any) *part = Tree(*other);
    return;
  }
  switch (part->kind) {
    case Kind::integer: part->number = dice.integer(part->number); break;
    case Kind::real: part->number = odd_float(dice); break;
    case Kind::text: part->bytes = dice.one_in(3) ? "" : mutate_bytes(part->bytes); break;
    case Kind::data: change_an_element(part->bytes, dice); break;
    case Kind::table:
    case Kind::list: change_children(*part, donor, dice); break;
  }
}

}  // namespace wrenlite::fuzz
