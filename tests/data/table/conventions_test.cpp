// Random tables, written as pandas, R and Excel write them, read back as they were or are refused.

#include <array>
#include <cstdint>

#include "data/table/tables.hpp"
#include "tenon/core/random.hpp"

using namespace tenon;
using namespace files_test;
using namespace tables_test;

namespace {

struct Chance {
  Random random;
  std::uint64_t thrown = 0;

  std::size_t below(std::size_t count) { return random.bits(thrown++) % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::string pick(const Names& choices) { return choices[below(choices.size())]; }
};

enum class Kind { whole, fraction, word, id, boolean, date };
enum class Program { pandas, r, excel };

struct Convention {
  Program program;
  char delimiter;
  bool index;  ///< pandas's index, or R's row names.
  bool short_header = false;
};

constexpr std::array conventions{
    Convention{Program::pandas, ',', true},   Convention{Program::pandas, ',', false},
    Convention{Program::pandas, '\t', false}, Convention{Program::r, ',', true},
    Convention{Program::r, ';', true},        Convention{Program::r, ' ', true, true},
    Convention{Program::r, ' ', false},       Convention{Program::excel, ',', false},
    Convention{Program::excel, ';', false},   Convention{Program::excel, '\t', false}};

/// A value as `TableColumn::text` spells it.
std::string draw(Kind kind, Chance& chance) {
  const auto number = [&](std::size_t first, std::size_t count) {
    return std::to_string(first + chance.below(count));
  };
  switch (kind) {
    case Kind::whole: return chance.one_in(4) ? number(20240000, 9) : number(0, 40);
    case Kind::fraction: {
      const std::string whole = chance.pick({"", "-"}) + number(0, 2000);
      return whole + chance.pick({".5", ".25", ".125"});
    }
    case Kind::word:
      return chance.pick({"red", "sea holly", "a, b", "x;y", "5\" pipe", "two\nlines", "caf\u00e9"});
    case Kind::id: {
      const std::string prefix = chance.pick({"#", "A", "#B"});
      return prefix + number(0, 99);
    }
    case Kind::boolean: return chance.pick({"true", "false"});
    default: {
      const std::string month = "2021-0" + number(1, 9);
      return month + chance.pick({"-01", "-02", "-11", "-13", "-28"});
    }
  }
}

std::string written(std::string value, Kind kind, const Convention& style) {
  const bool is_text = kind == Kind::word || kind == Kind::id;
  if (value.empty()) return style.program == Program::r ? "NA" : "";
  if (kind == Kind::fraction && style.delimiter == ';') value[value.find('.')] = ',';
  if (kind == Kind::boolean) {
    for (char& c : value)
      c = style.program != Program::pandas || &c == value.data() ? static_cast<char>(c - 32) : c;
  }
  if (kind == Kind::date && style.program == Program::excel) {
    const std::string year = value.substr(0, 4), month = value.substr(5, 2), day = value.substr(8);
    value =
        style.delimiter == ';' ? day + '.' + month + '.' + year : month.substr(1) + '/' + day + '/' + year;
  }
  const bool needs_quotes = value.find_first_of(std::string{style.delimiter} + "\"\n") != std::string::npos;
  if (!needs_quotes && !(is_text && style.program == Program::r)) return value;
  std::string quoted = "\"";
  for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

struct RandomTable {
  std::string text, rows;

  explicit RandomTable(Chance chance) : style_{conventions[chance.below(conventions.size())]} {
    std::vector<Kind> kinds(1 + chance.below(5));
    for (Kind& kind : kinds) kind = static_cast<Kind>(chance.below(6));
    const bool one_column = kinds.size() == 1 && !style_.index;
    // Without a header, only a column of values shows that the first line is a row. A lone column with
    // decimal commas would be, byte for byte, two of whole numbers.
    const bool has_header = !chance.one_in(4) || style_.index || kinds.back() != Kind::fraction ||
                            (one_column && style_.delimiter == ';');
    const bool numbered = style_.program == Program::pandas && !one_column && chance.one_in(4);
    if (style_.program == Program::excel && has_header && kinds.size() > 1 && chance.one_in(3)) {
      add_line(padded("Report", kinds.size()));
      add_line(Names(kinds.size()));
    }
    Names header;
    if (style_.index && !style_.short_header) header.emplace_back(style_.program == Program::r ? "\"\"" : "");
    for (std::size_t i = 0; i < kinds.size(); ++i)
      header.push_back(
          numbered ? std::to_string(i)
                   : written(chance.pick({"size", "top speed"}) + std::to_string(i), Kind::word, style_));
    if (has_header) add_line(header);

    const std::size_t count = 1 + chance.below(chance.one_in(30) ? 300 : 8);
    const std::size_t gap_rate = chance.one_in(2) ? 3 : 1000;
    for (std::size_t row = 0; row < count; ++row) {
      Names cells;
      if (style_.index) {
        const std::string label = std::to_string(row + (style_.program == Program::r ? 1 : 0));
        cells.push_back(written(label, style_.program == Program::r ? Kind::id : Kind::whole, style_));
        if (!style_.short_header) rows += label + ',';
      }
      for (const Kind kind : kinds) {
        // An empty last row, and Excel's gap in a lone column, leave no trace in the file.
        const bool may_be_missing = row + 1 < count && !(one_column && style_.program == Program::excel);
        const std::string value = may_be_missing && chance.one_in(gap_rate) ? "" : draw(kind, chance);
        cells.push_back(one_column && value.empty() && style_.program == Program::pandas
                            ? "\"\""
                            : written(value, kind, style_));
        rows += value + ',';
      }
      rows.back() = '|';
      add_line(cells);
    }
    rows.pop_back();
    for (std::size_t left = style_.program == Program::excel ? chance.below(3) : 0; left > 0; --left)
      add_line(Names(kinds.size()));
  }

 private:
  static Names padded(const char* first, std::size_t width) {
    Names cells(width);
    cells[0] = first;
    return cells;
  }

  void add_line(const Names& cells) {
    for (const std::string& cell : cells) text += cell + style_.delimiter;
    text.pop_back();
    text += style_.program == Program::excel ? "\r\n" : "\n";
  }

  Convention style_;
};

}  // namespace

TEST_CASE("table: what pandas, R and Excel write reads back, or is refused with the option to set") {
  constexpr std::uint64_t tables = 1000;
  const Folder folder;
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < tables; ++seed) {
    const RandomTable table{Chance{Random{Seed{seed}}}};
    CAPTURE(seed);
    CAPTURE(table.text);
    std::string rows;
    const std::string message =
        refusal([&] { rows = rows_of(read_frame(folder.write("t.csv", table.text))); });
    CAPTURE(message);
    if (message.empty()) {
      CHECK(rows == table.rows);
    } else {
      ++refused;
      CHECK(
          (message.find("line") != std::string::npos && message.find("TableOptions::") != std::string::npos));
    }
  }
  CHECK(refused < tables / 5);  // Most of these tables are too short to show much.
}
