#include "cuda/stand_in/ptx.h"

#include <cstring>
#include <optional>
#include <unordered_map>

namespace stand_in {
namespace {

class Tokens {
public:
  explicit Tokens(std::string_view text) : text_(text) { next(); }

  std::string_view peek() const { return token_; }
  bool accept(std::string_view wanted) { return token_ == wanted && !next().empty(); }
  void expect(std::string_view wanted) {
    if (!accept(wanted)) fail(Result::InvalidPtx, "expected '{}' before '{}{}'", wanted, token_, text_.substr(0, 60));
  }

  /// Empty at the end.
  std::string_view next() {
    for (skipWhile(isspace); text_.starts_with("//"); skipWhile(isspace)) skipWhile([](char c) { return c != '\n'; });
    std::string_view start = text_;
    auto isInWord = [](char c) { return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; };
    // As in `shared::cta`.
    for (skipWhile(isInWord); text_.starts_with("::"); skipWhile(isInWord)) text_.remove_prefix(2);
    if (text_.size() == start.size() && !text_.empty()) text_.remove_prefix(1);
    return std::exchange(token_, start.substr(0, start.size() - text_.size()));
  }

  uint64_t number() {
    if (accept("-")) return -number();
    std::string digits(next());
    bool isReal = digits.size() > 2 && digits[0] == '0' && std::strchr("fFdD", digits[1]);
    return isReal ? std::stoull(digits.substr(2), nullptr, 16) : std::stoull(digits, nullptr, 0);
  }

private:
  template <class Test> void skipWhile(Test test) {
    text_.remove_prefix(std::ranges::find_if_not(text_, test) - text_.begin());
  }

  std::string_view text_, token_;
};

std::optional<Type> typeNamed(std::string_view name) {
  if (name == "pred") return Type{'p', 1};
  unsigned lanes = name.ends_with("x2") ? 2 : 1;
  if (lanes == 2) name.remove_suffix(2);
  for (unsigned bits : {8, 16, 32, 64})
    if (name.size() > 1 && std::strchr("busf", name[0]) && name.substr(1) == std::to_string(bits))
      return Type{name[0], bits, lanes};
  return std::nullopt;
}

class Parser {
public:
  Parser(std::string_view ptx, Module &module, Memory &memory, int gpu)
      : tokens_(ptx), module_(module), memory_(memory), gpu_(gpu) {}

  void parseModule() {
    tokens_.expect(".version");
    std::string_view version = tokens_.next();
    module_.version = (version.at(0) - '0') * 10 + version.at(2) - '0';
    tokens_.expect(".target");
    module_.architecture = std::stoi(std::string(tokens_.next().substr(3)));
    tokens_.expect(".address_size");
    tokens_.expect("64");
    while (!tokens_.peek().empty()) {
      if (tokens_.accept(".visible") || tokens_.accept(".weak")) continue;
      if (tokens_.accept(".extern")) {
        tokens_.expect(".shared");
        globals_[declaration().name] = {};
        tokens_.expect(";");
      } else if (tokens_.accept(".global")) {
        variable();
      } else {
        function();
      }
    }
  }

private:
  struct Declaration {
    std::string_view name;
    uint64_t alignment = 1, elementBytes = 0, size = 0;
  };

  Declaration declaration() {
    Declaration declared;
    while (tokens_.peek().starts_with('.')) {
      std::string_view word = tokens_.next();
      if (word == ".align") declared.alignment = std::max(declared.alignment, tokens_.number());
      if (auto type = typeNamed(word.substr(1))) declared.size = declared.elementBytes = type->bits / 8;
    }
    declared.alignment = std::max(declared.alignment, declared.elementBytes);
    declared.name = tokens_.next();
    if (tokens_.accept("[") && !tokens_.accept("]")) {
      declared.size *= tokens_.number();
      tokens_.expect("]");
    }
    return declared;
  }

  /// A number, an address, or a mask that picks one byte of an address.
  uint64_t initialValue() {
    uint64_t value = 0;
    if (tokens_.accept("generic")) {
      value = parenthesized();
    } else if (auto symbol = globals_.find(tokens_.peek()); symbol != globals_.end()) {
      tokens_.next();
      value = symbol->second.offset;
    } else if (value = tokens_.number(); tokens_.peek() == "(") {
      value = (parenthesized() & value) >> std::countr_zero(value);
    }
    return tokens_.accept("+") ? value + tokens_.number() : value;
  }

  uint64_t parenthesized() {
    tokens_.expect("(");
    uint64_t value = initialValue();
    tokens_.expect(")");
    return value;
  }

  void variable() {
    Declaration declared = declaration();
    size_t size = std::max<size_t>(declared.size, 1);
    Address address = memory_.allocate(gpu_, size, MemoryKind::Device);
    module_.variables[std::string(declared.name)] = {address, size};
    globals_[declared.name] = {.offset = address};
    std::memset(memory_.reach(gpu_, address, size), 0, size);
    if (tokens_.accept("=")) {
      tokens_.accept("{");
      do {
        uint64_t value = initialValue();
        std::memcpy(memory_.reach(gpu_, address, declared.elementBytes), &value, declared.elementBytes);
        address += declared.elementBytes;
      } while (tokens_.accept(","));
      tokens_.accept("}");
    }
    tokens_.expect(";");
  }

  /// Parameters and local variables alike are in the frame.
  Slot frameVariable() {
    Declaration declared = declaration();
    Slot slot{(current_.frameBytes + declared.alignment - 1) & -declared.alignment, declared.size};
    current_.frameBytes = slot.offset + slot.size;
    names_[declared.name] = {Operand::Frame, slot.offset};
    return slot;
  }

