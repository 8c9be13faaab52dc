#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "data/files.hpp"
#include "data/image/pixels.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/file_format.hpp"
#include "tenon/data/image/image_folder.hpp"
#include "tenon/data/image/image_pairs.hpp"
#include "tenon/data/image/read.hpp"
#include "tenon/data/image/resize.hpp"
#include "tenon/data/image/write.hpp"

using namespace tenon;
using namespace files_test;

namespace {

Image stored_form(const std::string& name) {
  static const NpzReader forms{fixture("image_forms.npz")};
  return forms[name].as<std::uint8_t>();
}

std::string form(const std::string& name) {
  const Image bytes = stored_form(name);
  return {bytes.data(), bytes.data() + bytes.size()};
}

/// The classes of the mask that all the fixtures share, once it is turned upright from an orientation.
Mask upright_classes(int orientation) {
  const Image grey = stored_form("rgba/mask/exif" + std::to_string(orientation));
  Mask classes{xt::xarray<std::uint16_t>::from_shape({grey.shape()[0], grey.shape()[1]})};
  for (std::size_t i = 0; i < classes.size(); ++i) classes.data()[i] = grey.data()[4 * i];
  return classes;
}

void check_forms(const std::string& kind, int expected_count) {
  int count = 0;
  const Folder folder;
  for (const StoredArray& file : NpzReader{fixture("image_forms.npz")}) {
    const std::string& name = file.name();
    if (!name.starts_with(kind + '/')) continue;
    CAPTURE(name);
    ++count;
    // stb_image rounds 5 bits to 8 where Pillow truncates.
    const double tolerance = name == "bmp/bits16" ? 1 : 0;
    CHECK(largest_difference(decode_image(form(name), Channels::rgba), stored_form("rgba/" + name)) <=
          tolerance);
    folder.write(name + ".jpg", form(name));
  }
  CHECK(count == expected_count);
  CHECK(std::ssize(image_folder(folder.path()).images) == count);
}

/// An optional format gives Pillow's pixels if the program has its library, and is refused by name if not.
bool check_optional(const std::string& kind, int count, FileFormat format, const char* library, bool built) {
  const std::string whole = form(kind + "/classes");
  {
    const Folder folder;
    const Path file = folder.write("cat/1.jpg", whole);
    CHECK(file_format(file) == format);
    if (!built) {
      CHECK_THROWS_WITH_AS(read_image(file), doctest::Contains(library), Unsupported);
      CHECK_REFUSED(library, image_folder(folder.path()));
      return false;
    }
  }
  check_forms(kind, count);
  CHECK(decode_mask(whole) == upright_classes(1));
  CHECK_REFUSED("117 pixels (9 high, 13 wide) is over",
                decode_image(whole, Channels::rgb, {.image_pixels = 116}));
  for (std::size_t at = 18; at < whole.size() - 3; ++at)
    CHECK_REFUSED("truncated", decode_image(whole.substr(0, at)));
  return true;
}

#if defined(TENON_WITH_BMP)
constexpr bool with_bmp = true;
#else
constexpr bool with_bmp = false;
#endif
#if defined(TENON_WITH_GIF)
constexpr bool with_gif = true;
#else
constexpr bool with_gif = false;
#endif
#if defined(TENON_WITH_WEBP)
constexpr bool with_webp = true;
#else
constexpr bool with_webp = false;
#endif

}  // namespace

TEST_CASE("png: every filter and orientation, and oddities that leave the pixels whole") {
  check_forms("png", 29);
}

TEST_CASE("jpeg: every orientation, and oddities that leave the pixels whole") { check_forms("jpeg", 17); }

TEST_CASE("bmp: Pillow's pixels, or a refusal that names the library") {
  if (!check_optional("bmp", 14, FileFormat::bmp, "without stb_image", with_bmp)) return;
  CHECK(sizes(decode_image(form("bmp/classes"), Channels::as_stored)) == Sizes{9, 13, 1});
  CHECK_REFUSED("run-length encoded BMP", decode_image(form("bmp/bits8").replace(30, 1, "\1")));
}

TEST_CASE("gif: Pillow's pixels, or a refusal that names the library") {
  check_optional("gif", 6, FileFormat::gif, "without giflib", with_gif);
}

