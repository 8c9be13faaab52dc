#include <cstdint>

#include "data/files.hpp"
#include "data/image/pixels.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/file_format.hpp"
#include "tenon/data/image/image_folder.hpp"
#include "tenon/data/image/image_pairs.hpp"
#include "tenon/data/image/normalize.hpp"
#include "tenon/data/image/read.hpp"
#include "tenon/data/image/resize.hpp"
#include "tenon/data/image/write.hpp"
#include "tenon/data/pipeline/adaptors/map.hpp"
#include "tenon/data/records/example.hpp"
#include "tenon/data/records/tfrecord.hpp"

using namespace tenon;
using namespace files_test;

namespace {

template <class T = std::uint8_t>
xt::xarray<T> expected_image(std::string_view name) {
  return NpzReader{fixture("images.npz")}[name].as<T>();
}

template <class T>
concept Interpolable = requires(const T& pixels) { resize(pixels, {1, 1}, Interpolation::bilinear); };
static_assert(Interpolable<Image> && !Interpolable<Mask>);
static_assert(Traceable<Sample<Image, Mask>>);

}  // namespace

TEST_CASE("png: every colour type and depth, interlaced or not") {
  int count = 0;
  for (const Record& record : TfRecordReader{fixture("png_forms.tfrecord")}) {
    const Example form{record};
    const int type = form["colour_type"].number<int>();
    const int depth = form["depth"].number<int>();
    ++count;
    CAPTURE(type);
    CAPTURE(depth);
    const std::string_view png = form["png"].bytes();
    const auto samples = flat(form["samples"].as<std::uint16_t>());
    CHECK(flat(decode_image(png)) == flat(form["rgb"].raw<std::uint8_t>({5, 7, 3})));
    if (type == 0 || type == 3) CHECK(flat(decode_mask(png)) == samples);
    if (type == 2) CHECK_REFUSED("found the colour", decode_mask(png));
    if (type == 3) continue;
    auto stretched = samples;
    for (auto& sample : stretched) sample *= 65535 / ((1 << depth) - 1);
    CHECK(flat(decode_image<std::uint16_t>(png, Channels::as_stored)) == stretched);
  }
  CHECK(count == 30);
}

TEST_CASE("images: the same pixels as Pillow") {
  CHECK(read_image(fixture("photo.png")) == expected_image("photo"));
  CHECK(flat(read_image(fixture("photo.png"), Channels::grey)) == flat(expected_image("grey")));
  CHECK(read_image(fixture("mask.png"), Channels::as_stored) == expected_image("mask_rgba"));
  CHECK(read_mask(fixture("mask.png")) == expected_image<std::uint16_t>("classes"));
  for (const std::string& name :
       std::vector<std::string>{"baseline.jpg", "progressive.jpg", "grey.jpg", "cmyk.jpg"}) {
    CAPTURE(name);
    CHECK(largest_difference(read_image(fixture(name)), expected_image(name)) == 0);
  }
  CHECK(sizes(read_image(fixture("grey.jpg"), Channels::as_stored)) == Sizes{5, 7, 1});
  CHECK(read_image<std::uint16_t>(fixture("grey.jpg"), Channels::rgba)(0, 0, 3) == 65535);
}

TEST_CASE("images: content decides the format, and bad files are refused") {
  const Folder folder;
  CHECK(read_image(folder.write("é.jpg", content(fixture("photo.png")))) == expected_image("photo"));
  CHECK(file_format(folder / "é.jpg") == FileFormat::png);
  CHECK_REFUSED("grid.npy: expected a PNG, JPEG, BMP, GIF or WebP image", read_image(fixture("grid.npy")));
  CHECK_REFUSED("grey.jpg: expected a PNG mask", read_mask(fixture("grey.jpg")));
  for (const std::string& name : std::vector<std::string>{"photo.png", "baseline.jpg", "progressive.jpg"}) {
    CAPTURE(name);
    CHECK_REFUSED("35 pixels (5 high, 7 wide) is over the limit",
                  read_image(fixture(name), Channels::rgb, {.image_pixels = 34}));
    const std::string whole = content(fixture(name));
    const std::size_t needed = whole.size() - (whole.starts_with("\x89PNG") ? 12 : 0);  // Not the end mark.
    for (std::size_t at = 4; at < needed; ++at) CHECK_REFUSED("truncated", decode_image(whole.substr(0, at)));
  }
  const std::string whole = content(fixture("photo.png"));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    refusal([&] {
      const Image decoded = decode_image(damaged);
      CHECK(decoded == expected_image("photo"));
    });
  }
}

