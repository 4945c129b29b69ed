#include "tensor/engine/errors.h"
#include "weft/schema.h"

#include <charconv>
#include <map>

namespace weft::tensor {

using namespace detail;

namespace {

using Kind = SchemaType::Kind;

constexpr size_t maxNesting = 32, maxListSize = 1024;

/// With the number of types that each takes in parentheses.
const std::map<std::string_view, size_t> typeNames{
    {"Any", 0},      {"Device", 0},    {"DeviceIndex", 0}, {"Dict", 2},         {"Dimname", 0},
    {"Future", 1},   {"Generator", 0}, {"Layout", 0},      {"MemoryFormat", 0}, {"None", 0},
    {"NoneType", 0}, {"QScheme", 0},   {"Scalar", 0},      {"ScalarType", 0},   {"Storage", 0},
    {"Stream", 0},   {"SymBool", 0},   {"SymFloat", 0},    {"SymInt", 0},       {"Tensor", 0},
    {"bool", 0},     {"complex", 0},   {"float", 0},       {"int", 0},          {"str", 0}};

const std::map<std::string_view, IValue> constants{{"None", None()},
                                                   {"True", true},
                                                   {"False", false},
                                                   {"Mean", 1},
                                                   {"Sum", 2},
                                                   {"float", DType::Float32},
                                                   {"double", DType::Float64},
                                                   {"long", DType::Int64},
                                                   {"strided", "strided"},
                                                   {"contiguous_format", MemoryFormat::Contiguous},
                                                   {"channels_last", MemoryFormat::ChannelsLast}};

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isLetter(char letter) { return letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'); }

class Parser {
public:
  explicit Parser(std::string_view text) : text_(text) { skipSpace(); }

  FunctionSchema schema() {
    FunctionSchema schema{.name = name()};
    if (take("::")) schema.name += "::" + name();
    if (take(".")) schema.overload_name = name();
    expect("(");
    arguments(schema);
    expect("->");
    returns(schema);
    check(at_ == text_.size(), "expected the end");
    return schema;
  }

private:
  void arguments(FunctionSchema &schema) {
    bool isKeywordOnly = false, hasDefault = false;
    list(")", [&] {
      check(!schema.is_vararg, "nothing may follow '...'");
      if (take("...")) return void(schema.is_vararg = true);
      if (!isKeywordOnly && take("*")) {
        expect(",");
        isKeywordOnly = true;
      }
      SchemaArgument argument{.type = type(0), .kwarg_only = isKeywordOnly};
      const size_t start = at_;
      argument.name = name();
      check(std::ranges::count(schema.arguments, argument.name, &SchemaArgument::name) == 0,
            "another argument has this name", start);
      if (take("=")) {
        const size_t first = at_;
        argument.default_value = literal(0);
        argument.default_text = text_.substr(first, tokenEnd_ - first);
        hasDefault = true;
      }
      check(argument.default_value || isKeywordOnly || !hasDefault,
            "this argument needs a default, as one before it has one", start);
      schema.arguments.push_back(std::move(argument));
    });
  }

  void returns(FunctionSchema &schema) {
    auto result = [&] {
      check(!schema.is_varret, "nothing may follow '...'");
      if (take("...")) return void(schema.is_varret = true);
      SchemaType own = type(0);
      schema.returns.push_back({std::move(own), isLetter(peek()) ? name() : ""});
    };
    schema.has_return_list = take("(");
    schema.has_return_list ? list(")", result) : result();
  }

  SchemaType type(size_t depth) {
    SchemaType result = plainType(depth);
    for (;;) {
      result.alias = alias();
      if (peek() != '?' && peek() != '[') return result;
      check(++depth < maxNesting, "it nests too deeply");
      SchemaType outer{take("?") ? Kind::Optional : Kind::List};
      if (outer.kind == Kind::List) outer.size = listSize();
      outer.elements.push_back(std::exchange(result, {}));
      result = std::move(outer);
    }
  }

  SchemaType plainType(size_t depth) {
    check(depth < maxNesting, "it nests too deeply");
    SchemaType result;
    auto element = [&] { result.elements.push_back(type(depth + 1)); };
    if (take("(")) {
      result.kind = Kind::Tuple;
      list(")", element);
      return result;
    }
    const size_t start = at_;
    check(isLetter(peek()), "expected a type");
    auto known = typeNames.find(result.name = name());
    check(known != typeNames.end(), "there is no such type", start);
    for (size_t index = 0; index < known->second; ++index) {
      expect(index ? "," : "(");
      element();
    }
    if (known->second) expect(")");
    return result;
  }

  std::optional<size_t> listSize() {
    expect("[");
    if (take("]")) return std::nullopt;
    const size_t start = at_;
    std::optional<size_t> size = number<size_t>();
    check(size && *size <= maxListSize, "expected ']' or a size of at most 1024", start);
    expect("]");
    return size;
  }

  std::optional<AliasInfo> alias() {
    if (take("!")) return AliasInfo{.is_write = true};
    if (!take("(")) return std::nullopt;
    AliasInfo info{.before = aliasSets()};
    info.is_write = take("!");
    if (take("->")) info.after = aliasSets();
    expect(")");
    return info;
  }

  std::vector<std::string> aliasSets() {
    std::vector<std::string> sets;
    do sets.push_back(take("*") ? "*" : name());
    while (take("|"));
    return sets;
  }

  IValue literal(size_t depth) {
    check(depth < maxNesting, "it nests too deeply");
    if (peek() == '[' || peek() == '(') {
      const char *close = peek() == '[' ? "]" : ")";
      advance(1);
      IValue::List elements;
      list(close, [&] { elements.push_back(literal(depth + 1)); });
      return elements;
    }
    if (peek() == '"' || peek() == '\'') return quoted();
    const size_t start = at_;
    if (std::optional<double> real = number<double>()) {
      std::string_view digits = text_.substr(start, tokenEnd_ - start);
      if (take("j")) return std::complex(0.0, *real);
      if (digits.find_first_not_of("-0123456789") != std::string_view::npos) return *real;
      int64_t whole = 0;
      check(std::from_chars(digits.begin(), digits.end(), whole).ec == std::errc(), "the number is too large", start);
      return whole;
    }
    check(isLetter(peek()), "expected a value");
    auto known = constants.find(name());
    check(known != constants.end(), "there is no such constant", start);
    return known->second;
  }

  std::string quoted() {
    constexpr std::string_view escapes = "abfnrtv\\'\"", meanings = "\a\b\f\n\r\t\v\\'\"";
    const size_t start = at_++;
    std::string value;
    for (; peek() != text_[start]; ++at_) {
      check(at_ < text_.size(), "the string does not end", start);
      if (peek() != '\\') {
        value += peek();
        continue;
      }
      ++at_;
      size_t escape = escapes.find(peek());
      check(escape != std::string_view::npos, "there is no such escape");
      value += meanings[escape];
    }
    advance(1);
    return value;
  }

  /// Elements between commas, up to `close`.
  void list(std::string_view close, const std::function<void()> &element) {
    if (take(close)) return;
    do element();
    while (take(","));
    check(take(close), fmt::format("expected ',' or '{}'", close));
  }

  std::string name() {
    check(isLetter(peek()), "expected a name");
    std::string_view rest = text_.substr(at_);
    std::string word(rest.begin(),
                     std::ranges::find_if(rest, [](char letter) { return !isLetter(letter) && !isDigit(letter); }));
    advance(word.size());
    return word;
  }

  template <class T> std::optional<T> number() {
    T value{};
    auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), value);
    if (error != std::errc()) return std::nullopt;
    advance(end - text_.begin() - at_);
    return value;
  }

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void skipSpace() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  void advance(size_t count) {
    tokenEnd_ = at_ += count;
    skipSpace();
  }

  bool take(std::string_view token) {
    if (!text_.substr(at_).starts_with(token)) return false;
    advance(token.size());
    return true;
  }

  void expect(std::string_view token) { check(take(token), fmt::format("expected '{}'", token)); }

  void check(bool holds, std::string_view problem, std::optional<size_t> place = {}) const {
    require(holds, "parse_schema: column {}: {}: {}", place.value_or(at_) + 1, problem, text_);
  }

  std::string_view text_;
  size_t at_ = 0, tokenEnd_ = 0;
};

} // namespace

FunctionSchema parse_schema(std::string_view text) { return Parser(text).schema(); }

} // namespace weft::tensor
