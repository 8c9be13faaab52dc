#include "fuzz.hpp"
#include "tenon/data/arrays/idx.hpp"
#include "tenon/data/arrays/npy.hpp"
#include "tenon/data/arrays/npz.hpp"

using namespace tenon;

namespace {

void read_every_way(const StoredArray& array) {
  attempt([&] { return array.as<std::int16_t>(); });
  attempt([&] { return array.head<float>(8); });
  attempt([&] {
    int count = 0;
    for ([[maybe_unused]] const auto& row : ArrayRows<float>{array}) {
      if (++count == 100) break;  // An array of no values can have any number of rows.
    }
  });
}

}  // namespace

void fuzz(std::string_view bytes) {
  const TemporaryFile file{bytes};
  read_every_way(open_npy(file.path, small_limits));
  read_every_way(open_idx(file.path, small_limits));
  attempt([&] {
    for (const StoredArray& array : NpzReader{file.path, small_limits}) read_every_way(array);
  });
}
