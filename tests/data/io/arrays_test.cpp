#include <cmath>
#include <cstdint>
#include <limits>
#include <locale>
#include <ranges>

#include "data/files.hpp"
#include "tenon/core/random.hpp"
#include "tenon/core/shape.hpp"
#include "tenon/data/arrays/idx.hpp"
#include "tenon/data/arrays/mnist.hpp"
#include "tenon/data/arrays/npy.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/npz_shards.hpp"
#include "tenon/data/arrays/npz_writer.hpp"
#include "tenon/data/io/zip_writer.hpp"
#include "tenon/model/predictions.hpp"

using namespace tenon;
using namespace files_test;
using namespace std::string_literals;

namespace {

const std::vector<int> grid{0, 1, 2, 3, 4, 5};

static_assert(std::ranges::input_range<NpyReader<float>> && std::ranges::random_access_range<NpzReader>);

std::string npy_with(const std::string& entries) {
  const std::string header = "{" + entries + "}";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + std::string(8, '\0');
}

}  // namespace

TEST_CASE("npy: every dtype, byte order, version and header spelling") {
  const NpzReader npz{fixture("grids.npz")};
  CHECK(npz.size() == 29);
  for (const StoredArray& array : npz) {
    CAPTURE(array.name());
    CHECK(array.shape() == Sizes{2, 3});
    CHECK(flat(array.as<int>()) == grid);
    CHECK(flat(array.as<float>()) == std::vector<float>(grid.begin(), grid.end()));
    CHECK(flat(array.head<int>(4)) == std::vector{0, 1, 2, 3});
  }
  CHECK(npz[">f2"].dtype().name() == "float16");
  CHECK(npz["<u8"].dtype().name() == "uint64");
}

TEST_CASE("npy: scalars, empty arrays, extremes and Fortran order") {
  const NpzReader npz{fixture("mixed.npz")};
  CHECK(sizes(npz["scalar"].as<float>()).empty());
  CHECK(flat(npz["scalar"].as<float>()) == std::vector{42.0F});
  CHECK(sizes(npz["empty"].as<float>()) == Sizes{0, 3});
  CHECK(flat(npz["flags"].as<int>()) == std::vector{1, 0});
  CHECK(flat(npz["labels"].as<std::int64_t>()) == std::vector<std::int64_t>{(1LL << 53) + 1, INT64_MIN});
  const auto halves = flat(npz["halves"].as<float>());
  CHECK(std::vector(halves.begin(), halves.end() - 1) == std::vector{-1.5F, 65504.0F, 0x1p-24F, INFINITY});
  CHECK(std::isnan(halves.back()));
  const auto transposed = npz["transposed"].as<int>();
  REQUIRE(sizes(transposed) == Sizes{4, 3, 2});
  for (int i = 0; i < 24; ++i) CHECK(transposed(i % 4, i / 4 % 3, i / 12) == i);
}

TEST_CASE("npy: Fortran order in any shape, whole or its head") {
  const Folder folder;
  const auto check = [&]<class T>(const Sizes& shape, T /*type*/) {
    const std::string extents = detail::shape_text(shape);
    CAPTURE(extents);
    std::vector<T> expected(detail::element_count(shape));
    std::string values(expected.size(), '\0');
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::size_t in_c_order = 0, rest = i;
      for (const std::size_t extent : shape)
        in_c_order = (in_c_order * extent) + (std::exchange(rest, rest / extent) % extent);
      expected[in_c_order] = static_cast<T>(i % 251);
      values[i] = static_cast<char>(i % 251);
    }
    const std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': " + extents + "}";
    const StoredArray array =
        open_npy(folder.write("a.npy", std::string{"\x93NUMPY\1\0", 8} +
                                           detail::to_little_endian(header.size(), 2) + header + values));
    CHECK(flat(array.as<T>()) == expected);
    expected.resize(expected.size() * 2 / 3);
    CHECK(flat(array.head<T>(expected.size())) == expected);
  };
  const Random random{Seed{1}};
  for (std::uint64_t n = 0; n < 60; ++n) {
    Sizes shape{1 + random.fork(n).below(0, 100)};
    for (std::uint64_t axis = 1; axis <= n % 4; ++axis) shape.push_back(1 + random.fork(n).below(axis, 9));
    check(shape, 0);
  }
  check({0, 3}, 0);
  check({3, 5000}, 0);
  // As doubles these outgrow the buffer, and so does one column of the second.
  check({1100, 10, 100}, 0.0);
  check({1'100'000, 2}, 0.0);
}