TEST_CASE("jpeg: endless scans are refused") {
  std::string jpeg = content(fixture("progressive.jpg"));
  const std::size_t start = jpeg.find("\xff\xda", jpeg.find("\xff\xda") + 2);
  std::string scan = jpeg.substr(start, jpeg.find("\xff\xc4", start) - start);
  scan[9] = 0;  // At full precision, a scan may be repeated.
  for (int n = 0; n < 500; ++n) jpeg.insert(start, scan);
  CHECK_REFUSED("more than 500 scans", decode_image(jpeg));
}

TEST_CASE("png: round trips") {
  const Folder folder;
  for (std::size_t channels = 1; channels <= 4; ++channels) {
    const Random random{Seed{channels}};
    auto deep =
        xt::xarray<std::uint16_t>::from_shape({1 + random.below(0, 20), 1 + random.below(1, 20), channels});
    for (std::size_t i = 0; i < deep.size(); ++i) deep.data()[i] = static_cast<std::uint16_t>(random.bits(i));
    CHECK(decode_image<std::uint16_t>(encode_png(deep), Channels::as_stored) == deep);
    const Image shallow = deep;
    write_png(folder / "a.png", shallow);
    CHECK(read_image(folder / "a.png", Channels::as_stored) == shallow);
  }
  const Mask mask{{{0, 1, 1}, {2, 0, 1}}};
  const std::vector<Colour> palette{{1, 2, 3}, {40, 50, 60}, {7, 8, 9}};
  write_png(folder / "a.png", mask, palette);
  CHECK(read_mask(folder / "a.png") == mask);
  CHECK(read_image(folder / "a.png")(0, 1, 2) == 60);
  CHECK(flat(decode_mask(encode_png(Image{{{3, 3, 3}, {5, 5, 5}}}))) == std::vector<std::uint16_t>{3, 5});
  CHECK_REFUSED("a.png: the class at row 1, column 0 is 2",
                write_png(folder / "a.png", mask, std::span{palette}.first(2)));
  CHECK_REFUSED("found float32", encode_png(xt::xarray<float>::from_shape({2, 2})));
}

TEST_CASE("resize: the same values as TensorFlow") {
  for (const std::string& name : std::vector<std::string>{"smaller", "larger"}) {
    const auto expected = expected_image<float>(name);
    const Resolution size{expected.shape()[0], expected.shape()[1]};
    CHECK(largest_difference(resize(expected_image("photo"), size), expected) < 1e-4);
    const auto classes = expected_image<std::uint16_t>(name + "_classes");
    CHECK(resize(read_mask(fixture("mask.png")), size) == classes);
    CHECK(largest_difference(resize(expected_image("classes"), size, Interpolation::nearest), classes) == 0);
  }
  CHECK_REFUSED("at least one pixel", resize(expected_image("photo"), {0, 4}));
}

TEST_CASE("equalisation and mean subtraction work on each channel") {
  const Image image{{{10, 7, 0}, {10, 7, 1}, {20, 7, 2}}, {{30, 7, 3}, {30, 7, 4}, {200, 7, 5}}};
  // Channel 0 has 2, 3, 5 and 6 values up to each level, and the darkest 2 go to 0: quarters of 255.
  CHECK(equalize_histogram(image) ==
        Image{{{0, 7, 0}, {0, 7, 51}, {64, 7, 102}}, {{191, 7, 153}, {191, 7, 204}, {255, 7, 255}}});
  CHECK(channel_means(image) == std::vector{50.0F, 7.0F, 2.5F});
  const auto centred = subtract_mean(image, {50, 7, 2.5F});
  CHECK(std::vector(centred.end() - 3, centred.end()) == std::vector{150.0F, 0.0F, 2.5F});
  CHECK_REFUSED("expected 3 means", subtract_mean(image, {1, 2}));
}

