#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "tenon/mpi/deal.hpp"
#include "tenon/mpi/process_group.hpp"
#include "tenon/train/batches/batch_source.hpp"
#include "tenon/train/batches/data_checks.hpp"

namespace tenon {

/// A data set that is already this rank's own share. It borrows an lvalue, and owns an rvalue.
template <class Data>
struct Sharded {
  Data data;
};

template <class Data>
Sharded(Data&&) -> Sharded<Data>;

namespace detail {

template <class Data>
inline constexpr bool is_sharded = false;
template <class Data>
inline constexpr bool is_sharded<Sharded<Data>> = true;

template <class Data>
struct ElementsOf<Sharded<Data>> : ElementsOf<std::remove_reference_t<Data>> {};
template <class Data>
struct ElementsOf<const Sharded<Data>> : ElementsOf<std::remove_reference_t<const Data>> {};

/// `share` is this rank's part of the data: dealt out, or else `sharded` by the user.
std::unique_ptr<BatchSource> shared_source(MpiGroup& group, TrainingStep& step, Task task,
                                           std::unique_ptr<AnyDataset> share, bool sharded,
                                           std::uint64_t& passes);

template <class Data>
std::unique_ptr<BatchSource> open_source(MpiGroup& group, TrainingStep& step, Task task, Data& data,
                                         std::uint64_t& passes) {
  constexpr bool sharded = is_sharded<std::remove_const_t<Data>>;
  auto share = [&] {
    if constexpr (sharded) {
      return tenon::dataset(data.data);
    } else {
      return Pipeline{detail::deal(detail::stage_of(data), group.rank(), group.size()),
                      detail::recipe_of(data)};
    }
  }();
  return shared_source(group, step, task, std::make_unique<DatasetOf<decltype(share)>>(std::move(share)),
                       sharded, passes);
}

}  // namespace detail
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/mpi/batch_source.ipp"
#endif
