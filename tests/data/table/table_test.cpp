#include "tenon/data/table/table.hpp"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <ranges>

#include "data/table/tables.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/table/table_writer.hpp"

using namespace tenon;
using namespace files_test;
using namespace tables_test;

static_assert(std::ranges::input_range<TableReader<float>>);

TEST_CASE("table: UTF-16 in either byte order, wherever a chunk ends") {
  const auto bytes = [](const std::u16string& units, int first_shift) {
    std::string out;
    for (const char16_t unit : u'\xfeff' + units)
      out += {static_cast<char>(unit >> first_shift), static_cast<char>(unit >> (8 - first_shift))};
    return out;
  };
  const auto first_line = [](const std::string& content) {
    const Folder folder;
    return std::string{
        detail::TextLines<>{detail::open_file(folder.write("t.csv", content)), {}}.next().value()};
  };
  for (const int first_shift : {0, 8}) {
    for (std::size_t padding = 8184; padding < 8196; ++padding) {
      CHECK(first_line(bytes(std::u16string(padding, u'/') + u"\u00e9\u6e29\U0001F321\\\n1", first_shift)) ==
            std::string(padding, '/') + "\u00e9\u6e29\U0001F321\\");
    }
    for (const std::u16string broken : {u"a\xd800", u"a\xd800z", u"a\xdc00z", u"a\xd800\xd800"})
      CHECK_REFUSED("not valid UTF-16", first_line(bytes(broken, first_shift)));
    CHECK_REFUSED("not valid UTF-16", first_line(bytes(u"a", first_shift) + 'b'));
  }
}

TEST_CASE("table: the ways in which people save one") {
  const std::vector<std::string> forms{
      "a,b\n1.5,-2\n1300,0.25\n",
      "a,b\r\n1.5,-2\r\n1300,0.25",
      "a,b\r1.5,-2\r1300,0.25\r",
      "\ufeffa,b\n1.5,-2\n1300,0.25\n",
      utf16("a\tb\r\n1.5\t-2\r\n1300\t0.25\r\n"),
      "\n\na, b \n\n 1.5 , -2  \n  \n,\n1300, .25\n\n",
      "a,b,,\n1.5,-2,,\n1300,0.25,,\n",
      "\"a\",\"b\"\n\"1.5\",\"-2\"\n\"1,300\",\"0.25\"\n",
      "a;b\n1,5;-2\n1.300;0,25\n",
      "sep=;\na;b\n1,5;\u22122\n1\u00a0300;0,25\n",
      "a,b\n\"1,5\",-2\n1300,\"0,25\"\n",
      "a|b\n+1.5|-2\n1.3E3|25e-2\n",
      "   a     b\n 1.5 \t -2  \n1300  0.25  \n",
      "a b\n1,5 -2\n1300 0,25\n",
      "Test rig 7, 5\" pipe, 2024\n\na,b\n1.5,-2\n1300,0.25\n",
      "Readings;\nExported 2024-01-31;\n;\na;b\n1,5;-2\n1300;0,25\n",
      "# a b\n1.5 -2\n# recalibrated\n1300 0.25\n",
  };
  for (const std::string& form : forms) {
    CAPTURE(form);
    const Table<double> table = table_of(form);
    CHECK(table.columns == Names{"a", "b"});
    CHECK(sizes(table.values) == Sizes{2, 2});
    CHECK(flat(table.values) == Doubles{1.5, -2, 1300, 0.25});
  }
}

TEST_CASE("table: no header, one column, chosen columns and missing values") {
  CHECK(table_of("1,2\n3,4\n").columns.empty());
  CHECK(sizes(table_of("1,2\n3,4\n").values) == Sizes{2, 2});
  CHECK(flat(table_of("flow rate\n1.5\n2\n").values) == Doubles{1.5, 2});
  CHECK(flat(table_of("flow\n1,5\n2,25\n", {.decimal = ','}).values) == Doubles{1.5, 2.25});
  CHECK(flat(table_of("0,1\n5,6\n", {.header = true}).values) == Doubles{5, 6});
  CHECK(flat(table_of("a,b\n9,9\n5,6\n", {.skip_lines = 2}).values) == Doubles{5, 6});
  CHECK(flat(table_of("a;b\n1,234;5\n", {.decimal = ','}).values) == Doubles{1.234, 5});
  const auto chosen =
      table_of("day,x,note,y\n2024-01-31,1,\"wet, \"\"cold\"\"\nand dark\",2\n2024-02-01,3,,4\n",
               {.columns = {"y", "x"}});
  CHECK(chosen.columns == Names{"y", "x"});
  CHECK(flat(chosen.values) == Doubles{2, 1, 4, 3});
  const auto gaps = table_of("a,b,c\n#N/A,1,\nNA,2,nan\n", {.allow_missing = true}).values;
  CHECK(std::ranges::count_if(flat(gaps), [](double value) { return std::isnan(value); }) == 4);
  CHECK(gaps(1, 1) == 2);
}