TEST_CASE("image pairs: the ways in which people write a list") {
  const Folder folder;
  const Path image = folder.write("set/my images/é 1.png", content(fixture("photo.png")));
  const Path mask = folder.write("set/masks/é 1.png", content(fixture("mask.png")));
  const auto check = [&](const std::string& list, const Path& root) {
    CAPTURE(list);
    const auto pairs = image_pairs(folder.write("set/list.txt", list), {.root = root});
    REQUIRE(pairs.size() == 1);
    CHECK(pairs[0].image == image);
    CHECK(pairs[0].mask == mask);
  };
  for (const std::string& delimiter : std::vector<std::string>{" ", "  ", "\t", ",", ", ", ";"}) {
    check("my images/é 1.png" + delimiter + "masks/é 1.png", "");
    check("\xef\xbb\xbfThe list\r\n\r\n/far/my images/é 1.png" + delimiter + "/far/masks/é 1.png  \r\n\r\n",
          folder / "set");
  }
  check("# pairs\n,image,mask\n0,\"my images/é 1.png\",masks/é 1.png\n,,\n", "");
  check("mask;image\nmasks/é 1.png;my images/é 1.png\n", "");
  check("image_path mask_image\nD:\\far\\my images\\é 1.png D:\\far\\masks\\é 1.png\n", folder / "set");

  const ImagePair pair{image, mask};
  const auto [pixels, classes] = pair.load();
  CHECK(pixels == expected_image("photo"));
  CHECK(classes == expected_image<std::uint16_t>("classes"));
  CHECK(pair.load().origin(0).ends_with(mask.string()));
}

TEST_CASE("image pairs: errors name the line or the files") {
  const Folder folder;
  folder.write("a.png", content(fixture("photo.png")));
  write_png(folder / "m.png", Image{{1, 2}, {3, 4}});
  const auto pairs = [&](const std::string& list, const Path& root = {}) {
    return image_pairs(folder.write("list.txt", list), {.root = root});
  };
  CHECK_REFUSED("m.png: expected a mask of size (5, 7) like its image", pairs("a.png m.png")[0].load());
  CHECK_REFUSED("list.txt: line 2: expected an image and a mask, found 1", pairs("a.png m.png\na.png"));
  CHECK_REFUSED("/far/a.png; if the data set is elsewhere", pairs("/far/a.png /far/m.png"));
  CHECK_REFUSED("masks/a.png", pairs("/far/a.png /far/masks/a.png", folder.path()));
  CHECK_REFUSED("none of its images is under", pairs("/far/b.png /far/m.png", folder.path()));
  folder.write("é.png", content(fixture("photo.png")));
  CHECK_REFUSED("accents decomposed", pairs("e\xcc\x81.png m.png"));
  CHECK_REFUSED("found none", pairs("image,mask\n"));
}

TEST_CASE("image folder: a class for each folder") {
  const Folder folder;
  CHECK_REFUSED("found no such images", image_folder(folder.path()));
  for (const char* name :
       {"dog/10.PNG", "dog/2.png", "cat/old/1.jpg", "cat/._1.jpg", "cat/Thumbs.db", ".git/1.png"}) {
    folder.write(name, content(fixture("photo.png")));
  }
  const auto [classes, images] = image_folder(folder.path());
  CHECK(classes == std::vector<std::string>{"cat", "dog"});
  REQUIRE(images.size() == 3);
  CHECK(images[0].label == 0);
  CHECK(images[1].path == folder / "dog/2.png");
  CHECK(images[2].load().target == 1);
  CHECK(images[2].load().input == expected_image("photo"));
  CHECK(image_folder(folder.path(), {"dog", "cat"}).images[2].label == 1);
  CHECK_REFUSED("'dog' is listed twice", image_folder(folder.path(), {"dog", "cat", "dog"}));
  auto labels = images | map([](const LabelledImage& file) { return Sample{0, file.label}; });
  CHECK((*labels.begin()).origin() == images[0].path.string());
  CHECK_REFUSED("bird: cannot list", image_folder(folder.path(), {"bird"}));
#if !defined(_WIN32)
  create_directory_symlink(folder / "cat", folder / "cat/again");
  CHECK_REFUSED("a loop of links", image_folder(folder.path()));
#endif
}
