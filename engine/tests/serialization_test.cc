// The forms in which rows leave memory, and the codecs under them.

#include <snappy.h>

#include "core/spark_rows.h"
#include "io/bit_packing.h"
#include "io/block_reader.h"
#include "io/block_writer.h"
#include "io/snappy.h"
#include "tests/test_host.h"

namespace stoker {
namespace {

class BlockTest : public TestWithPool {
 protected:
  // Blocks of any sizes, each from a batch with encodings of its own.
  std::vector<std::string> Write(Generator& random, const Table& table) {
    BlockWriter writer(pool_);
    std::vector<std::string> blocks;
    const int32_t most = random.OneOf({10, 300, 10'000});
    for (int32_t done = 0; done < std::ssize(table.rows);) {
      const int32_t rows = std::min(random.Between(1, most), static_cast<int32_t>(table.rows.size()) - done);
      const int32_t offset = random.Between(0, std::min(done, 5));
      const Batch batch =
          random.Encode(pool_, table.schema, std::span(table.rows).subspan(done - offset, offset + rows));
      writer.WriteBounded(batch, offset, rows, [&](ByteSpan block, int32_t) { blocks.push_back(StringOf(block)); });
      done += rows;
    }
    return blocks;
  }

  Rows Read(const Schema& schema, const std::vector<std::string>& blocks) {
    BlockReader reader(pool_, schema, std::make_unique<MemoryChunks>(blocks));
    Rows rows;
    while (const std::optional<Batch> batch = reader.Next()) AppendRows(*batch, rows);
    return rows;
  }

  bool IsRejected(const Schema& schema, const std::string& block) {
    try {
      Read(schema, {block});
    } catch (const UserError& error) {
      return error.kind() == ErrorKind::kCorruptBlock;
    }
    return false;
  }
};

TEST_F(BlockTest, RowsComeBackAsTheyWere) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Generator random(seed);
    Table table{random.AnySchema(random.Between(0, 5)), {}};
    table.rows = random.AnyRows(table.schema, random.OneOf({1, 9, 100, 100, 700, 700, 5000}));
    EXPECT_EQ(Difference(Read(table.schema, Write(random, table)), table.rows), "") << "seed " << seed;
  }
}

TEST_F(BlockTest, AnyFlippedBitOrMissingEndIsRejected) {
  Generator random(1);
  const Schema schema = {TypeKind::kInt, TypeKind::kString, TypeKind::kDouble, Type::Decimal(38, 0)};
  const std::string block =
      StringOf(BlockWriter(pool_).Write(random.Encode(pool_, schema, random.AnyRows(schema, 20)), 0, 20));
  ASSERT_FALSE(IsRejected(schema, block));
  for (size_t byte = 0; byte < block.size(); ++byte) {
    EXPECT_TRUE(IsRejected(schema, block.substr(0, byte))) << "cut at " << byte;
    for (int32_t bit = 0; bit < 8; ++bit) {
      std::string damaged = block;
      damaged[byte] = static_cast<char>(damaged[byte] ^ 1 << bit);
      EXPECT_TRUE(IsRejected(schema, damaged)) << "byte " << byte << ", bit " << bit;
    }
  }
}

using BitPackingTest = TestWithPool;

TEST_F(BitPackingTest, EveryWidthPacksLeastSignificantBitFirstAndUnpacks) {
  Generator random(1);
  for (int32_t width = 0; width <= 64; ++width) {
    for (const int32_t count : {1, 7, 8, 9, 31, 200}) {
      SCOPED_TRACE(std::to_string(count) + " of width " + std::to_string(width));
      std::vector<uint64_t> values(count);
      std::string expected(PackedBytes(count, width), '\0');
      for (int32_t bit = 0; bit < count * width; ++bit) {
        if (random.Chance(0.5)) continue;
        values[bit / width] |= uint64_t{1} << (bit % width);
        expected[bit / 8] = static_cast<char>(expected[bit / 8] | 1 << (bit % 8));
      }
      const Buffer packed(pool_, std::ssize(expected));
      EXPECT_EQ(StringOf({packed.data(), Pack(values.data(), count, 0, width, packed.data())}), expected);
      for (int32_t i = 0; i < count; ++i) ASSERT_EQ(UnpackOne(packed.data(), width, i), values[i]);
      if (width > 32) continue;
      const Array<uint32_t> unpacked(pool_, count);
      Unpack32(packed.data(), width, count, unpacked.data());
      EXPECT_TRUE(std::ranges::equal(unpacked, values));
    }
  }
}

class SnappyTest : public TestWithPool {
 protected:
  // Literals, and copies of every length and distance, some overlapping their source.
  static std::string Compressible(Generator& random, int32_t size) {
    std::string text = random.Bytes(1);
    while (std::ssize(text) < size) {
      const int32_t length = random.Between(1, random.OneOf({8, 70, 400}));
      const size_t distance = 1 + random.Below(std::min<int64_t>(std::ssize(text), random.OneOf({8, 64, 70'000})));
      if (random.Chance(0.3)) text += random.Bytes(length);
      for (int32_t i = 0; i < length; ++i) text.push_back(text[text.size() - distance]);
    }
    return text.substr(0, size);
  }

  static std::string Compress(const std::string& text) {
    std::string compressed;
    snappy::Compress(text.data(), text.size(), &compressed);
    return compressed;
  }

  std::optional<std::string> Expand(const std::string& compressed, size_t size) {
    const Buffer target(pool_, static_cast<int64_t>(size));
    try {
      if (!SnappyDecompress(BufferOf(pool_, BytesOf(compressed))->bytes(), {target.data(), size})) return std::nullopt;
    } catch (const UserError&) {
      return std::nullopt;
    }
    return StringOf(target.bytes());
  }

  static std::optional<std::string> ExpandWithGoogle(const std::string& compressed, size_t size) {
    size_t stated = 0;
    std::string text;
    const bool succeeded = snappy::GetUncompressedLength(compressed.data(), compressed.size(), &stated) &&
                           stated == size && snappy::Uncompress(compressed.data(), compressed.size(), &text);
    return succeeded ? std::optional(text) : std::nullopt;
  }
};

TEST_F(SnappyTest, ExpandsWhatGoogleCompresses) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Generator random(seed);
    const std::string text = Compressible(random, random.Below(random.OneOf({20, 2000, 150'000})));
    EXPECT_TRUE(Expand(Compress(text), text.size()) == text) << "seed " << seed;
  }
}

TEST_F(SnappyTest, AgreesWithGoogleOnDamagedInput) {
  int32_t rejected = 0;
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    Generator random(seed);
    const std::string text = Compressible(random, random.Between(1, 1000));
    std::string damaged = Compress(text);
    const int32_t position = random.Below(std::ssize(damaged));
    damaged[position] = static_cast<char>(random.Bits());
    if (random.Chance(0.2)) damaged.resize(random.Below(std::ssize(damaged)));
    const std::optional<std::string> expanded = Expand(damaged, text.size());
    EXPECT_TRUE(expanded == ExpandWithGoogle(damaged, text.size())) << "seed " << seed;
    rejected += expanded ? 0 : 1;
  }
  EXPECT_GT(rejected, 1000);
}

using SparkRowsTest = TestWithPool;

TEST_F(SparkRowsTest, RowsComeBackAsTheyWere) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Generator random(seed);
    const Schema schema = random.AnySchema(random.OneOf({0, 1, 4, 64, 65}));
    const Rows rows = random.AnyRows(schema, random.Below(60));
    Array<uint8_t> encoded(pool_);
    EncodeRows(pool_, random.Encode(pool_, schema, rows), encoded);
    const Batch decoded = DecodeRows(pool_, schema, BufferOf(pool_, encoded.span()));
    EXPECT_EQ(Difference(RowsOf(decoded), rows), "") << "seed " << seed;
  }
}

// Spark compares and hashes rows by their bytes, so padding and the slots of nulls must be zero.
TEST_F(SparkRowsTest, HaveTheLayoutOfUnsafeRow) {
  const Schema schema = {TypeKind::kInt, TypeKind::kLong, TypeKind::kString, Type::Decimal(20, 0)};
  const Rows rows = {{Value::Integer(-1), Value{}, Value::Bytes("abc"), Value::Integer(0x80)}};
  const std::array<uint64_t, 9> words = {
      64, 0b10, 0xFFFFFFFF, 0, uint64_t{40} << 32 | 3, uint64_t{48} << 32 | 2, 0x636261, 0x8000, 0};
  Array<uint8_t> encoded(pool_);
  EncodeRows(pool_, Generator(1).Encode(pool_, schema, rows), encoded);
  EXPECT_EQ(StringOf(encoded.span()), std::string(reinterpret_cast<const char*>(words.data()), sizeof(words)));
}

}  // namespace
}  // namespace stoker
