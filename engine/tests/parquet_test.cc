#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/rle_decoder.h"
#include "tests/parquet_file.h"
#include "tests/test_host.h"

namespace stoker::parquet {
namespace {

using RleDecoderTest = TestWithPool;

TEST_F(RleDecoderTest, ReadsAndSkipsRunsOfEveryWidth) {
  Generator random(1);
  for (int32_t width = 1; width <= 32; ++width) {
    std::vector<uint32_t> values;
    while (values.size() < 2000) {
      const auto value = static_cast<uint32_t>(random.Bits() >> (64 - width));
      values.insert(values.end(), random.OneOf({1, 1, 1, 5, 40}), value);
    }
    const BufferPtr runs = BufferOf(pool_, BytesOf(Runs(random, values, width)));
    RleDecoder decoder(runs->bytes(), width);
    for (std::span<const uint32_t> rest = values; !rest.empty();) {
      const int32_t count = std::min(random.Between(1, 50), static_cast<int32_t>(rest.size()));
      const std::span<const uint32_t> expected = std::exchange(rest, rest.subspan(count)).first(count);
      if (random.Chance(0.3)) {
        decoder.Skip(count);
      } else if (decoder.SkipIfAll(expected[0], count)) {
        ASSERT_EQ(std::ranges::count(expected, expected[0]), count) << "width " << width;
      } else {
        const Array<uint32_t> actual(pool_, count);
        decoder.Read(count, actual.data());
        ASSERT_TRUE(std::ranges::equal(actual, expected)) << "width " << width;
      }
    }
    EXPECT_THROW(decoder.Skip(100), UserError);
  }
}

// The numbers 0 to 7 in three bits, as Parquet's description of its encodings packs them.
TEST_F(RleDecoderTest, ReadsTheExampleOfTheFormat) {
  const BufferPtr runs = BufferOf(pool_, BytesOf("\x03\x88\xC6\xFA"));
  const Array<uint32_t> values(pool_, 8);
  RleDecoder(runs->bytes(), 3).Read(8, values.data());
  for (uint32_t i = 0; i < 8; ++i) EXPECT_EQ(values[i], i);
}

constexpr std::array<ColumnLayout, 9> kColumns = {{
    {TypeKind::kLong, PhysicalType::kInt64, PageEncoding::kPlain},
    {TypeKind::kLong, PhysicalType::kInt64, PageEncoding::kRleDictionary, PageType::kDataV2},
    {TypeKind::kInt, PhysicalType::kInt32, PageEncoding::kDeltaBinaryPacked, PageType::kDataV2},
    {TypeKind::kDouble, PhysicalType::kDouble, PageEncoding::kByteStreamSplit},
    {TypeKind::kBoolean, PhysicalType::kBoolean, PageEncoding::kPlain},
    {TypeKind::kBoolean, PhysicalType::kBoolean, PageEncoding::kRle, PageType::kDataV2},
    {TypeKind::kString, PhysicalType::kByteArray, PageEncoding::kPlain, PageType::kDataV2, Compression::kSnappy},
    {TypeKind::kString, PhysicalType::kByteArray, PageEncoding::kRleDictionary, PageType::kData, Compression::kSnappy},
    {TypeKind::kBinary, PhysicalType::kByteArray, PageEncoding::kDeltaByteArray, PageType::kDataV2},
}};

class MemoryFile final : public InputFile {
 public:
  explicit MemoryFile(std::string_view bytes) : bytes_(bytes) {}

  int64_t size() const override { return std::ssize(bytes_); }

  void ReadAt(int64_t offset, std::span<uint8_t> target) override {
    Check(offset >= 0 && std::ssize(target) <= size() - offset, "a read lies outside the file");
    std::copy_n(bytes_.begin() + offset, target.size(), target.begin());
  }

 private:
  std::string_view bytes_;
};

class ParquetTest : public TestWithPool {
 protected:
  ParquetTest() : TestWithPool({.memory_limit = 64 * kMegabyte, .max_overdraft = 0}) {
    for (const ColumnLayout& column : kColumns) {
      request_.names.push_back(std::to_string(request_.names.size()));
      request_.types.push_back(column.type);
    }
    request_.predicate = [](std::span<const ColumnStatistics>) { return true; };
  }