  std::vector<Slot> parameterList() {
    std::vector<Slot> slots;
    if (!tokens_.accept("(")) return slots;
    for (; tokens_.accept(".param"); tokens_.accept(",")) slots.push_back(frameVariable());
    tokens_.expect(")");
    return slots;
  }

  void function() {
    current_ = {.isKernel = tokens_.accept(".entry")};
    if (!current_.isKernel) tokens_.expect(".func");
    names_.clear();
    current_.results = parameterList();
    std::string_view name = tokens_.next();
    current_.name = name;
    current_.parameters = parameterList();
    auto [symbol, isNew] = globals_.try_emplace(name, Operand{.offset = module_.functions.size()});
    if (isNew) module_.functions.emplace_back();
    tokens_.accept(".noreturn");
    if (tokens_.accept(".reqntid"))
      for (unsigned &size : current_.requiredBlock) {
        size = isdigit(tokens_.peek().at(0)) ? tokens_.number() : 1;
        tokens_.accept(",");
      }
    if (tokens_.accept(".minnctapersm")) tokens_.number();
    if (tokens_.accept(".maxnreg")) tokens_.number();
    if (!tokens_.accept(";")) block();
    module_.functions[symbol->second.offset] = std::move(current_);
  }

  void block() {
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      if (tokens_.peek() == "{") {
        block();
      } else if (tokens_.accept(".reg") || tokens_.accept(".pragma")) {
        while (!tokens_.accept(";")) tokens_.next();
      } else if (tokens_.accept(".local") || tokens_.accept(".param")) {
        frameVariable();
        tokens_.expect(";");
      } else if (tokens_.peek().starts_with("$L")) {
        label();
      } else {
        instruction();
      }
    }
  }

  void label() {
    uint64_t number = operand().offset;
    tokens_.expect(":");
    current_.labels[number] = current_.instructions.size();
    if (tokens_.accept(".branchtargets")) current_.branches[number] = operandsUpTo(";");
  }

  Operand named(std::string_view name) {
    if (auto known = names_.find(name); known != names_.end()) return known->second;
    if (auto global = globals_.find(name); global != globals_.end()) return global->second;
    for (auto [prefix, first] : {std::pair{"%tid.", Operand::ThreadId},
                                 {"%ntid.", Operand::BlockSize},
                                 {"%ctaid.", Operand::BlockId},
                                 {"%nctaid.", Operand::GridSize}})
      if (name.starts_with(prefix)) return {first + static_cast<uint32_t>(name.back() - 'x')};
    if (!name.starts_with("$L")) return names_[name] = {current_.registers++};
    current_.labels.push_back(0);
    return names_[name] = {.offset = current_.labels.size() - 1};
  }

  Operand operand() {
    char first = tokens_.peek().at(0);
    if (first == '-' || isdigit(first)) return {.offset = tokens_.number()};
    Operand value = named(tokens_.next());
    if (tokens_.accept("+")) value.offset += tokens_.number();
    return value;
  }

  std::vector<Operand> operandsUpTo(std::string_view end) {
    std::vector<Operand> operands;
    for (; !tokens_.accept(end); tokens_.accept(","))
      if (tokens_.accept("{"))
        std::ranges::copy(operandsUpTo("}"), std::back_inserter(operands));
      else
        operands.push_back(operand());
    return operands;
  }

  Statement statement() {
    Statement parsed;
    for (std::string_view rest = tokens_.next(); !rest.empty();) {
      std::string_view word = rest.substr(0, rest.find('.'));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (parsed.name.empty())
        parsed.name = word;
      else if (auto type = typeNamed(word))
        parsed.types.push_back(*type);
      else
        parsed.modifiers.emplace_back(word);
    }
    for (; !tokens_.accept(";"); tokens_.accept(",")) {
      parsed.operands.push_back(tokens_.accept("{")   ? operandsUpTo("}")
                                : tokens_.accept("(") ? operandsUpTo(")")
                                : tokens_.accept("[") ? operandsUpTo("]")
                                                      : std::vector{operand()});
      if (tokens_.accept("|")) parsed.operands.back().push_back(operand());
    }
    return parsed;
  }

  void instruction() {
    Instruction decoded;
    if (tokens_.accept("@")) {
      decoded.skipIf = tokens_.accept("!");
      decoded.guard = operand();
    }
    std::string_view spelling = tokens_.peek();
    Statement parsed = statement();
    decoded.step = decodeControl(parsed, module_);
    if (!decoded.step) decoded.step = decodeData(parsed);
    if (!decoded.step) decoded.step = decodeMatrix(parsed);
    if (!decoded.step) decoded.step = decodeWarpgroup(parsed);
    if (!decoded.step) decoded.step = decodeTexture(parsed);
    if (!decoded.step) decoded.step = decodeSurface(parsed);
    bool isReal = std::ranges::count(parsed.types, 'f', &Type::kind) != 0;
    if (!decoded.step && !parsed.types.empty()) decoded.step = isReal ? decodeReal(parsed) : decodeInteger(parsed);
    if (!decoded.step || !parsed.modifiers.empty()) fail(Result::InvalidPtx, "the stand-in cannot run {}", spelling);
    current_.instructions.push_back(std::move(decoded));
  }

  Tokens tokens_;
  Module &module_;
  Memory &memory_;
  const int gpu_;
  std::unordered_map<std::string_view, Operand> globals_, names_;
  Function current_;
};

} // namespace

void parse(std::string_view ptx, Module &module, Memory &memory, int gpu) {
  Parser(ptx, module, memory, gpu).parseModule();
}

} // namespace stand_in
