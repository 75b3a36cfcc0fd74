#include "wire/thrift.h"

#include <gtest/gtest.h>

#include <random>

#include "base/bytes.h"
#include "base/errors.h"

namespace stoker::thrift {
namespace {

std::string CallOf(const Fields& arguments) {
  return BigEndian(0x80010001, 4) + BigEndian(4, 4) + "Open" + BigEndian(7, 4) + arguments.Finish();
}

std::string Sample() {
  return CallOf(Fields().Add(1, Fields().Add(1, -5).Add(2, "user").Add(4, Settings{{"k", "v"}})));
}

TEST(ThriftTest, ReadsFieldsByNumberAndKeepsTheBytes) {
  const Call call = ParseCall(Sample());
  EXPECT_EQ(std::tie(call.method, call.sequence), std::tuple("Open", 7));
  EXPECT_EQ(call.arguments[1][1].number, -5);
  EXPECT_EQ(call.arguments[1][2].text, "user");
  EXPECT_EQ(call.arguments[1][4].items.at(1).text, "v");
  EXPECT_EQ(call.arguments[9][9].text, "");
  EXPECT_EQ(call.bytes, Sample());
}

TEST(ThriftTest, RefusesAFieldThatComesTwice) {
  EXPECT_THROW(ParseCall(CallOf(Fields().Add(1, "a").Add(1, "b"))), BrokenConnection);
}

TEST(ThriftTest, RefusesEveryPrefix) {
  for (size_t length = 0; length < Sample().size(); ++length) {
    EXPECT_THROW(ParseCall(Sample().substr(0, length)), BrokenConnection);
  }
}

TEST(ThriftTest, DamagedCallsNeverAskForMoreThanTheLimit) {
  constexpr size_t kLimit = 200;
  std::mt19937 random(10);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = Sample() + std::string(kLimit, '\x0c');
    for (int change = 0; change < 2; ++change) bytes[random() % Sample().size()] = random();
    size_t taken = 0;
    const auto source = [&](size_t count) { return bytes.substr(std::exchange(taken, taken + count), count); };
    try {
      const Call call = ReadCall(source, kLimit);
      EXPECT_EQ(call.bytes, bytes.substr(0, taken));
    } catch (const BrokenConnection&) {
      ++refused;
    }
    ASSERT_LE(taken, kLimit);
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace stoker::thrift
