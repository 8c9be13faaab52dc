#include "tenon/store/weights.hpp"

#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/npz_writer.hpp"

#if !defined(_WIN32)
#include <sys/resource.h>
#endif

#include <cmath>
#include <csignal>
#include <numeric>

#include "data/files.hpp"
#include "tenon/data/arrays/npy.hpp"
#include "tenon/layers/dense.hpp"
#include "tenon/model/model.hpp"
#include "tenon/reference.hpp"

using namespace tenon;
using namespace files_test;

namespace {

const Weights<> example_weights{{"dense/kernel", {2, 3}, {0, 1, 2, 3, 4, 5}},
                                {"dense/bias", {3}, {-1, 0.1F, 1e-30F}}};

template <int Units = 3>
auto blank() {
  return Model{Sequential{Input<2>{}, Dense<Units>{.kernel_initializer = init::zeros}}, Reference{}};
}

#if !defined(_WIN32)
// Makes writes fail past a size, as a full disk does.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit old_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};
#endif

}  // namespace

TEST_CASE("weights: a round trip is exact, and version 1 still loads") {
  const Folder folder;
  auto saved = blank();
  saved.set_weights(example_weights);
  save_weights(saved, folder / "new/w.npz");
  for (const Path& path : {folder / "new/w.npz", fixture("weights_v1.npz")}) {
    auto model = blank();
    load_weights(model, path);
    CHECK(model.weights() == example_weights);
  }
}

TEST_CASE("weights: a tensor of many chunks passes whole, from any type of number") {
  const Folder folder;
  constexpr std::size_t units = 70'001;
  std::vector<std::int32_t> counted(2 * units);
  std::iota(counted.begin(), counted.end(), 0);
  write_npz(folder / "w.npz",
            {{"format_version", 1},
             {"dense/bias", std::vector(units, 0.5)},
             {"dense/kernel", {counted, {2, units}}}},
            {.compressed = true});
  auto model = blank<units>();
  load_weights(model, folder / "w.npz");
  save_weights(model, folder / "w.npz");
  CHECK(flat(NpzReader{folder / "w.npz"}["dense/kernel"].as<std::int32_t>()) == counted);
  CHECK(read_weights(folder / "w.npz").back().values == std::vector(units, 0.5F));
}

TEST_CASE("weights: a file that cannot be loaded is named, and the model is unchanged") {
  const Folder folder;
  auto model = blank();
  write_npz(folder / "w.npz", {{"format_version", 2}, {"dense/bias", 1}});
  CHECK_REFUSED("w.npz: its format version is 2", load_weights(model, folder / "w.npz"));
  CHECK_REFUSED("stored.npz: not a Tenon weights file", load_weights(model, fixture("stored.npz")));
  std::string damaged = content(fixture("weights_v1.npz"));
  damaged[damaged.rfind("\x93NUMPY") + 128] ^= 1;
  CHECK_REFUSED("w.npz: array 'dense/bias': corrupt", load_weights(model, folder.write("w.npz", damaged)));
  CHECK(model.weights() == blank().weights());
  auto wider = blank<4>();
  CHECK_REFUSED("weights_v1.npz: the weight dense/kernel must have shape (2, 4)",
                load_weights(wider, fixture("weights_v1.npz")));
}

TEST_CASE("weights: a failed save leaves the old file, and nothing else") {
  const Folder folder;
  const Path path = folder.write("w.npz", "old");
  CHECK_REFUSED("'x' holds nan", write_weights(path, Weights<>{{"x", {1}, {NAN}}}));
  CHECK_REFUSED("w.npz/w.npz: cannot write", write_weights(folder / "w.npz/w.npz", example_weights));
  CHECK_REFUSED("it is a folder", write_weights(folder.path(), example_weights));
#if !defined(_WIN32)
  for (const std::size_t size : {100, 100'000}) {  // Smaller and larger than a stream's buffer.
    const auto on_full_disk = [](auto write) {
      const FileSizeLimit limit{64};
      return refusal(write);
    };
    const std::vector<float> values(size);
    CHECK(on_full_disk([&] {
            write_weights(path, Weights<>{{"x", {size}, values}});
          }).ends_with("File too large"));
    CHECK(on_full_disk([&] { write_npy(path, values); }).ends_with("w.npz: cannot write: File too large"));
  }
#endif
  CHECK(content(path) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator{folder.path()}, {}) == 1);
}

#if !defined(_WIN32)
TEST_CASE("weights: saving keeps a file's permissions, and writes through a link") {
  const Folder folder;
  const Path path = folder.write("w.npz", "old");
  constexpr auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  permissions(path, owner_only);
  create_symlink(path, folder / "latest.npz");
  write_weights(folder / "latest.npz", example_weights);
  CHECK(read_weights(path) == example_weights);
  CHECK(status(path).permissions() == owner_only);
}
#endif