TEST_CASE("npy: a value that the type cannot hold is an error") {
  const Folder folder;
  const auto saved = [&](const ArrayRef& array) {
    write_npy(folder / "a.npy", array);
    return open_npy(folder / "a.npy");
  };
  CHECK_REFUSED("a.npy: element 1 is 2.5, which int32", saved(std::vector{1.0, 2.5}).as<int>());
  CHECK_REFUSED("is 256, which uint8", saved(256).as<std::uint8_t>());
  CHECK_REFUSED("is -1, which uint8", saved(-1).as<std::uint8_t>());
  CHECK_REFUSED("is nan", saved(NAN).as<int>());
  CHECK_REFUSED("int64 cannot", saved(0x1p63).as<std::int64_t>());
  CHECK_REFUSED("int64 cannot", saved(UINT64_MAX).as<std::int64_t>());
  CHECK_REFUSED("is 1e+300, which float32", saved(1e300).as<float>());
  CHECK(saved(-0x1p63).as<std::int64_t>()() == INT64_MIN);
  CHECK(saved(255.0F).as<std::uint8_t>()() == 255);
  CHECK(saved(HUGE_VAL).as<float>()() == INFINITY);
}

TEST_CASE("npy: lengths are checked before anything is allocated") {
  const Folder folder;
  const auto read = [&](const std::string& shape) {
    return read_npy(
        folder.write("a.npy", npy_with("'descr': '<f4', 'fortran_order': False, 'shape': " + shape)));
  };
  CHECK(read("(2,)").size() == 2);
  CHECK_REFUSED("a.npy: truncated: expected 12 bytes for float32 (3,), but at most 8", read("(3,)"));
  CHECK_REFUSED("expected 17179869184 bytes", read("(4294967296,)"));
  CHECK_REFUSED("too large to exist", read("(4294967296, 4294967296)"));
  CHECK_REFUSED("corrupt NPY header", read("(-1,)"));
  CHECK_REFUSED("expected the keys", read_npy(folder.write("a.npy", npy_with("'descr': '<f4'"))));
  CHECK_REFUSED("ReadLimits::array_bytes", read_npy(fixture("grid.npy"), {.array_bytes = 23}));
  CHECK(read_npy(fixture("grid.npy"), {.array_bytes = 24}).size() == 6);
}

TEST_CASE("npy: the wrong file is named as such") {
  CHECK_REFUSED("absent.npy: cannot open: No such file", read_npy(fixture("absent.npy")));
  CHECK_REFUSED("found a folder", read_npy(fixture("")));
  CHECK_REFUSED("found a ZIP archive", read_npy(fixture("stored.npz")));
  CHECK_REFUSED("grid.npy: expected a ZIP archive", NpzReader{fixture("grid.npy")});
  CHECK_REFUSED("not an IDX file", read_idx(fixture("grid.npy")));
}

