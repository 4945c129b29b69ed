#include "binary/digest.h"
#include "binary/program_binary.h"
#include "support/error.h"

#include <gmock/gmock.h>

namespace weft {
namespace {

using testing::HasSubstr;

// These write the format as doc/binaries.md gives it, independently of the encoder.
template <class... Numbers> Bytes numbers(Numbers... values) {
  return (Bytes(reinterpret_cast<const char *>(&values), sizeof values) + ...);
}
Bytes string(const std::string &text) { return numbers(uint64_t{text.size()}) + text; }
Bytes container(const Bytes &contents, uint32_t version = 1) {
  return "\x89WEFT\r\n\x1a" + numbers(version) + digest(contents) + contents;
}

Bytes sampleModule() {
  Bytes argument = string("image") + string("image2d_t") + numbers('\4', '\2', true, false, true, 8U, 16U);
  Bytes kernel = string("blur") + string("attributes") + numbers(1UL) + argument +
                 numbers(24U, 4U, 2U, 1U, 16U, 512UL, 64UL, false, true, false, true);
  return numbers('\2') + string("bitcode") + numbers(1UL) + kernel + numbers(96UL);
}

ProgramBinary sample() {
  ArgumentInfo argument{"image", "image2d_t", ArgumentKind::Image, ImageAccess::WriteOnly, true, false, true, 8, 16};
  KernelInfo kernel{"blur", "attributes", {argument}, 24, {4, 2, 1}, 16, 512, 64, false, true, true};
  StoredCode code{"identity",
                  "blur",
                  {{4, 2, 1}, 6, true, false},
                  {.image = "elf", .axis = 1, .tile = {16, 2}, .scratchFixed = 100, .scratchPerItem = 12}};
  return {{ModuleKind::Executable, "bitcode", {kernel}, 96}, {code}};
}

std::string refusal(std::string_view bytes) {
  try {
    decodeBinary(bytes);
    ADD_FAILURE() << "accepted";
    return "";
  } catch (const Error &error) {
    EXPECT_EQ(error.code(), CL_INVALID_BINARY);
    return error.what();
  }
}

TEST(Digest, IsXxh128) { EXPECT_EQ(digest(""), "99aa06d3014798d86001c324468d497f"); }

TEST(BinaryFormat, IsAsDocumented) {
  EXPECT_THAT(encodeBinary(sample()).substr(44), testing::StartsWith(sampleModule()));
}

TEST(BinaryFormat, SurvivesARoundTrip) {
  Bytes bytes = encodeBinary(sample());
  ProgramBinary decoded = decodeBinary(bytes);
  ASSERT_EQ(decoded.code.size(), 1);
  EXPECT_EQ(decoded.code[0].specialization, sample().code[0].specialization);
  EXPECT_EQ(decoded.code[0].code.image, "elf");
  EXPECT_EQ(encodeBinary(decoded), bytes);
}

TEST(BinaryFormat, SkipsMachineCodeOfAnUnknownLayout) {
  ProgramBinary decoded = decodeBinary(container(sampleModule() + numbers(1000U) + string("anything")));
  EXPECT_EQ(encodeBinary(decoded), encodeBinary({sample().module, {}}));
}

TEST(BinaryFormat, NamesTheCauseOfARefusal) {
  EXPECT_THAT(refusal("\177ELF from another driver"), HasSubstr("not a Weft"));
  EXPECT_THAT(refusal(container("", 2)), HasSubstr("version 2"));
  EXPECT_THAT(refusal(encodeBinary(sample()) + '\n'), HasSubstr("checksum"));
}

TEST(BinaryFormat, RefusesEveryTruncationAndEveryChangedByte) {
  Bytes whole = encodeBinary(sample());
  for (size_t index = 0; index < whole.size(); ++index) {
    SCOPED_TRACE(index);
    refusal(whole.substr(0, index));
    Bytes changed = whole;
    changed[index] ^= 1;
    refusal(changed);
  }
}

TEST(BinaryFormat, RefusesAHugeLengthUnderARightChecksum) {
  EXPECT_THAT(refusal(container(numbers('\2', 1UL << 60))), HasSubstr("malformed"));
  EXPECT_THAT(refusal(container(numbers('\2') + string("") + numbers(1UL << 40))), HasSubstr("malformed"));
}

TEST(BinaryFormat, RefusesAnArgumentOutsideItsBlock) {
  ProgramBinary binary = sample();
  binary.module.kernels[0].arguments[0].offset = UINT32_MAX - 3;
  EXPECT_THAT(refusal(encodeBinary(binary)), HasSubstr("argument 'image' of kernel 'blur'"));
}

} // namespace
} // namespace weft
