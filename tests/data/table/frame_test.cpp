#include <cstdint>
#include <set>

#include "data/table/tables.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/npz_writer.hpp"
#include "tenon/data/table/encoder.hpp"

using namespace tenon;
using namespace files_test;
using namespace tables_test;

namespace {

ColumnType type_of(const std::string& cells, const TableOptions& options = {}) {
  return frame_of("x\n" + cells, options).columns[0].type;
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

const char* const passengers =
    "age,port,class,alone,fate\n"
    "20,S,3,yes,lost\n"
    ",C,1,no,saved\n"
    "50,S,10,no,saved\n"
    "26,,3,yes,lost\n";

}  // namespace

TEST_CASE("frame: each column's type is found from all of its cells") {
  using enum ColumnType;
  CHECK(type_of("1\nNA\n2.5\n") == number);
  CHECK(type_of("Yes\nno\n-\n") == boolean);
  CHECK(type_of("yes\nno\nmaybe\nno\n") == category);
  CHECK(type_of("A/5 21171\nPC 17599\n113803\n373450\nSTON 3101\n330877\n17463\n", {.header = true}) ==
        category);
  CHECK(type_of(repeated("0\n1\n2\n3+\n", 3)) == category);
  CHECK(type_of(repeated("NA\n", 300) + "2024-01-31\n", {.header = true}) == date);
  CHECK(type_of(repeated("7\n", 300) + repeated("a\nb\n", 200)) == category);
  CHECK(rows_of("x,y\nnone,1\n-,2\nNA,3\nsome,4\n") == "none,1|-,2|,3|some,4");
  const char* const labels = "sex,grade,n\nMALE,a,1-\nmale,A,2\nmale,a,3\n";
  CHECK(rows_of(labels) == "male,a,-1|male,A,2|male,a,3");
  CHECK(frame_of(labels, {.types = {{"sex", category}}})["sex"].categories == Names{"MALE", "male"});
  CHECK(rows_of("cost,part\nUSD 1.50,CAD12\n") == "1.5,CAD12");
  CHECK(rows_of("zip\n02134\n10001\n", {.types = {{"zip", category}}}) == "02134|10001");
  CHECK(rows_of("id\n9007199254740993\n9007199254740992\n") == "9007199254740993|9007199254740992");
}

TEST_CASE("frame: many categories keep their rows") {
  std::string text = "name,n\n";
  for (int i = 0; i < 24000; ++i) text += "a name " + std::to_string(i % 12000) + ",1\n";
  const TableColumn names = frame_of(text)["name"];
  CHECK(names.categories.size() == 12000);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < 24000; ++i)
    wrong += names.text(i) == "a name " + std::to_string(i % 12000) ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE("frame: a stray word is an error, not a category") {
  CHECK_REFUSED("t.csv: line 4, column 1 ('x'): 'oops' is not a number", type_of("1\n2\noops\n"));
  CHECK_REFUSED("line 302, column 1 ('x'): '#DIV/0!' is not a number",
                type_of(repeated("1.5\n", 300) + "#DIV/0!\n"));
  CHECK_REFUSED("line 3, column 1 ('x'): 'error'", type_of("1.5\nerror\n2.5\nerror\n3.5\nerror\n4.5\n"));
  CHECK_REFUSED("'2023-02-29' is not a date", type_of("2023-02-27\n2023-02-28\n2023-02-29\n"));
  CHECK_REFUSED("'a' is not a number", type_of("a\na\n", {.types = {{0, ColumnType::number}}}));
  CHECK(rows_of("x\n1\n2\noops\n", {.codes = {{"oops", NAN}}}) == "1|2|");
  CHECK_REFUSED("is not valid UTF-8", frame_of("x,y\n1,caf\xe9\n"));
  CHECK_REFUSED("array_bytes", read_frame(fixture("table.csv"), {}, {.array_bytes = 35}));
}

TEST_CASE("frame: dates in their usual spellings") {
  // Python: (datetime(2024, 1, 31) - datetime(1970, 1, 1)).days
  for (const char* day :
       {"2024-01-31", "2024/1/31", "31.01.2024", "31.01.24", "31/01/2024", "1/31/2024", "1/31/24",
        "31-01-2024", "31 Jan 2024", "31-JAN-24", "\"January 31, 2024\"", "2024-01-31T00:00:00Z",
        "2024-01-31 05:30+05:30", "2024-01-30T19:00:00.000-0500", "1/31/2024 12:00 AM"}) {
    CAPTURE(day);
    CHECK(frame_of(std::string{"t,x\n"} + day + ",1\n")["t"].values == Doubles{19753});
  }
  CHECK(rows_of("t\n1949-01\nFeb 1949\n3/31/1949 1:05:09 PM\n") ==
        "1949-01-01|1949-02-01|1949-03-31 13:05:09");
  CHECK(frame_of("v,x\n1.2.10,1\n10-12-14,2\n12:30,3\n")["v"].type == ColumnType::category);

  CHECK(frame_of("t\n" + repeated("01/02/2024\n", 300) + "13/02/2024\n")["t"].text(0) == "2024-02-01");
  CHECK(rows_of("t\n01/02/2024\n01.03.2024\n", {.day_first = false}) == "2024-01-02|2024-01-03");
  CHECK_REFUSED(
      "line 2, column 1 ('t'): '01/02/2024' could have the day or the month first; set "
      "TableOptions::day_first",
      frame_of("t\n01/02/2024\n"));
  CHECK_REFUSED("'02/13/2024' is not a date where the day comes first",
                frame_of("t\n13/02/2024\n02/13/2024\n"));
}

TEST_CASE("frame: a split shares no row, and loses none") {
  const DataFrame frame = frame_of("x\n1\n2\n3\n4\n5\n6\n7\n8\n");
  const auto [train, held_out] = frame | random_split(0.25, Seed{1});
  std::multiset<double> all(train["x"].values.begin(), train["x"].values.end());
  all.insert(held_out["x"].values.begin(), held_out["x"].values.end());
  CHECK(Doubles(all.begin(), all.end()) == frame["x"].values);
  CHECK(held_out.rows() == 2);
  CHECK(static_cast<double>(held_out.lines[0]) == held_out["x"].values[0] + 1);
  CHECK(rows_of((frame | tail_split(0.25)).held_out) == "7|8");
  CHECK_REFUSED("t.csv: expected a column named 'y'", frame["y"]);
}

TEST_CASE("encoder: one-hot categories, and imputed and scaled values") {
  const TableEncoder encoder{frame_of(passengers), {.targets = {"fate"}, .categorical = {"class"}}};
  CHECK(encoder.features() == Names{"age", "port is unseen", "port is missing", "port=C", "port=S",
                                    "class is unseen", "class=1", "class=3", "class=10", "alone"});
  CHECK(encoder.classes() == Names{"lost", "saved"});
  // NumPy: the ages [20, 26, 50, 26] have mean 30.5 and standard deviation 11.52172.
  const DataFrame later = frame_of("ALONE,class,port,age\nTrue,10.0,Q,\nFalse,2,c,42.02172\n");
  CHECK(same(flat(encoder.inputs(later)),
             {-0.390567, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0}, 1e-5));
  CHECK(same(flat(encoder.targets(frame_of(passengers))), {0, 1, 1, 0}));
  CHECK(encoder.dataset(frame_of(passengers)).size() == 4);
}

TEST_CASE("encoder: its options") {
  const DataFrame frame = frame_of(passengers);
  const auto encoded = [&](const EncoderOptions& options) {
    return flat(TableEncoder{frame, options}.inputs(frame));
  };
  const EncoderOptions indices{.inputs = {"port", "fate"}, .encoding = CategoryEncoding::index};
  CHECK(same(encoded(indices), {3, 5, 2, 6, 3, 6, 1, 5}));
  CHECK(TableEncoder{frame, indices}.vocabulary_size() == 7);
  CHECK(same(encoded({.inputs = {"port"}, .min_count = 2}), {0, 1, 1, 0, 0, 1, 1, 0}));
  CHECK(same(encoded({.inputs = {"port"}, .max_categories = 1, .width = 3}),
             {0, 1, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0}));
  CHECK(same(encoded({.inputs = {0},
                      .impute = Imputation::mean,
                      .mark_missing = true,
                      .scaling = NumberScaling::min_max}),
             {0, 0, 0.4, 1, 1, 0, 0.2, 0}, 1e-6));
  CHECK(same(encoded({.inputs = {0}, .impute = Imputation::zero, .scaling = NumberScaling::none}),
             {20, 0, 50, 26}));
  CHECK(sizes(TableEncoder{frame, {.targets = {"class", "alone"}}}.targets(frame)) == Sizes{4, 2});
  CHECK(TableEncoder{frame_of(",a\n0,5\n1,5\n")}.features() == Names{"a"});
}

TEST_CASE("encoder: it learns from its own rows alone") {
  const auto [train, held_out] = frame_of("x,c\n1,a\n3,a\n1000,b\n") | tail_split(0.3);
  CHECK(same(flat(TableEncoder{train}.inputs(held_out)), {998, 1, 0}));
}

TEST_CASE("encoder: a new file may show a column as another type") {
  const TableEncoder encoder{frame_of("ticket,deck,x\nA1,no,1\nB2,upper,2\n007,upper,3\nC3,,4\n"),
                             {.encoding = CategoryEncoding::index, .scaling = NumberScaling::none}};
  CHECK(same(flat(encoder.inputs(frame_of("ticket,deck,x\n007,no,-\n"))), {1, 7, 2.5}));
  CHECK_REFUSED("line 2, column 'x': 'many' is a category, but training had a number",
                encoder.inputs(frame_of("ticket,deck,x\n1,,many\n")));
}

TEST_CASE("encoder: what would spoil training is refused") {
  const DataFrame frame = frame_of(passengers);
  CHECK_REFUSED("t.csv: line 3, column 'age': '' is missing", TableEncoder(frame, {.targets = {"age"}}));
  CHECK_REFUSED("both an input and a target", TableEncoder(frame, {.targets = {"fate"}, .inputs = {0, -1}}));
  CHECK_REFUSED("need a width of 10, but EncoderOptions::width is 4", TableEncoder(frame, {.width = 4}));
  CHECK_REFUSED("line 3, column 'x': 'inf' is too large", TableEncoder{frame_of("x\n1\ninf\n")});
  CHECK_REFUSED("column 'y' has no values", TableEncoder{frame_of("x,y\n1,\n")});
  CHECK_REFUSED("expected a column named 'port'", TableEncoder{frame}.inputs(frame_of("age\n1\n")));
  CHECK_REFUSED("'gone' is a class that the training rows do not have",
                TableEncoder(frame, {.targets = {"fate"}}).targets(frame_of("fate,x\ngone,1\n")));
  const TableEncoder unnamed{frame_of("1,2,3,4\n5,6,7,8\n"), {.targets = {0}, .inputs = {1, 2}}};
  CHECK_REFUSED("expected 4 columns, as in training, found 3", unnamed.inputs(frame_of("2,3,4\n")));
  std::string names = "name,x\n";
  for (int i = 0; i < 101; ++i) names += "n" + std::to_string(i) + ",1\n";
  CHECK_REFUSED("column 'name' has 101 categories in 101 rows", TableEncoder{frame_of(names)});
}

TEST_CASE("encoder: it is saved and loaded whole") {
  const DataFrame frame = frame_of(passengers);
  const TableEncoder encoder{frame, {.targets = {"fate"}, .mark_missing = true, .width = 12}};
  const Folder folder;
  encoder.save(folder / "encoder.npz");
  const TableEncoder loaded = TableEncoder::load(folder / "encoder.npz");
  CHECK(flat(loaded.inputs(frame)) == flat(encoder.inputs(frame)));
  CHECK(loaded.features() == encoder.features());
  CHECK(loaded.classes() == encoder.classes());

  CHECK_REFUSED("expected an array named 'encoder_version'", TableEncoder::load(fixture("weights_v1.npz")));
  write_npz(folder / "newer.npz", {{"encoder_version", 2}});
  CHECK_REFUSED("expected an encoder of version 1, found 2", TableEncoder::load(folder / "newer.npz"));
  const NpzReader npz{folder / "encoder.npz"};
  write_npz(folder / "cut.npz", {{"encoder_version", 1},
                                 {"layout", npz["layout"].as<double>()},
                                 {"columns", npz["columns"].as<double>()},
                                 {"texts", std::vector<std::uint8_t>{'a', 0}}});
  CHECK_REFUSED("corrupt", TableEncoder::load(folder / "cut.npz"));
}

TEST_CASE("frame: tens of thousands of names keep their rows, also when they are read from a temporary") {
  constexpr std::size_t distinct = 20'100, rows = 25'003;
  std::string text = "name,n\n";
  for (std::size_t row = 0; row < rows; ++row)
    text += (row == 20'050 ? "" : "person " + std::to_string(row % distinct)) + ",1.5\n";
  std::size_t row = 0, wrong = 0;
  for (const double value : frame_of(text)["name"].values) {
    const std::size_t person = row++ % distinct;
    const bool right = person == 20'050 ? std::isnan(value)
                                        : value == static_cast<double>(person - (person > 20'050 ? 1 : 0));
    wrong += right ? 0 : 1;
  }
  CHECK(row == rows);
  CHECK(wrong == 0);
  CHECK(frame_of(text)["name"].text(20'099) == "person 20099");
}
