#pragma once

#include "tenon/interop/keras/load.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/interop/keras/blocks.hpp"
#include "tenon/interop/keras/blueprint_builder.hpp"
#include "tenon/interop/keras/import/model.hpp"
#include "tenon/interop/keras/match.hpp"
#include "tenon/interop/keras/weights_only.hpp"

namespace tenon::detail::keras {

/// Puts a file's tensors in the place of a network's. None is read yet, so the file must stay open.
class Loader {
 public:
  Loader(const File& file, const Blueprint& own, SavedArrays& weights, const KerasOptions& options)
      : file_{file}, own_{own}, weights_{weights}, options_{options} {
    if (!file.weights) fail("expected weights, found only a configuration");
  }

  void with_configuration(const File& source) {
    Sizes input = reading_json([&] { return stated_input(source.model); });
    if (input.empty()) input = own_.input;
    for (std::size_t i = 0; i < std::min(input.size(), own_.input.size()); ++i) {
      if (input[i] == 0) input[i] = own_.input[i];
    }
    const Blueprint stored = ModelImporter::run(source.model, source.version, input, options_.up_to);
    Addresses addresses = addresses_in(file_, stored, options_.up_to.empty());
    for (const auto& [theirs, ours] : Matcher::run(stored, own_, options_.new_head)) {
      for (std::size_t i = 0; i < theirs->constants.size(); ++i) {
        std::vector<float> values;
        reading_json([&] { flatten(theirs->constants[i], values); });
        spread(values, ours->first_weight + i);
      }
      assign(*ours, addresses[theirs]);
    }
  }

  void by_order() {
    if (!options_.up_to.empty() && !file_.legacy)
      fail("`.up_to` needs the layers' names", architecture_advice);
    const auto order = in_keras_order(own_.parts, file_.layer_count);
    const auto fits = [&](const Part& part, const std::string& dataset) {
      return file_.weights->shape(dataset) == weights_[part.first_weight].second.shape;
    };
    Addresses addresses = file_.legacy ? legacy_by_order(file_, order, options_.new_head, options_.up_to)
                                       : ModernLayers{file_}.assign(order, options_.new_head, fits);
    if (addresses.empty()) fail("the file holds no weights");
    for (const Part* part : order) assign(*part, addresses[part]);
  }

 private:
  static void flatten(const Json& numbers, std::vector<float>& values) {
    if (!numbers.is_array()) return values.push_back(numbers.get<float>());
    for (const Json& inner : numbers) flatten(inner, values);
  }

  /// A Normalization may have one mean and one variance for all its channels.
  void spread(std::vector<float> values, std::size_t weight) {
    auto& [name, array] = weights_[weight];
    if (values.size() != 1 && values.size() != array.size())
      fail("the weight ", name, " needs ", array.size(), " values, but the file has ", values.size());
    values.resize(array.size(), float{values[0]});
    array = in_blocks(array.shape, [values](std::size_t /*first*/) { return values; });
  }

  /// Theano convolves where every other backend correlates.
  static SavedArray flipped(const Part& part, const SavedArray& kernel) {
    if (!part.is({"Conv", "ConvTranspose"})) fail("Tenon does not read Theano's ", part.kind);
    const auto tap = static_cast<std::ptrdiff_t>(kernel.shape.back() * kernel.shape[part.rank()]);
    return reworked(kernel, [tap](std::vector<float>& values) {
      std::ranges::reverse(values);
      for (auto first = values.begin(); first != values.end(); first += tap) std::reverse(first, first + tap);
    });
  }

  void assign(const Part& part, const std::vector<std::string>& datasets) {
    const hdf5::Reader& reader = *file_.weights;
    for (std::size_t i = 0; i < std::min(datasets.size(), part.weight_count); ++i) {
      auto& [name, array] = weights_[part.first_weight + i];
      const auto shape = reader.shape(datasets[i]);
      if (shape.empty() && part.is({"Normalization"})) {
        spread(reader.rows(datasets[i], 0), part.first_weight + i);
        continue;
      }
      if (shape != array.shape) {
        fail("the weight ", name, " must have shape ", shape_text(array.shape), ", but ", shown(datasets[i]),
             " has shape ", shape_text(shape));
      }
      array = in_blocks(
          shape, [&reader, path = datasets[i]](std::size_t first) { return reader.rows(path, first); });
      if (i == 0 && part.rank() > 0 && file_.backend == "theano") array = flipped(part, array);
    }
  }

  const File& file_;
  const Blueprint& own_;
  SavedArrays& weights_;
  const KerasOptions& options_;
};

TENON_COLD TENON_COMPILED void load(const std::filesystem::path& path, NetworkWalk network,
                                    SavedArrays weights, const KerasOptions& options,
                                    FunctionRef<void(const SavedArrays&)> replace) {
  const Blueprint own = BlueprintBuilder::run(network);
  std::optional<File> architecture;
  if (!options.architecture.empty()) {
    const SharedFile source = open_file(options.architecture);
    located(source->name(), [&] {
      if (options.ignore_configuration) fail("`.architecture` cannot go with `.ignore_configuration`");
      if (architecture.emplace(source, options.limits).model.is_null())
        fail("expected a configuration, found only weights");
    });
  }
  const SharedFile source = open_file(path);
  located(source->name(), [&] {
    const File file{source, options.limits};
    Loader loader{file, own, weights, options};
    if (architecture) {
      loader.with_configuration(*architecture);
    } else if (file.model.is_null() || options.ignore_configuration) {
      loader.by_order();
    } else {
      loader.with_configuration(file);
    }
    replace(weights);
  });
}

}  // namespace tenon::detail::keras
