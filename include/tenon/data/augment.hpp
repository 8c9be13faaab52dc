#pragma once

#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tenon/core/random.hpp"
#include "tenon/data/augment/geometry.hpp"
#include "tenon/data/augment/intensity.hpp"
#include "tenon/data/pipeline/adaptors/map.hpp"

namespace tenon {

/// One step of augmentation, which changes an image in place. If it declares `moves_pixels`, it is also
/// applied to the image's mask, with the same random numbers.
template <class Step>
concept AugmentStep = std::invocable<const Step&, NdBuffer<float>&, Random>;

namespace detail {

template <class Step>
concept MovesPixels = Step::moves_pixels;

template <class T, Numbers Array>
NdBuffer<T> as_buffer(Array& array) {
  if constexpr (std::same_as<Array, NdBuffer<T>>) {
    return std::move(array);
  } else {
    return {array, shape_of(array)};
  }
}

template <class... Steps>
struct Augmenter {
  std::tuple<Steps...> steps;

  template <class Element>
  auto operator()(Element element, Random random, const Origin& origin) const {
    static_assert(Labelled<Element> || Numbers<Element>,
                  "augment takes images, or [image, target] pairs: decode the elements first.");
    if (origin.batched) fail("augment works on single images: put it before batch");
    try {
      if constexpr (Weighted<Element>) {
        auto& [input, target, weight] = element;
        auto moved =
            std::pair{follow(target, shape_of(input), random), follow(weight, shape_of(input), random)};
        return WeightedSample{transform(input, random), std::move(moved.first), std::move(moved.second)};
      } else if constexpr (Labelled<Element>) {
        auto& [input, target] = element;
        auto moved = follow(target, shape_of(input), random);
        return Sample{transform(input, random), std::move(moved)};
      } else {
        return transform(element, random);
      }
    } catch (const Error& error) {
      fail(origin.text(), ": ", error.what());
    }
  }

  template <class Visit>
  void for_each_step(Random random, Visit visit) const {
    std::uint64_t index = 0;
    std::apply([&](const auto&... step) { (visit(step, random.fork(index++)), ...); }, steps);
  }

  template <class Array>
  NdBuffer<float> transform(Array& input, Random random) const {
    auto image = as_buffer<float>(input);
    for_each_step(random, [&](const auto& step, Random own) { step(image, own); });
    return image;
  }

  // A target or a weight with two axes or more is a mask, which must stay aligned with its image.
  template <class Target>
  auto follow(Target& target, const Extents& image, Random random) const {
    if constexpr (Shaped<Target> && (MovesPixels<Steps> || ...)) {
      auto mask = as_buffer<NumberOf<Target>>(target);
      const Extents shape = mask.shape();
      if (shape.size() < 2) return mask;
      if (shape[0] != image[0] || shape[1] != image[1]) {
        fail("cannot flip or crop a target of shape ", shape_text(shape), " along with an image of shape ",
             shape_text(image));
      }
      for_each_step(random, [&]<class Step>(const Step& step, [[maybe_unused]] Random own) {
        if constexpr (MovesPixels<Step>) step(mask, own);
      });
      return mask;
    } else {
      return std::move(target);
    }
  }
};

}  // namespace detail

/// Converts each image to float and applies the steps in order, on worker threads. What happens to an image
/// depends only on the seed, the epoch and its place.
template <AugmentStep... Steps>
auto augment(Seed seed, Workers workers, Steps... steps) {
  return detail::mapping<detail::Work::parallel>(detail::Augmenter<Steps...>{{std::move(steps)...}}, seed,
                                                 workers.count);
}

template <AugmentStep... Steps>
auto augment(Seed seed, Steps... steps) {
  return augment(seed, Workers{}, std::move(steps)...);
}

}  // namespace tenon