  // Within what the test's delta encoder takes.
  Rows RandomRows(Generator& random, int32_t count) const {
    Rows rows = random.AnyRows(request_.types, count);
    for (Row& row : rows) {
      row[2].number %= 60;
      for (Value& value : row) value.bytes = value.bytes.substr(0, 20);
    }
    return rows;
  }

  static std::string Write(Generator& random, std::span<const Row> rows) {
    FileWriter writer(random, kColumns);
    writer.AddRowGroup(rows.first(rows.size() / 2));
    writer.AddRowGroup(rows.subspan(rows.size() / 2));
    return writer.Finish();
  }

  // Every `step`th row of a split. Nothing if the split is left to Spark.
  std::optional<Rows> Read(std::string_view file, int32_t step, int64_t start = 0, int64_t length = kNoLimit) {
    FileSplit split{std::make_unique<MemoryFile>(file), start, length, nullptr};
    ReadCounters counters;
    const std::unique_ptr<FileReader> reader = Format({})(pool_, split, request_, counters);
    if (reader == nullptr) return std::nullopt;
    Rows rows;
    for (int32_t first = 0, count = reader->NextBatch(); count > 0; first += count, count = reader->NextBatch()) {
      const Selection wanted = SelectIf(pool_, count, [=](int32_t row) { return (first + row) % step == 0; });
      if (wanted.empty()) continue;
      Batch batch{{}, wanted.size()};
      for (int32_t column = 0; column < std::ssize(kColumns); ++column)
        batch.columns.push_back(reader->Read(column, wanted));
      AppendRows(batch, rows);
    }
    return rows;
  }

  // Any other exception fails the test.
  bool RaisesUserError(std::string_view file, int32_t step) {
    try {
      Read(file, step);
    } catch (const UserError&) {
      return true;
    }
    return false;
  }

  ReadRequest request_;
};

TEST_F(ParquetTest, ReadsTheWantedRowsOfEveryEncoding) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Generator random(seed);
    const Rows rows = RandomRows(random, random.Between(2, 200));
    const int32_t step = random.OneOf({1, 1, 2, 7, 50});
    Rows expected;
    for (size_t row = 0; row < rows.size(); row += step) expected.push_back(rows[row]);
    EXPECT_EQ(Difference(Read(Write(random, rows), step).value(), expected), "") << "seed " << seed;
  }
}

TEST_F(ParquetTest, TwoSplitsReadEachRowOnceWhereverTheyMeet) {
  Generator random(1);
  const Rows rows = RandomRows(random, 10);
  const std::string file = Write(random, rows);
  for (int64_t border = 0; border < std::ssize(file); ++border) {
    ASSERT_EQ(Difference(Joined(Read(file, 1, 0, border).value(), Read(file, 1, border).value()), rows), "");
  }
}

TEST_F(ParquetTest, TruncatedFileIsLeftToSparkToReport) {
  Generator random(1);
  const std::string file = Write(random, RandomRows(random, 20));
  for (size_t size = 0; size < file.size(); ++size) EXPECT_FALSE(Read(file.substr(0, size), 1).has_value()) << size;
}

TEST_F(ParquetTest, DamagedFileGivesAUserErrorOrRows) {
  int32_t errors = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Generator random(seed);
    const std::string file = Write(random, RandomRows(random, 30));
    for (int32_t attempt = 0; attempt < 1500; ++attempt) {
      std::string damaged = file;
      const int32_t position = random.Below(std::ssize(file));
      if (random.Chance(0.1)) {
        damaged.erase(position, random.Between(1, 20));
      } else if (random.Chance(0.2)) {
        const int32_t length = random.Between(2, 9);
        damaged.replace(position, length, std::string(length - 1, '\xFF') + random.OneOf({'\x01', '\x0F', '\x7F'}));
      } else {
        damaged[position] =
            static_cast<char>(random.Chance(0.5) ? random.Below(256) : file[position] ^ 1 << random.Below(8));
      }
      errors += RaisesUserError(damaged, random.OneOf({1, 3})) ? 1 : 0;
    }
  }
  EXPECT_GT(errors, 1000);
}

}  // namespace
}  // namespace stoker::parquet
