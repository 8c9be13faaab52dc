#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/interop/keras/file.hpp"

// Where a file keeps the weights of the layers that its configuration describes.

namespace tenon::detail::keras {

/// For each layer, the datasets of its slots.
using Addresses = std::map<const Part*, std::vector<std::string>>;

/// What a legacy dataset's name says that it is: "dense_1/kernel_2:0" is a "kernel".
inline std::string role_of(const std::string& dataset) {
  const std::string last = split_path(dataset).back();
  return unnumbered(last.substr(0, last.find(':'))).first;
}

/// A name that tells nothing, such as "param_0", can be any weight's.
inline bool plays(const std::string& dataset, const Slot& slot) {
  constexpr std::string_view known =
      " kernel bias recurrent_kernel pointwise_kernel gamma beta moving_mean moving_variance embeddings ";
  const std::string role = role_of(dataset);
  return role == slot.role || slot.role.empty() || known.find(' ' + role + ' ') == std::string_view::npos;
}

[[noreturn]] inline void report_missing(const Part& part, const Slot& slot) {
  fail("the weight '", slot.role, "' of the layer ", shown(part.name), " is missing");
}

[[noreturn]] inline void report_extra(const std::string& dataset) {
  fail("the tensor ", shown(dataset), " belongs to no layer of the network");
}

/// A nested model lists its trainable weights first, so a weight is known by its layer's name, or failing
/// that by its role and its turn.
inline std::string claim_listed(std::vector<std::string>& unclaimed, const Part& part, const Slot& slot) {
  const std::string folder = '/' + part.name + '/';
  auto found = std::ranges::find_if(unclaimed, [&](const std::string& dataset) {
    const std::size_t within = dataset.find(part.owner + '/') + part.owner.size();
    return dataset.find(folder, within) != std::string::npos && plays(dataset, slot);
  });
  if (found == unclaimed.end())
    found = std::ranges::find_if(unclaimed, [&](const auto& dataset) { return plays(dataset, slot); });
  if (found == unclaimed.end()) report_missing(part, slot);
  std::string dataset = std::move(*found);
  unclaimed.erase(found);
  return dataset;
}

inline Addresses legacy_addresses(const File& file, const std::vector<const Part*>& parts, bool whole,
                                  bool by_name) {
  std::vector<File::ListedLayer> listed = file.listed;
  std::erase_if(listed, [](const auto& layer) { return layer.datasets.empty(); });
  Addresses addresses;
  auto next = listed.begin();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = *parts[i];
    if (by_name) {
      next = std::ranges::find(listed, part.owner, &File::ListedLayer::name);
    } else if (i > 0 && part.position[0] != parts[i - 1]->position[0]) {
      ++next;
    }
    for (const Slot& slot : slots_of(part)) {
      if (next == listed.end()) report_missing(part, slot);
      addresses[&part].push_back(claim_listed(next->datasets, part, slot));
    }
  }
  for (const auto& layer : listed) {
    if (whole && !layer.datasets.empty()) report_extra(layer.datasets[0]);
  }
  return addresses;
}

inline Addresses modern_addresses(const File& file, const std::vector<const Part*>& parts, bool whole) {
  auto unclaimed = file.datasets;
  Addresses addresses;
  for (const Part* part : parts) {
    for (const Slot& slot : slots_of(*part)) {
      const auto found = unclaimed.extract(part->group + slot.path);
      if (!found) report_missing(*part, slot);
      addresses[part].push_back(found.mapped());
    }
    const auto more = unclaimed.lower_bound(part->group);
    if (more != unclaimed.end() && more->first.starts_with(part->group)) report_extra(more->second);
  }
  if (whole && !unclaimed.empty()) report_extra(unclaimed.begin()->second);
  return addresses;
}

/// Unless the blueprint is of the `whole` model, the file may hold more.
inline Addresses addresses_in(const File& file, const Blueprint& stored, bool whole) {
  std::vector<const Part*> parts;
  for_each_part(stored.parts, [&](const Part& part) {
    if (!slots_of(part).empty()) parts.push_back(&part);
  });
  std::ranges::sort(parts, {}, &Part::position);
  if (!file.legacy) return modern_addresses(file, parts, whole);
  // A separate configuration may have other names, so its layers match by position, as they do in Keras.
  return legacy_addresses(file, parts, whole, /*by_name=*/!file.model.is_null());
}

}  // namespace tenon::detail::keras