TEST_CASE("webp: Pillow's pixels, or a refusal that names the library") {
  if (!check_optional("webp", 14, FileFormat::webp, "without libwebp", with_webp)) return;
  CHECK_REFUSED("found a lossy WebP", decode_mask(form("webp/lossy")));
}

TEST_CASE("jpeg: lost pixels are made up only on request") {
  const std::string jpeg = form("damaged/jpeg");
  CHECK_REFUSED("set `.allow_damaged = true`", decode_image(jpeg));
  CHECK(decode_image(jpeg, {.channels = Channels::rgba, .allow_damaged = true}) ==
        stored_form("rgba/damaged/jpeg"));
}

TEST_CASE("orientation: images and masks can be read as they are stored") {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string name = "/exif" + std::to_string(orientation);
    CAPTURE(name);
    CHECK(decode_image(form("jpeg" + name), {.upright = false}) == decode_image(form("jpeg/exif1")));
    CHECK(decode_mask(form("mask" + name)) == upright_classes(orientation));
    CHECK(decode_mask(form("mask" + name), {.upright = false}) == upright_classes(1));
  }
}

TEST_CASE("orientation: a mask lies on its image, whatever it was drawn on") {
  const Folder folder;
  for (int orientation = 2; orientation <= 8; ++orientation) {
    CAPTURE(orientation);
    // The image's grey levels are the mask's classes.
    const std::string tagged = form("mask/exif" + std::to_string(orientation));
    folder.write("image.png", tagged);
    const auto pair_with = [&](const std::string& mask, DrawnOn view) {
      folder.write("mask.png", mask);
      return image_pairs(folder.write("list.txt", "image.png mask.png"), {.mask_drawn_on = view})[0];
    };
    const auto check = [&](const std::string& mask, DrawnOn view) {
      for (const bool upright : {true, false}) {
        const auto [image, classes] =
            pair_with(mask, view).load({.channels = Channels::grey, .upright = upright});
        CHECK(classes == upright_classes(upright ? orientation : 1));
        CHECK(std::equal(image.begin(), image.end(), classes.begin()));
      }
    };
    const std::string on_upright = encode_png(upright_classes(orientation)),
                      on_stored = encode_png(upright_classes(1));
    check(tagged, DrawnOn::unknown);
    check(on_upright, DrawnOn::upright_view);
    check(on_stored, DrawnOn::stored_pixels);
    if (orientation >= 5) {
      check(on_upright, DrawnOn::unknown);
      check(on_stored, DrawnOn::unknown);
      CHECK_REFUSED("expected a mask of size (13, 9)", pair_with(on_stored, DrawnOn::upright_view).load());
    } else {
      CHECK_REFUSED("the mask may lie either way", pair_with(on_stored, DrawnOn::unknown));
      CHECK_REFUSED(".mask_drawn_on", ImagePair{folder / "image.png", folder / "mask.png"}.load());
    }
  }
  // A square shows no trace of a quarter turn.
  const std::string square = encode_png(Image{{1, 2}, {3, 4}}), tagged = form("png/late_exif");
  const std::size_t exif = tagged.find("eXIf") - 4;
  const ImagePair pair{folder.write("image.png", square.substr(0, square.size() - 12) + tagged.substr(exif)),
                       folder.write("mask.png", square)};
  CHECK_REFUSED("has EXIF orientation 6", pair.load());
}

