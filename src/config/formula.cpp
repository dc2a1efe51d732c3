#include "config/formula.hpp"

#include <muParser.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <numbers>
#include <string_view>

#include "base/error.hpp"
#include "base/spelling.hpp"

namespace selvage::config {
namespace {

constexpr std::size_t max_characters = 4000;

// The parser's own functions and constants differ between its releases, in the base of `log` and
// the digits of pi among others, so none of them is used.
const std::map<std::string, double (*)(double)> unary_functions{
    {"sin", std::sin},     {"cos", std::cos},
    {"tan", std::tan},     {"asin", std::asin},
    {"acos", std::acos},   {"atan", std::atan},
    {"sinh", std::sinh},   {"cosh", std::cosh},
    {"tanh", std::tanh},   {"asinh", std::asinh},
    {"acosh", std::acosh}, {"atanh", std::atanh},
    {"exp", std::exp},     {"log", std::log},
    {"ln", std::log},      {"log2", std::log2},
    {"log10", std::log10}, {"sqrt", std::sqrt},
    {"abs", std::fabs},    {"erf", std::erf},
    {"floor", std::floor}, {"ceil", std::ceil},
    {"rint", std::rint},   {"sign", [](double a) { return a > 0 ? 1.0 : (a < 0 ? -1.0 : 0.0); }}};

const std::map<std::string, double (*)(double, double)> binary_functions{
    {"atan2", std::atan2},
    {"pow", std::pow},
    {"hypot", std::hypot},
    {"mod", [](double a, double b) { return a - b * std::floor(a / b); }}};

const std::map<std::string, double (*)(const double*, int)> list_functions{
    {"min", [](const double* a, int count) { return *std::min_element(a, a + count); }},
    {"max", [](const double* a, int count) { return *std::max_element(a, a + count); }}};

std::vector<std::string> built_in_names() {
  std::vector<std::string> names{"x", "y", "z", "t", "pi"};
  for (const auto& function : unary_functions) names.push_back(function.first);
  for (const auto& function : binary_functions) names.push_back(function.first);
  for (const auto& function : list_functions) names.push_back(function.first);
  return names;
}

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Refuses what the parser would accept with a meaning that the writer cannot have intended.
void check_operators(std::string_view text) {
  std::vector<bool> compared{false};  // for each open bracket
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool before_equals = text.substr(i + 1).starts_with('=');
    if (letter == '(') {
      compared.push_back(false);
    } else if (letter == ')' && compared.size() > 1) {
      compared.pop_back();
    } else if (letter == ',' && compared.size() == 1) {
      throw bad_input("a comma stands outside a function's brackets; decimals take a point");
    } else if (std::string_view("&|?:,").find(letter) != std::string_view::npos) {
      compared.back() = false;
    } else if (letter == '<' || letter == '>') {
      if (compared.back()) throw bad_input("comparisons do not chain; write a < x && x < b");
      compared.back() = true;
      if (before_equals) ++i;
    } else if ((letter == '=' || letter == '!') && before_equals) {
      ++i;
    } else if (letter == '=') {
      throw bad_input("a formula has no \"=\"; give its right-hand side alone, or compare with ==");
    }
  }
}

void check_names(const std::string& text, const Constants& constants) {
  std::vector<std::string> known = built_in_names();
  for (const auto& constant : constants) known.push_back(constant.first);
  for (const std::string& name : names_in(text)) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    throw bad_input("unknown name \"{}\"; the nearest is \"{}\", and [constants] defines others",
                    name, *nearest_word(name, known));
  }
}

// Fortran's and Python's power operator, replaced so that positions in messages stay right.
std::string with_carets(std::string text) {
  for (std::size_t at = 0; (at = text.find("**", at)) != std::string::npos;) {
    text.replace(at, 2, " ^");
  }
  return text;
}

}  // namespace

struct Formula::Compiled {
  std::string text;
  mu::Parser parser;
  Point x{};
  double t = 0;
  bool depends_on_time = false;
};

Formula::Formula(const std::string& text, const Constants& constants)
    : compiled_(std::make_shared<Compiled>()) {
  if (text.size() > max_characters) {
    throw bad_input("it has {} characters, and the limit is {}", text.size(), max_characters);
  }
  check_operators(text);
  check_names(text, constants);
  compiled_->text = with_carets(text);
  std::erase_if(compiled_->text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  mu::Parser& parser = compiled_->parser;
  bool varies = false;
  try {
    parser.ClearConst();
    parser.ClearFun();
    for (const auto& [name, function] : unary_functions) parser.DefineFun(name, function);
    for (const auto& [name, function] : binary_functions) parser.DefineFun(name, function);
    for (const auto& [name, function] : list_functions) parser.DefineFun(name, function);
    parser.DefineConst("pi", std::numbers::pi);
    for (const auto& [name, value] : constants) parser.DefineConst(name, value);
    for (int d = 0; d < 3; ++d) parser.DefineVar(std::string(1, "xyz"[d]), &compiled_->x[d]);
    parser.DefineVar("t", &compiled_->t);
    parser.SetExpr(with_carets(text));
    const mu::varmap_type used = parser.GetUsedVar();
    varies = !used.empty();
    compiled_->depends_on_time = used.contains("t");
    value_ = parser.Eval();  // the first evaluation compiles
  } catch (const mu::ParserError& error) {
    throw bad_input("{}", error.GetMsg());
  }
  if (varies) return;
  compiled_.reset();
  if (!std::isfinite(value_)) throw bad_input("its value is {}", value_);
}

double Formula::operator()(const Point& x, double t) const noexcept {
  if (is_constant()) return value_;
  compiled_->x = x;
  compiled_->t = t;
  try {
    return compiled_->parser.Eval();
  } catch (const mu::ParserError&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

bool Formula::depends_on_time() const { return !is_constant() && compiled_->depends_on_time; }

std::string Formula::text() const {
  return is_constant() ? fmt::format("{}", value_) : compiled_->text;
}

void check_constant_name(const std::string& name) {
  constexpr std::size_t max_name = 64;
  if (name.empty() || name.size() > max_name || is_digit(name.front()) ||
      !std::all_of(name.begin(), name.end(), is_name_letter)) {
    throw bad_input("a name has up to {} letters, digits and _, and no digit first", max_name);
  }
  const std::vector<std::string> taken = built_in_names();
  if (std::find(taken.begin(), taken.end(), name) != taken.end()) {
    throw bad_input("\"{}\" already has a meaning in formulas; choose another name", name);
  }
}

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  const auto in_word = [](char letter) { return is_name_letter(letter) || letter == '.'; };
  for (auto start = text.begin(); start != text.end();) {
    start = std::find_if(start, text.end(), in_word);
    const auto end = std::find_if_not(start, text.end(), in_word);
    if (start != end && !is_digit(*start) && *start != '.') names.emplace_back(start, end);
    start = end;
  }
  return names;
}

dg::Field make_field(std::vector<Formula> formulas) {
  dg::Field field;
  field.depends_on_time = false;
  std::vector<std::size_t> first_alike;  // a formula that recurs is evaluated once
  std::map<std::string, std::size_t> seen;
  for (const Formula& formula : formulas) {
    field.depends_on_time = field.depends_on_time || formula.depends_on_time();
    first_alike.push_back(seen.emplace(formula.text(), first_alike.size()).first->second);
  }
  field.evaluate = [all = std::move(formulas), first_alike](const Point& x, double t,
                                                            std::span<double> values) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      values[i] = first_alike[i] < i ? values[first_alike[i]] : all[i](x, t);
    }
  };
  return field;
}

}  // namespace selvage::config
