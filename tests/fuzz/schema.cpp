// The schemas of user operators.
#include "weft/schema.h"
#include "fuzzer.h"

using namespace weft::tensor;

void fuzz(std::string_view bytes) {
  std::string printed;
  try {
    printed = to_string(parse_schema(bytes));
  } catch (const Error &error) {
    return insist(std::string_view(error.what()).starts_with("parse_schema: column "));
  }
  insist(to_string(parse_schema(printed)) == printed);
}
