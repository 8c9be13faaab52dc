#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/function_ref.hpp"

// How a network's types are told to the code that reads and writes Keras's files, which is compiled once.

namespace tenon::detail::keras {

/// One entry of a layer's configuration. Its texts and lists are constants, which it only refers to.
struct Setting {
  std::string_view key;
  std::variant<std::nullptr_t, bool, Index, double, std::string_view, std::span<const int>> value;
  std::string_view group{};  ///< The entry that holds it, if any. A number as the key makes that a list.
};

using Settings = std::vector<Setting>;

/// A layer, optimizer or loss as Keras would configure it.
struct Description {
  std::string_view kind;  ///< Keras's class, up to any rank.
  Settings settings{};    ///< What decides predictions.
  Settings tuning{};      ///< What matters only in training.
  int rank = 0;           ///< With the suffix, it makes "Conv2DTranspose" of "Conv".
  std::string_view suffix{};
};

/// Adds `more` to `settings`, as the entries of `group` if there is one.
void append(Settings& settings, const Settings& more, std::string_view group = {});

struct Regularizer {
  std::string_view key;
  float l1, l2;
};

/// The settings of those that are not zero.
Settings regularizers(std::initializer_list<Regularizer> each);

/// Hears of a network's layers, in the order of its inventory. Each `begin_` is closed by an `end`.
class NetworkVisitor {
 public:
  using Extents = std::span<const int>;

  virtual void input(Extents shape) = 0;
  /// It holds the next `tensors` of the network's weights.
  virtual void layer(const Description& description, std::string_view name, Extents output, int tensors) = 0;
  /// Layers in a row. `steps` is the axis of a TimeDistributed, or 0.
  virtual void begin_chain(bool frozen, int steps) = 0;
  virtual void begin_merge(std::string_view kind, Extents output) = 0;
  /// A sum of its input and its one branch.
  virtual void begin_residual(float scale, Extents output) = 0;
  virtual void begin_branch() = 0;
  virtual void end() = 0;

 protected:
  ~NetworkVisitor() = default;
};

using NetworkWalk = FunctionRef<void(NetworkVisitor&)>;

}  // namespace tenon::detail::keras

#if !defined(TENON_PRECOMPILED)
#include "tenon/interop/keras/description.ipp"
#endif