TEST_CASE("table: words stand for the numbers that they are given") {
  const TableOptions options{.codes = {{"none", 0}, {"sea holly", 2}}};
  for (const char* form : {"size,kind\n1.5,none\n3,sea holly\n", "1,5;none\n3;\"sea holly\"\n"})
    CHECK(flat(table_of(form, options).values) == Doubles{1.5, 0, 3, 2});
  CHECK(flat(table_of("1,2\n4,2\n", {.codes = {{"2", 0}}}).values) == Doubles{1, 0, 4, 0});
  CHECK_REFUSED("'rose' is not a number; TableOptions::codes", table_of("1,none\n2,rose\n", options));
  CHECK_REFUSED("uint8 cannot hold", table_of<std::uint8_t>("1,no\n", {.codes = {{"no", -1}}}));
}

TEST_CASE("table: columns are chosen by name, by position, or by leaving some out") {
  const char* const text = "id,Size,kind,y\na,1,low,2\nb,3,high,4\n";
  CHECK(flat(table_of(text, {.columns = {-1, "size"}}).values) == Doubles{2, 1, 4, 3});
  CHECK(table_of(text, {.drop = {0, "kind"}}).columns == Names{"Size", "y"});
  CHECK(table_of(text, {.columns = Names{"y", "Size"}, .drop = {"y"}}).columns == Names{"Size"});
  CHECK(flat(table_of("1,2\n3,4\n", {.columns = {"b"}, .names = {"a", "b"}}).values) == Doubles{2, 4});
  CHECK(flat(table_of("a,A\n1,2\n", {.columns = {"A"}}).values) == Doubles{2});
  CHECK_REFUSED("no column 4; the table has 4", table_of(text, {.columns = {4}}));
  CHECK_REFUSED("no column -5", table_of(text, {.drop = {-5}}));
  CHECK_REFUSED("2 columns named 'a'", table_of("a,a\n1,2\n", {.columns = {"a"}}));
  CHECK_REFUSED("every column is left out", table_of("a\n1\n", {.drop = {0}}));
  CHECK_REFUSED("expected 4 names", table_of(text, {.names = {"a"}}));
}

TEST_CASE("table: codes may belong to a column") {
  const char* const text = "size,risk,sold\nlow,low,no\nhigh,high,yes\n";
  const TableOptions options{.codes = {{"low", 1}, {"high", 2}}, .column_codes = {{"risk", {{"high", 9}}}}};
  CHECK(flat(table_of(text, options).values) == Doubles{1, 1, 0, 2, 9, 1});
  CHECK_REFUSED("column 1 ('size'): 'low' is not a number",
                table_of(text, {.column_codes = {{1, {{"low", 0}, {"high", 1}}}}}));
  const auto marked =
      table_of("a,b\n-999,-999\n1,2\n", {.allow_missing = true, .column_codes = {{"b", {{"-999", NAN}}}}});
  CHECK(same(flat(marked.values), {-999, NAN, 1, 2}));
}

TEST_CASE("table: booleans, dates and money are numbers too") {
  CHECK(flat(table_of("on,day\nTRUE,1970-01-03\nfalse,1969-12-31 12:00\n").values) == Doubles{1, 2, 0, -0.5});
  CHECK(flat(table_of("a;b\n-3,50 \u20ac;12,5 %\n(1.200,00 \u20ac);7%\n").values) ==
        Doubles{-3.5, 0.125, -1200, 0.07});
  CHECK_REFUSED("'yes' is not a number", table_of("a\n1\n2\nyes\n"));
  CHECK_REFUSED("is in \u20ac, but earlier rows are in $", table_of("a\n$1\n\u20ac2\n"));
  CHECK_REFUSED("is a date that float32 cannot hold", table_of<float>("t\n2024-01-31 13:00\n"));
}

TEST_CASE("table: numbers of every length are those that from_chars reads") {
  const Random random{Seed{5}};
  // Read as a double, the first is half-way between two floats.
  Names cells{"7.038531e-26", "16777217", "-0", ".5", "5."};
  for (std::uint64_t i = 0; i < 5000; ++i) {
    std::string digits = std::to_string(random.fork(0).bits(i)) + std::to_string(random.fork(1).bits(i));
    digits.resize(std::min<std::size_t>(digits.size(), 1 + i % 19));
    if (i % 4 != 0) digits.insert(random.fork(2).bits(i) % digits.size(), ".");
    cells.push_back((i % 3 == 0 ? "-" : "") + digits);
  }
  std::string text = "x\n";
  for (const std::string& cell : cells) text += cell + '\n';
  const auto check = [&]<class T>(T expected) {
    const Table<T> table = table_of<T>(text);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      std::from_chars(cells[i].data(), cells[i].data() + cells[i].size(), expected);
      wrong += table.values.data()[i] == expected ? 0 : 1;
    }
    CHECK(wrong == 0);
  };
  check(0.0F);
  check(0.0);
}

