#include "tenon/keras.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <fstream>
#include <numeric>
#include <span>

#include "fixtures/keras_files/attention.hpp"
#include "fixtures/keras_files/branches.hpp"
#include "fixtures/keras_files/recurrent.hpp"
#include "fixtures/keras_files/recurrent_keras2.hpp"
#include "fixtures/keras_files/unusual.hpp"
#include "interop/keras_fixtures.hpp"

#ifdef __linux__
#include <sys/resource.h>

#include "support/child.hpp"
#endif

// The networks are what keras_to_cpp prints for the fixtures, which python/test_keras_to_cpp.py checks.

namespace keras_test {

TEST_CASE("every format of every Keras predicts as Keras does") {
  check_loads(keras_branches::net,
              {"2.0/branches.h5", "2.0/branches_weights.h5", "2.2/branches.h5", "2.2/branches_weights.h5",
               "2.13/branches.keras", "2.22/branches.h5", "2.22/branches_weights.h5", "2.22/branches.keras",
               "3.15/branches.h5", "3.15/branches.keras"});
  check_loads(keras_model::net, {"2.0/recurrent.h5", "2.2/recurrent.h5"});
  check_loads(keras_recurrent::net, {"3.15/recurrent.h5", "3.15/recurrent.keras"});
  check_loads(keras_attention::net, {"2.13/attention.keras", "2.22/attention.h5", "2.22/attention.keras",
                                     "3.15/attention.h5", "3.15/attention.keras"});
}

TEST_CASE("an input of integers, 16-bit weights, None, Infinity and operations predict as Keras does") {
  check_loads(keras_unusual::net, {"3.16/unusual.keras"});
}

TEST_CASE("Truncate rounds towards zero") {
  for (const float value :
       {0.0F, 0.99999994F, 1.0F, 2.5F, 255.9F, 8388607.5F, 16777215.0F, 16777218.0F, 3e38F}) {
    CHECK_EQ(Truncate{}(value), std::trunc(value));
    CHECK_EQ(Truncate{}(-double{value}), std::trunc(-value));
  }
}

TEST_CASE("loading refuses what has no equal, as keras_to_cpp does") {
  const Folder folder;
  Model model{keras_unusual::net, Plain{}};
  const detail::ZipDirectory refused{detail::open_file(fixture("3.16/refused.zip"))};
  REQUIRE_GT(refused.size(), 40);
  for (std::size_t i = 0; i < refused.size(); ++i) {
    const detail::ZipMember member = refused.member(i);
    INFO(member.name);
    const Path config = folder.write("model.json", member.open()->read_text(member.size, "it"));
    CHECK_REFUSED(member.name.substr(0, member.name.find('/')).c_str(),
                  load_keras(model, fixture("3.16/unusual.keras"), {.architecture = config}));
  }
}

TEST_CASE("the hard sigmoid follows the file's release") {
  auto net = keras_recurrent::net;
  Model today{net, Plain{}};
  CHECK_REFUSED("hard_sigmoid(0.2)", load_keras(today, fixture("2.22/recurrent.h5")));
  using boost::hana::at_c;
  at_c<1>(at_c<0>(at_c<1>(net.layers).layers).inner.layers).steepness = 0.2F;
  check_loads(net, {"2.13/recurrent.keras", "2.22/recurrent.h5", "2.22/recurrent.keras"});
}

TEST_CASE("weights alone load by Keras's order, or with an architecture where that is unclear") {
  Model model{keras_branches::net, Plain{}};
  for (const std::string& release : std::vector<std::string>{"2.13", "2.22", "3.15"}) {
    const std::string name = release + "/branches.weights.h5";
    CHECK_REFUSED("could be \"layers/conv2d_", load_keras(model, fixture(name)));
    load_keras(model, fixture(name), {.architecture = fixture(release + "/branches.keras")});
    check_predictions(model, name);
  }
  load_keras(model, fixture("2.2/branches_weights.h5"), {.architecture = fixture("3.15/branches.keras")});
  check_predictions(model, "2.2/branches");

  Model recurrent{keras_recurrent::net, Plain{}};
  load_keras(recurrent, fixture("3.15/recurrent.keras"), {.ignore_configuration = true});
  check_predictions(recurrent, "3.15/recurrent");
}

TEST_CASE("a configuration that contradicts the network is refused by name") {
  const Folder folder;
  Model model{keras_branches::net, Plain{}};
  const auto before = model.weights();
  const Json stored = config_of(fixture("3.15/branches.keras"));
  const auto load_with = [&](const std::string& layer, const char* key, const Json& value) {
    Json config = stored;  // NOLINT(performance-unnecessary-copy-initialization): the loop edits it.
    for (Json& entry : config["config"]["layers"]) {
      if (entry["name"] == layer) entry["config"][Json::json_pointer{key}] = value;
    }
    load_keras(model, fixture("3.15/branches.weights.h5"),
               {.architecture = folder.write("model.json", config.dump())});
  };
  CHECK_REFUSED("the file has activation relu, after \"stem\" (Conv2D), where",
                load_with("stem", "/activation", "relu"));
  CHECK_REFUSED("\"stem\" (Conv2D) has padding \"valid\", but the network's \"conv2d\"",
                load_with("stem", "/padding", "valid"));
  CHECK_REFUSED("has strides [3,3]", load_with("stem", "/strides", {3, 3}));
  CHECK_REFUSED("\"norm\" (BatchNormalization) has epsilon 0.001",
                load_with("nested", "/layers/2/config/epsilon", 1e-3));
  CHECK_REFUSED("leaky_relu(0.2)", load_with("leak", "/negative_slope", 0.2));
  CHECK_REFUSED("channels_first", load_with("pool", "/data_format", "channels_first"));
  CHECK(model.weights() == before);
  CHECK_NOTHROW(load_with("drop", "/rate", 0.5));
  CHECK_NOTHROW(load_with("deep_1", "/padding", "same"));  // Its kernel is 1 x 1.
}

TEST_CASE("a missing, extra or misshapen tensor is named, and the model is unchanged") {
  const Folder folder;
  Model model{keras_branches::net, Plain{}};
  const auto before = model.weights();
  const KerasOptions options{.architecture = fixture("3.15/branches.keras")};
  const auto load = [&](const auto& change) {
    load_keras(model, changed(folder, "3.15/branches.weights.h5", change), options);
  };
  const auto copy = [](hid_t file, const char* from, const char* to) {
    H5Ocopy(file, from, file, to, H5P_DEFAULT, H5P_DEFAULT);
  };

  CHECK_REFUSED("'kernel' of the layer \"head\" is missing",
                load([](hid_t file) { H5Ldelete(file, "layers/dense", H5P_DEFAULT); }));
  CHECK_REFUSED("\"layers/dense_1/vars/0\" belongs to no layer",
                load([&](hid_t file) { copy(file, "layers/dense", "layers/dense_1"); }));
  CHECK_REFUSED("dense/bias must have shape (3,), but \"layers/dense/vars/1\" has shape (4,)",
                load([&](hid_t file) {
                  H5Ldelete(file, "layers/dense/vars/1", H5P_DEFAULT);
                  copy(file, "layers/conv2d/vars/1", "layers/dense/vars/1");
                }));
  CHECK_REFUSED("'bias' of the layer \"head\" is missing", load([](hid_t file) {
                  H5Ldelete(file, "layers/dense/vars/1", H5P_DEFAULT);
                  H5Lcreate_external(fixture("3.15/branches.weights.h5").c_str(), "layers/dense/vars/1", file,
                                     "layers/dense/vars/1", H5P_DEFAULT, H5P_DEFAULT);
                }));
  const auto without_bias = [](hid_t file) { set_strings(file, "head", "weight_names", {"head/kernel:0"}); };
  CHECK_REFUSED("'bias' of the layer \"dense\" is missing",
                load_keras(model, changed(folder, "2.2/branches_weights.h5", without_bias)));
  CHECK(model.weights() == before);
}

TEST_CASE("files from Windows, with split name lists, and from Theano") {
  const Folder folder;
  Model model{keras_branches::net, Plain{}};
  const auto backslash = [](hid_t file) {
    H5Lmove(file, "layers/dense", file, "layers\\dense", H5P_DEFAULT, H5P_DEFAULT);
  };
  load_keras(model, changed(folder, "2.22/branches.weights.h5", backslash),
             {.architecture = fixture("2.22/branches.h5")});
  check_predictions(model, "2.22/branches");

  load_keras(model, changed(folder, "2.2/branches.h5", [](hid_t file) {
               H5Adelete_by_name(file, "model_weights/head", "weight_names", H5P_DEFAULT);
               set_strings(file, "model_weights/head", "weight_names0", {"head/kernel:0"});
               set_strings(file, "model_weights/head", "weight_names1", {"head/bias:0"});
             }));
  check_predictions(model, "2.2/branches");

  Model recurrent{keras_model::net, Plain{}};
  load_keras(recurrent, fixture("2.0/recurrent.h5"));
  auto flipped = recurrent.weights();
  std::ranges::rotate(flipped[0].values, flipped[0].values.begin() + 6);  // Two taps of 2 x 3.
  load_keras(recurrent, changed(folder, "2.0/recurrent.h5",
                                [](hid_t file) { set_strings(file, "/", "backend", {"theano"}); }));
  CHECK(recurrent.weights() == flipped);
}

TEST_CASE("a truncated file, or one that is no model, is refused") {
  const Folder folder;
  Model model{keras_branches::net, Plain{}};
  for (const char* name : {"3.15/branches.keras", "2.2/branches.h5", "2.22/branches_weights.h5"}) {
    const std::string whole = content(fixture(name));
    for (const std::size_t size : {std::size_t{9}, whole.size() / 2, whole.size() - 1}) {
      CHECK_REFUSED("cut: truncated or corrupt",
                    load_keras(model, folder.write("cut", whole.substr(0, size))));
    }
  }
  CHECK_REFUSED("found an empty file", load_keras(model, folder.write("empty.h5", "")));
  CHECK_REFUSED("expected a Keras model", load_keras(model, folder.write("page.h5", "<html>")));
  CHECK_REFUSED("a ZIP archive without config.json", load_keras(model, fixture("3.15/branches.npz")));
  CHECK_REFUSED("without layers",
                load_keras(model, folder.write("other.h5", detail::hdf5::Image{{"data"}, {}}.next())));
  CHECK_REFUSED("over the limit",
                load_keras(model, fixture("3.15/branches.keras"), {.limits = {.array_bytes = 1000}}));
}

TEST_CASE("a base loads under a new head only when asked") {
  Model whole{keras_branches::net, Plain{}};
  Model tuned{Sequential{keras_branches::input, Frozen{Conv2D<4, Kernel<3>, Same>{}}, Dense<7>{}}, Plain{}};
  const auto initial = tuned.weights();
  for (const char* name : {"3.15/branches.keras", "2.2/branches.h5", "2.2/branches_weights.h5"}) {
    INFO(name);
    CHECK_THROWS_AS(load_keras(tuned, fixture(name)), Error);
    CHECK_THROWS_AS(load_keras(tuned, fixture(name), {.new_head = true}), Error);
    CHECK_THROWS_AS(load_keras(tuned, fixture(name), {.up_to = "stem"}), Error);
    CHECK_REFUSED("no layer called \"root\"",
                  load_keras(tuned, fixture(name), {.new_head = true, .up_to = "root"}));
    load_keras(tuned, fixture(name), {.new_head = true, .up_to = "stem"});
    load_keras(whole, fixture(name));
    CHECK(tuned.weights() == Weights<float>{whole.weights()[0], whole.weights()[1], initial[2], initial[3]});
  }
}

TEST_CASE("an exported model loads again, with its configuration and without") {
  const Folder folder;
  const auto round_trip = [&](const auto& net) {
    const Model saved{net, Plain{}, Seed{1}};
    save_keras(saved, folder / "model.keras", Adam{}, CrossEntropy{});
    for (const bool ignore : {false, true}) {
      Model loaded{net, Plain{}, Seed{2}};
      load_keras(loaded, folder / "model.keras", {.ignore_configuration = ignore});
      CHECK(loaded.weights() == saved.weights());
    }
    CHECK_REFUSED("ends in .keras", save_keras(saved, folder / "model.h5"));
  };
  round_trip(keras_branches::net);
  round_trip(keras_recurrent::net);
  round_trip(keras_unusual::net);
}

TEST_CASE("an export spells out a Rescaling's offset, which Keras cannot load it without") {
  const Folder folder;
  const auto first_rescaling = [&](const auto& net) {
    save_keras(Model{net, Plain{}}, folder / "model.keras");
    const Json layers = config_of(folder / "model.keras")["config"]["layers"];
    const auto found =
        std::ranges::find_if(layers, [](const Json& entry) { return entry["class_name"] == "Rescaling"; });
    return found == layers.end() ? Json{} : found->at("config");
  };
  CHECK(first_rescaling(keras_model::net).contains("offset"));
  CHECK(first_rescaling(keras_unusual::net).contains("offset"));
}

TEST_CASE("a changed byte or a last weight that is not finite changes nothing") {
  const Folder folder;
  Model model{keras_branches::net, Plain{}};
  const auto before = model.weights();
  std::string bytes = content(fixture("3.15/branches.keras"));
  bytes[bytes.size() - 1000] ^= 1;
  CHECK_REFUSED("model.weights.h5: corrupt", load_keras(model, folder.write("flipped", bytes)));
  const Path spoiled = changed(folder, "2.2/branches.h5", [](hid_t file) {
    const std::array bias{0.0F, 0.0F, NAN};
    H5Dwrite(detail::hdf5::Handle{H5Dopen2(file, "model_weights/head/head/bias:0", H5P_DEFAULT)},
             H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, bias.data());
  });
  CHECK_REFUSED("dense/bias holds nan", load_keras(model, spoiled));
  CHECK(model.weights() == before);
}

// Sanitizers reserve terabytes of addresses, and an emulator passes on no limits.
#if defined(__linux__) && !defined(TENON_TEST_EMULATED) && !defined(TENON_TEST_SANITIZED)
TEST_CASE("saving and loading take no copy of the weights") {
  const Folder folder;
  // 16 MB, in rows that do not divide a chunk.
  Model model{Sequential{Input<1333>{}, Dense<3001>{.kernel_initializer = init::zeros}}, Plain{}};
  const std::span kernel{model.store()->data<float>(), std::size_t{1333} * 3001};
  std::iota(kernel.begin(), kernel.end(), 0.0F);
  CHECK_EQ(0, test::in_child([&] {
             rlim_t pages = 0;
             std::ifstream{"/proc/self/statm"} >> pages;
             const rlimit limit{pages * getpagesize() + 10_MiB, RLIM_INFINITY};
             setrlimit(RLIMIT_AS, &limit);
             save_keras(model, folder / "wide.keras");
             std::ranges::fill(kernel, -1);
             load_keras(model, folder / "wide.keras");
             for (std::size_t i = 0; i < kernel.size(); ++i) {
               if (kernel[i] != static_cast<float>(i)) throw Error{"a weight has changed"};
             }
           }));
}
#endif

struct Doubling : Activation<Doubling> {
  static constexpr std::string_view name = "doubling";
};

TEST_CASE("a layer of the user's own is not exported, and the old file stays") {
  const Folder folder;
  const Path old = folder.write("model.keras", "old");
  CHECK_REFUSED("\"doubling\" cannot be exported",
                save_keras(Model{Sequential{Input<2>{}, Dense<2>{}, Doubling{}}, Plain{}}, old));
  CHECK_EQ(content(old), "old");
}

}  // namespace keras_test
