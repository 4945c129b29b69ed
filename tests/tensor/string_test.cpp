#include "tensor/expectations.h"

#include <utf8proc.h>

namespace weft::tensor::test {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;

StringTensor vectorOf(const Strings &strings) { return {strings, {std::ssize(strings)}}; }

TEST(String, TensorsHaveAnyShape) {
  StringTensor words({"a", "", "b\0c"s, "dd", "e", "f"}, {2, 3});
  EXPECT_THAT(words.reshape({-1, 2}).sizes(), ElementsAre(3, 2));
  EXPECT_THAT(valuesOf(words.offsets()), ElementsAre(0, 1, 1, 4, 6, 7, 8));
  EXPECT_THAT(words.upper().to_vector(), ElementsAre("A", "", "B\0C"s, "DD", "E", "F"));
  EXPECT_EQ(empty_like(words).sizes(), words.sizes());
  EXPECT_EQ(empty_like(words).upper(Encoding::Utf8).to_vector(), Strings(6));
  EXPECT_EQ(StringTensor::empty({4, 0}).lower(Encoding::Utf8).to_vector(), Strings());
  EXPECT_THAT(StringTensor({"One"}, {}).lower().to_vector(), ElementsAre("one"));
  EXPECT_REFUSED(StringTensor({"a"}, {2}), "1 strings", "[2]");
}

TEST(String, AsciiChangesOnlyItsLetters) {
  StringTensor text = vectorOf({"@AZ[`az{ Éé\xc1\xe1"});
  EXPECT_THAT(text.lower().to_vector(), ElementsAre("@az[`az{ Éé\xc1\xe1"));
  EXPECT_THAT(text.upper().to_vector(), ElementsAre("@AZ[`AZ{ Éé\xc1\xe1"));
}

TEST(String, Utf8MayChangeTheLength) {
  // Two bytes become one, two become three, and four stay four.
  StringTensor text = vectorOf({"ıſ", "ɐb", "𐐨é"}).upper(Encoding::Utf8);
  EXPECT_THAT(text.to_vector(), ElementsAre("IS", "ⱯB", "𐐀É"));
  EXPECT_THAT(text.lower(Encoding::Utf8).to_vector(), ElementsAre("is", "ɐb", "𐐨é"));
}

TEST(String, InvalidUtf8AndZerosPassThrough) {
  // Cut off before the string that would complete it, overlong, a surrogate, beyond Unicode, and no lead at all.
  Strings odd{"\xc3",     "\xa9",     "\xc1\xa1", "\xe0\x83\xa9", "\xed\xa0\x80", "\xf7\xbf\xbf\xbf",
              "\xff\xfe", "\xe2\x82", "\0"s};
  EXPECT_EQ(vectorOf(odd).upper(Encoding::Utf8).to_vector(), odd);
  EXPECT_THAT(vectorOf({"x\xc3y\xc3\xc3\xa9\0z"s}).upper(Encoding::Utf8).to_vector(),
              ElementsAre("X\xc3Y\xc3\xc3\x89\0Z"s));
}

/// In strings of 64.
void expectCasesOf(const std::function<bool(int32_t)> &isChosen) {
  std::array<Strings, 3> texts;
  for (int32_t point = 0, count = 0; point < 0x110000; ++point) {
    if (!isChosen(point)) continue;
    for (size_t index = 0; int32_t variant : {point, utf8proc_tolower(point), utf8proc_toupper(point)}) {
      std::array<uint8_t, 4> bytes{};
      texts[index].resize(count / 64 + 1);
      texts[index++].back().append(bytes.begin(), bytes.begin() + utf8proc_encode_char(variant, bytes.data()));
    }
    ++count;
  }
  EXPECT_EQ(vectorOf(texts[0]).lower(Encoding::Utf8).to_vector(), texts[1]);
  EXPECT_EQ(vectorOf(texts[0]).upper(Encoding::Utf8).to_vector(), texts[2]);
}

TEST(String, CasesMatchUtf8procWhereverItHasOne) {
  expectCasesOf([](int32_t point) { return utf8proc_tolower(point) != utf8proc_toupper(point) || point % 1009 == 0; });
}

TEST(Large, StringCasesMatchUtf8procForEveryCodePoint) {
  expectCasesOf([](int32_t) { return true; });
}

TEST(TwoDevices, StringsCross) {
  StringTensor moved = vectorOf({"größe", ""}).to(Device(1)).upper(Encoding::Utf8);
  EXPECT_EQ(moved.device(), Device(1));
  EXPECT_THAT(moved.to(Device(0)).to_vector(), ElementsAre("GRÖẞE", ""));
}

} // namespace
} // namespace weft::tensor::test
