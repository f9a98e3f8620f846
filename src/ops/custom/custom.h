#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/operator.h"

namespace wrenlite::ops {

struct Custom;

/// The application's code for one operator. Any number of threads may use it at once.
class CustomDefinition {
 public:
  explicit CustomDefinition(std::string name) : name_(std::move(name)) {}
  virtual ~CustomDefinition() = default;

  /// With its domain, as in "com.example.Swish".
  const std::string& name() const { return name_; }
  virtual void infer(const Custom& node, InferContext& context) const = 0;
  /// `node` outlives the kernel.
  virtual dnn::Kernel bind(const Custom& node, const BindContext& context) const = 0;

 private:
  std::string name_;
};

/// A node of an operator that the application has registered. A file holds the definition's name.
struct Custom {
  static constexpr std::string_view name = "Custom";
  /// Nothing says that the application's code is pure.
  static constexpr bool is_random = true;

  struct Attribute {
    enum class Kind : uint8_t { real, integer, text, tensor, reals, integers, texts };

    std::string name;
    Kind kind = Kind::real;
    /// Set unless it holds texts.
    std::optional<Tensor> numbers;
    std::vector<std::string> texts;
  };

  std::shared_ptr<const CustomDefinition> definition;
  /// Of the operator's domain, as the model imports it.
  int64_t version = 0;
  std::vector<Attribute> attributes;

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const { return definition->bind(*this, context); }
};

/// For the loads that follow, in the whole process. It replaces any definition of that name, and
/// null leaves none. Graphs keep the definitions that they were loaded with.
void set_custom_definition(const std::string& name,
                           std::shared_ptr<const CustomDefinition> definition);
/// Null if none is registered.
std::shared_ptr<const CustomDefinition> find_custom_definition(const std::string& name);

/// Ends the message for an operator that nothing defines.
inline constexpr std::string_view kCustomOperatorHint =
    "an application can supply its own with wrenlite_register_operator";

}  // namespace wrenlite::ops