TEST_CASE("listing: what cannot be read is refused at once, by its content") {
  const Folder folder;
  const std::string png = form("png/exif1");
  for (const char* name : {"cat/1.tiff", "cat/2", "cat/3.dat", "cat/1.png.bak", "cat/1.png~"})
    folder.write(name, png);
  CHECK(file_format(folder.write("cat/notes", "BMI,age,height,weight\n1,2,3,4\n")) == FileFormat::table);
  CHECK(image_folder(folder.path()).images.size() == 3);

  const Path list = folder.write("list.txt", "cat/1.tiff cat/1.tiff\ncat/1.tiff cat/4.png\n");
  for (const auto& [kind, name] : {std::pair{"TIFF", "TIFF"},
                                   {"AVIF", "AVIF"},
                                   {"JPEG2000", "JPEG 2000"},
                                   {"PPM", "Netpbm"},
                                   {"QOI", "QOI"}}) {
    const std::string bytes = form(std::string{"foreign/"} + kind);
    folder.write("cat/4.png", bytes);
    const std::string cause =
        detail::text("4.png: expected a PNG, JPEG, BMP, GIF or WebP image, found ", name);
    CHECK_REFUSED(cause.c_str(), image_folder(folder.path()));
    CHECK_REFUSED(cause.c_str(), image_pairs(list));
    CHECK_THROWS_WITH_AS(file_format(folder.write("scan", bytes)), doctest::Contains(name), Unsupported);
  }
  CHECK_REFUSED("1 of 2 samples cannot be read:\n  line 2: ", image_pairs(list));

  std::string deep = form("jpeg/long_header");
  deep[deep.find("\xff\xc0") + 4] = 12;
  folder.write("cat/4.png", deep);
  folder.write("cat/5.jpg", "");
  folder.write("cat/6.jpg", "<html>Not found</html>");
  folder.write("cat/7", form("foreign/TIFF"));
  for (const char* part :
       {"4 of 7 samples", " 12", "5.jpg: expected", "found no bytes", "6.jpg: expected", "found TIFF"})
    CHECK_REFUSED(part, image_folder(folder.path()));
}

TEST_CASE("resize: antialiasing gives Pillow's values") {
  const NpzReader resized{fixture("resized.npz")};
  const Image noise = resized["noise"].as<std::uint8_t>();
  for (const Resolution size : {Resolution{66, 7}, {9, 20}, {75, 30}, {1, 1}}) {
    const std::string name = detail::text(size.height, 'x', size.width);
    CAPTURE(name);
    CHECK(resize(noise, size, Interpolation::antialiased_bilinear) ==
          resized["bilinear/" + name].as<float>());
    CHECK(resize(noise, size, Interpolation::antialiased_bicubic) == resized["bicubic/" + name].as<float>());
  }
  auto red = xt::xarray<float>::from_shape({70, 23});
  for (std::size_t i = 0; i < red.size(); ++i) red.data()[i] = noise.data()[3 * i];
  CHECK(largest_difference(resize(red, {12, 7}, Interpolation::antialiased_bicubic),
                           resized["floats"].as<float>()) < 1e-3);
  CHECK_REFUSED("at least one pixel", resize(noise, ShorterSide{0}, Interpolation::antialiased_bicubic));
}

TEST_CASE("resize: nearest picks TensorFlow's pixels between all sizes up to 64") {
  std::vector<std::uint16_t> picked;
  for (std::size_t from = 1; from <= 64; ++from) {
    Mask line{xt::xarray<std::uint16_t>::from_shape({1, from})};
    std::iota(line.data(), line.data() + from, std::uint16_t{0});
    for (std::size_t to = 1; to <= 64; ++to) {
      const Mask resized = resize(line, {1, to});
      picked.insert(picked.end(), resized.data(), resized.data() + to);
    }
  }
  CHECK(picked == flat(NpzReader{fixture("resized.npz")}["nearest"].as<std::uint16_t>()));
}

TEST_CASE("the shorter side and the centre are rounded as in torchvision") {
  CHECK(ShorterSide{256}.of({375, 500}) == Resolution{256, 341});
  CHECK(ShorterSide{256}.of({500, 334}) == Resolution{383, 256});
  CHECK(ShorterSide{256}.of({500, 333}) == Resolution{384, 256});
  CHECK(sizes(resize(stored_form("rgba/png/exif1"), ShorterSide{6})) == Sizes{6, 8, 4});
  CHECK(sizes(resize(upright_classes(6), ShorterSide{6})) == Sizes{8, 6});

  const Image line{{1, 2, 3, 4, 5, 6, 7, 8}};
  // Python's round(n / 2) for 0 to 7 spare pixels.
  for (std::size_t width = 8; const int start : {0, 0, 1, 2, 2, 2, 3, 4})
    CHECK(center_crop(line, {1, width--})(0, 0) == 1 + start);
  const Image square{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  CHECK(center_crop(square, {5, 1}) == Image{{{0, 0}}, {{1, 2}}, {{5, 6}}, {{0, 0}}, {{0, 0}}});
  const Mask middle = center_crop(upright_classes(1), {2, 3});
  CHECK(middle(1, 2) == upright_classes(1)(5, 7));
  CHECK_REFUSED("expected a mask of at least 10 by 3", center_crop(upright_classes(1), {10, 3}));
}