TEST_CASE("npy: the header does not depend on the locale") {
  struct Grouped : std::numpunct<char> {
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const Folder folder;
  const std::locale old = std::locale::global({std::locale::classic(), new Grouped});
  write_npy(folder / "a.npy", std::vector<int>(1000));
  std::locale::global(old);
  CHECK(content(folder / "a.npy").find("(1000,)") != std::string::npos);
}

TEST_CASE("npy: the writer's bytes are NumPy's, from arrays of any layout and expressions") {
  const Folder folder;
  const xt::xarray<std::int64_t> rows{{0, 1, 2}, {3, 4, 5}};
  const xt::xarray<std::int64_t, xt::layout_type::column_major> columns = rows;
  const Predictions<std::int64_t, Shape<3>> predicted{{0, 1, 2, 3, 4, 5}};  // Its shape() is a temporary.
  for (const ArrayRef& array :
       {ArrayRef{rows}, ArrayRef{columns}, ArrayRef{rows + rows - rows}, ArrayRef{predicted}}) {
    write_npy(folder / "a.npy", array);
    CHECK(content(folder / "a.npy") == content(fixture("grid.npy")));
  }
  CHECK_REFUSED("6 values do not make an array of shape (4,)", ArrayRef(grid, {4}));
}

TEST_CASE("rows of NPY, IDX and Fortran arrays") {
  const auto check = [](const ArrayRows<int>& rows) {
    std::vector<std::vector<int>> all;
    for (const auto& row : rows) all.push_back(flat(row));
    CHECK(all == std::vector<std::vector<int>>{{0, 1, 2}, {3, 4, 5}});
    CHECK(rows.size() == 2);
  };
  check(NpyReader<int>{fixture("grid.npy")});
  check(IdxReader<int>{fixture("grid.idx.gz")});
  check(ArrayRows<int>{NpzReader{fixture("grids.npz")}["fortran"]});
  CHECK_REFUSED("a single number", ArrayRows<int>{NpzReader{fixture("mixed.npz")}["scalar"]});
}

TEST_CASE("npz: every form of archive") {
  for (const std::string& name :
       std::vector<std::string>{"stored.npz", "deflated.npz", "descriptors.npz", "zip64.npz"}) {
    CAPTURE(name);
    const NpzReader npz{fixture(name)};
    CHECK(flat(npz["b"].as<int>()) == std::vector{6, 7, 8, 9, 10, 11});
    CHECK(flat(npz["a"].as<int>()) == grid);
  }
  CHECK(NpzReader{fixture("empty.npz")}.size() == 0);
  CHECK_REFUSED("expected an array named 'c', found 'a', 'b'", NpzReader{fixture("stored.npz")}["c"]);
}

TEST_CASE("npz: a refused member does not block the others") {
  const NpzReader npz{fixture("mixed.npz")};
  for (const std::string& kind : std::vector<std::string>{"object", "structured", "complex", "string"}) {
    CHECK_THROWS_WITH_AS(static_cast<void>(npz[kind].as<float>()),
                         doctest::Contains((kind + " dtype").c_str()), Unsupported);
  }
  CHECK(flat(npz["arr_0"].as<int>()) == grid);
}

TEST_CASE("a file cut anywhere is refused, and a damaged archive never gives other values") {
  const Folder folder;
  const auto check = [&](const std::string& name, bool has_checksum, auto read) {
    CAPTURE(name);
    const std::string whole = content(fixture(name));
    for (std::size_t at = 0; at < whole.size(); ++at) {
      CAPTURE(at);
      CHECK_REFUSED(name.c_str(), read(folder.write(name, whole.substr(0, at))));
      if (!has_checksum) continue;
      std::string damaged = whole;
      damaged[at] ^= 4;
      refusal([&] { CHECK(flat(read(folder.write(name, damaged))) == grid); });
    }
  };
  check("grid.npy", false, [](const Path& path) { return read_npy<int>(path); });
  check("grid.idx.gz", true, [](const Path& path) { return read_idx<int>(path); });
  for (const std::string& name : std::vector<std::string>{"stored.npz", "deflated.npz", "zip64.npz"}) {
    check(name, true, [](const Path& path) { return NpzReader{path}["a"].as<int>(); });
  }
}

TEST_CASE("npz: random arrays survive a round trip") {
  const Folder folder;
  for (std::uint64_t trial = 0; trial < 12; ++trial) {
    const Random random{Seed{trial}};
    Sizes shape(trial % 4);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = random.below(axis, 70);
    auto reals = xt::xarray<double>::from_shape(shape);
    for (std::size_t i = 0; i < reals.size(); ++i) reals.data()[i] = random.uniform(i);
    const std::vector<std::int64_t> integers{static_cast<std::int64_t>(random.bits(0))};
    write_npz(folder / "a.npz", {{"réels", reals}, {"layer/bias", integers}}, {.compressed = trial % 3 == 0});
    const NpzReader npz{folder / "a.npz"};
    CHECK(npz["réels"].shape() == shape);
    CHECK(flat(npz["réels"].as<double>()) == flat(reals));
    CHECK(flat(npz["réels"].as<float>()) == std::vector<float>(reals.begin(), reals.end()));
    CHECK(flat(npz["layer/bias"].as<std::int64_t>()) == integers);
  }
  write_npz(folder / "a.npz", {});
  CHECK(content(folder / "a.npz") == content(fixture("empty.npz")));
  CHECK_REFUSED("array 'x': the name is used twice", write_npz(folder / "a.npz", {{"x", 1}, {"x", 2}}));
}

TEST_CASE("shards: natural order, no junk, and errors that name the shard") {
  const Folder folder;
  CHECK_REFUSED("expected .npz files", npz_shards(folder.path()));
  CHECK_REFUSED("cannot list the folder", npz_shards(folder / "absent"));
  for (const char* junk : {".DS_Store", "._shard_2.npz", "README.md", "old.npz/x"})
    folder.write(junk, "junk");
  for (const int n : {10, 2, 1}) {
    write_npz(folder / ("shard_" + std::to_string(n) + ".npz"),
              {{"input", {grid, {3, 2}}}, {"output", std::vector{n, n, n}}});
  }
  const auto shards = npz_shards(folder.path());
  std::vector<int> order;
  for (const NpzShard& shard : shards) {
    const auto [input, target] = shard.load<float, int>();
    CHECK(sizes(input) == Sizes{3, 2});
    order.push_back(target(0));
  }
  CHECK(order == std::vector{1, 2, 10});
  CHECK(shards[2].load().origin(1) == (folder / "shard_10.npz, sample 1").string());
  CHECK_REFUSED("shard_1.npz: expected an array named 'x'",
                npz_shards(folder.path(), {.input = "x"})[0].load());
  write_npz(shards[0].path, {{"input", {grid, {3, 2}}}, {"output", grid}});
  CHECK_REFUSED("shard_1.npz: expected as many targets as inputs", shards[0].load());
}

TEST_CASE("mnist: a folder of IDX files, or Keras's archive") {
  const Folder folder;
  const std::string images = "\0\0\10\3\0\0\0\2\0\0\0\1\0\0\0\3\0\1\2\3\4\5"s;
  const std::string labels = "\0\0\10\1\0\0\0\2\7\11"s;
  folder.write("train-images-idx3-ubyte", images);
  folder.write("train-labels.idx1-ubyte", labels);
  folder.write("t10k-images.idx3-ubyte.gz", images);
  CHECK_REFUSED("t10k-labels-idx1-ubyte", load_mnist(folder.path()));
  folder.write("t10k-labels-idx1-ubyte.gz", "\0\0\10\1\0\0\0\1\7"s);
  CHECK_REFUSED("expected labels for 2 images, found shape (1,)", load_mnist(folder.path()));
  folder.write("t10k-labels-idx1-ubyte.gz", labels + "x");
  CHECK_REFUSED("1 bytes follow", load_mnist(folder.path()));
  folder.write("t10k-labels-idx1-ubyte.gz", labels);
  const ArrayRef x{grid, {2, 1, 3}};
  const ArrayRef y{std::vector{7, 9}};
  write_npz(folder / "mnist.npz", {{"x_test", x}, {"x_train", x}, {"y_train", y}, {"y_test", y}});
  for (const Path& path : {folder.path(), folder / "mnist.npz"}) {
    const Mnist mnist = load_mnist(path);
    CHECK(sizes(mnist.train_images) == Sizes{2, 1, 3});
    CHECK(flat(mnist.test_images) == std::vector<std::uint8_t>(grid.begin(), grid.end()));
    CHECK(flat(mnist.test_labels) == std::vector<std::uint8_t>{7, 9});
  }
}

TEST_CASE("mnist: other types and Fortran order are read as any array is") {
  const Folder folder;
  const auto save = [&](const ArrayRef& labels) {
    const ArrayRef x{grid, {2, 1, 3}};
    write_npz(folder / "a.npz", {{"x_train", x}, {"y_train", labels}, {"x_test", x}, {"y_test", labels}});
    return folder / "a.npz";
  };
  CHECK(flat(load_mnist(save(std::vector{0.0, 255.0})).train_labels) == std::vector<std::uint8_t>{0, 255});
  CHECK_REFUSED("'y_train': element 1 is 256, which uint8", load_mnist(save(std::vector{1, 256})));
  CHECK_REFUSED("element 0 is 0.5, which uint8", load_mnist(save(std::vector{0.5F, 1.0F})));

  const std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 4)}";
  std::string images = "\x93NUMPY\1\0"s + detail::to_little_endian(header.size(), 2) + header;
  for (char value = 0; value < 24; ++value) images += value;
  write_npy(folder / "y.npy", std::vector{7, 9});
  const std::string labels = content(folder / "y.npy");
  AtomicFile file{folder / "fortran.npz"};
  detail::NpzArchive archive{file};
  for (const std::string name : {"x_train", "y_train", "x_test", "y_test"}) {
    const std::string& npy = name[0] == 'x' ? images : labels;
    archive.add(name, zip_source_buffer(archive.get(), npy.data(), npy.size(), 0), false);
  }
  archive.close();
  file.commit();
  const Mnist mnist = load_mnist(folder / "fortran.npz");
  CHECK(sizes(mnist.train_images) == Sizes{2, 3, 4});
  CHECK(flat(mnist.train_images) == flat(open_npy(folder.write("x.npy", images)).as<std::uint8_t>()));
}
