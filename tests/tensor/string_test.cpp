#include "tensor/expectations.h"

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

// The expected strings are Python's.
TEST(String, Utf8MapsOneCodePointToSeveral) {
  EXPECT_THAT(vectorOf({"straße", "ﬁn", "ŉ", "ΐ", "ᾳ", "ǆ"}).upper(Encoding::Utf8).to_vector(),
              ElementsAre("STRASSE", "FIN", "\u02bcN", "\u0399\u0308\u0301", "\u0391\u0399", "Ǆ"));
  EXPECT_THAT(vectorOf({"İI", "ẞ"}).lower(Encoding::Utf8).to_vector(), ElementsAre("i\u0307i", "ß"));
}

TEST(String, SigmaIsFinalOnlyAtTheEndOfAWord) {
  EXPECT_THAT(vectorOf({"ΟΔΟΣ ΟΔΟΣ.", "Σ", "ΑΣ'Α", "Α'Σ", "ΑΣ", "Α"}).lower(Encoding::Utf8).to_vector(),
              ElementsAre("οδος οδος.", "σ", "ασ'α", "α'ς", "ας", "α"));
}

TEST(TwoDevices, StringsCross) {
  StringTensor moved = vectorOf({"größe", ""}).to(Device(1)).upper(Encoding::Utf8);
  EXPECT_EQ(moved.device(), Device(1));
  EXPECT_THAT(moved.to(Device(0)).to_vector(), ElementsAre("GRÖSSE", ""));
}

} // namespace
} // namespace weft::tensor::test