TEST_CASE("table: a row may be moved from or reshaped without harm to the next") {
  const Folder folder;
  const TableReader<double> reader{folder.write("t.csv", "1,2\n3,4\n5,6\n")};
  auto row = reader.begin();
  const xt::xarray<double> taken = std::move(*row);
  (++row)->reshape({2, 1});
  CHECK(flat(*row) == Doubles{3, 4});
  CHECK((++row)->dimension() == 1);
  CHECK(flat(*row) == Doubles{5, 6});
  CHECK(flat(taken) == Doubles{1, 2});
}

TEST_CASE("table: integers never pass through floats") {
  CHECK(flat(table_of<std::int64_t>("9007199254740993 3.0\n").values) ==
        std::vector<std::int64_t>{9007199254740993, 3});
  CHECK_REFUSED("'2.5' is a number that int64 cannot hold", table_of<std::int64_t>("1\n2.5\n"));
  CHECK_REFUSED("int64 cannot hold", table_of<std::int64_t>("9007199254740993.0\n"));
  CHECK_REFUSED("float32 cannot hold", table_of<float>("1e60\n"));
}

TEST_CASE("table: what is wrong or ambiguous is named, never guessed") {
  CHECK_REFUSED("t.csv: line 3, column 2 ('b'): 'x' is not a number", table_of("a,b\r\n1,2\r\n3,x\r\n"));
  CHECK_REFUSED("line 1, column 2: '2O' is not a number", table_of("1,2O\n3,4\n", {.header = false}));
  CHECK_REFUSED("line 1 could be the header or a row", table_of("1O\n3\n"));
  CHECK_REFUSED("set TableOptions::header", table_of("id,7,9\n1,2,3\n"));
  CHECK_REFUSED("line 2, column 2 ('b'): '' is a missing value", table_of("a,b,c\n1,,3\n"));
  CHECK_REFUSED("line 3: expected 3 cells, found 2", table_of("1 2 3\n4 5 6\n7 8"));
  CHECK_REFUSED("line 1: expected 3 cells, found 2", table_of("1 2\n4 5 6\n7 8 9"));
  CHECK_REFUSED("line 4: expected 2 cells, found 3", table_of("a,b\n1,2\n1,2\n1,2,3\n"));
  CHECK_REFUSED("'1,234' could have decimals or thousands", table_of("a;b\n1,234;5\n"));
  CHECK_REFUSED("'2,5' is not a number where the decimal mark is '.'", table_of("a;b\n1.5;2,5\n"));
  CHECK_REFUSED("decimal commas", table_of("a,b\n1,5,2,5\n"));
  CHECK_REFUSED("decimal commas", table_of("flow\n1,5\n2,25\n"));
  CHECK_REFUSED("expected a column named 'c', found 'a', 'b'", table_of("a,b\n1,2\n", {.columns = {"c"}}));
  CHECK_REFUSED("on line 2 is never closed", table_of("1,2\n\"3,4\n"));
  CHECK_REFUSED("expected rows, found none", table_of("a,b\n"));
  CHECK_REFUSED("expected rows, found none", table_of(""));
  CHECK_REFUSED("binary data", read_table(fixture("grid.npy")));
  CHECK_REFUSED("ReadLimits::array_bytes", read_table(fixture("table.csv"), {}, {.array_bytes = 35}));
}

TEST_CASE("table: random values survive a round trip") {
  const Folder folder;
  const Names names{"plain", "with \"quotes\", commas", "two\nlines", "température"};
  for (const char delimiter : {',', ';', '\t', ' '}) {
    const Random random{Seed{static_cast<std::uint64_t>(delimiter)}};
    auto values = xt::xarray<float>::from_shape({3000, 4});  // More than one chunk.
    for (std::size_t i = 0; i < values.size(); ++i) {
      values.data()[i] = static_cast<float>(std::ldexp(random.normal(i), static_cast<int>(i % 200) - 100));
    }
    write_table(folder / "t.csv", values, {.columns = names, .delimiter = delimiter});
    const Table<float> table = read_table(folder / "t.csv");
    CHECK(table.columns == names);
    CHECK(table.values == values);
  }
}

TEST_CASE("table: the writer keeps headings as text") {
  const Folder folder;
  write_table(folder / "t.csv", std::vector{1, 2}, {.columns = {"=1+1"}});
  CHECK(content(folder / "t.csv") == "'=1+1\n1\n2\n");
  CHECK_REFUSED("expected 1 column names, found 2",
                write_table(folder / "t.csv", std::vector{1}, {.columns = {"a", "b"}}));
}
