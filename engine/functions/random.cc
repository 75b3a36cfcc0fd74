// The functions whose values depend on the partition and on the rows before. Each gives Spark's own sequence.

#include <cmath>
#include <random>

#include "functions/builtins.h"
#include "functions/hex_digits.h"
#include "functions/strict/strict_math.h"
#include "hash/spark_hash.h"

namespace stoker {
namespace {

// Spark's XORShiftRandom, and what java.util.Random makes of its bits.
class XorShift {
 public:
  explicit XorShift(uint64_t seed) {
    constexpr int32_t kScalaArraySeed = 0x3C074A61;
    const auto big_endian = static_cast<int64_t>(__builtin_bswap64(seed));
    const int32_t low = Murmur3OfLong(big_endian, kScalaArraySeed);
    state_ = static_cast<uint64_t>(Murmur3OfLong(big_endian, low)) << 32 | static_cast<uint32_t>(low);
  }

  int32_t NextInt() { return static_cast<int32_t>(NextBits(32)); }

  double NextDouble() {
    const int64_t high = NextBits(26);
    return static_cast<double>(high << 27 | NextBits(27)) * 0x1p-53;
  }

  // The polar method, which gives two values at a time.
  double NextGaussian() {
    if (spare_gaussian_) return *std::exchange(spare_gaussian_, std::nullopt);
    while (true) {
      const double x = 2 * NextDouble() - 1;
      const double y = 2 * NextDouble() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double factor = std::sqrt(-2 * strict::Log(square) / square);
      spare_gaussian_ = y * factor;
      return x * factor;
    }
  }

 private:
  int64_t NextBits(int32_t count) {
    state_ ^= state_ << 21;
    state_ ^= state_ >> 35;
    state_ ^= state_ << 4;
    return static_cast<int64_t>(state_ & ((uint64_t{1} << count) - 1));
  }

  uint64_t state_;
  std::optional<double> spare_gaussian_;
};

// The Mersenne Twister's seeding by an array of words, which the standard library lacks, as a seed sequence.
struct TwisterKey {
  using result_type = uint32_t;

  std::array<uint32_t, 2> key;

  void generate(uint32_t* state, const uint32_t* end) const {
    const auto size = static_cast<uint32_t>(end - state);
    const auto spread_previous = [&](uint32_t i) { return state[i - 1] ^ state[i - 1] >> 30; };
    state[0] = 19650218;
    for (uint32_t i = 1; i < size; ++i) state[i] = 1812433253 * spread_previous(i) + i;
    for (uint32_t step = 0; step < 2 * size - 1; ++step) {
      const uint32_t i = 1 + step % (size - 1);
      state[i] = step < size ? (state[i] ^ spread_previous(i) * 1664525) + key[step % 2] + step % 2
                             : (state[i] ^ spread_previous(i) * 1566083941) - i;
      if (i == size - 1) state[0] = state[i];
    }
    state[0] = 0x80000000;
  }
};

StringView NextUuid(std::mt19937& twister, StringArena& arena) {
  constexpr size_t kLength = 36;
  std::array<uint8_t, 16> bytes{};
  for (size_t i = 0; i < bytes.size(); i += 4) Store(&bytes[i], __builtin_bswap32(twister()));
  // Version 4, variant 2.
  bytes[6] = (bytes[6] & 0x0F) | 0x40;
  bytes[8] = (bytes[8] & 0x3F) | 0x80;
  char* text = arena.Allocate(kLength);
  char* end = text;
  size_t done = 0;
  for (const size_t group : {4, 2, 2, 2, 6}) {
    if (done > 0) *end++ = '-';
    end = WriteHex(std::span(bytes).subspan(done, group), kLowerHexDigits, end);
    done += group;
  }
  return {text, kLength};
}

StringView NextText(XorShift& random, StringArena& arena, int32_t length) {
  constexpr std::string_view kAlphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  char* text = arena.Allocate(length);
  for (char& letter : std::span(text, length)) letter = kAlphabet[std::abs(random.NextInt() % std::ssize(kAlphabet))];
  return {text, static_cast<size_t>(length)};
}

// `next` holds the state, and is called once a row, with an arena if it makes strings.
template <typename T, typename Next>
Function Sequence(Next next) {
  const auto kernel = [next](Invocation& call) mutable -> VectorPtr {
    const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
    if constexpr (kIsString<T>) {
      StringArena& arena = result->AddArena(call.pool);
      std::generate_n(result->mutable_values<T>(), call.rows, [&] { return next(arena); });
    } else {
      std::generate_n(result->mutable_values<T>(), call.rows, std::ref(next));
    }
    return result;
  };
  return {.kernel = kernel, .order = ArgumentOrder::kAll, .is_volatile = true};
}

// Spark's analyzer demands constants for these arguments, and Spark reads a null as zero.
std::optional<int64_t> ConstantArgument(const Signature& signature, size_t index) {
  const VectorPtr& literal = signature.literals[index];
  if (literal == nullptr || !literal->type().is_integral()) return std::nullopt;
  if (literal->IsNull(0)) return 0;
  return VisitInteger(literal->storage(), [&]<typename T>() -> int64_t { return literal->values<T>()[0]; });
}

uint64_t SeedOfPartition(const Signature& signature, int64_t seed) {
  return static_cast<uint64_t>(seed) + signature.scope->partition;
}

template <double (XorShift::*Draw)()>
std::optional<Function> ResolveNumber(const Signature& signature) {
  const std::optional<int64_t> seed = ConstantArgument(signature, 0);
  if (!seed) return std::nullopt;
  return Sequence<double>(
      [random = XorShift(SeedOfPartition(signature, *seed))]() mutable { return (random.*Draw)(); });
}

std::optional<Function> ResolveText(const Signature& signature) {
  const std::optional<int64_t> length = ConstantArgument(signature, 0);
  const std::optional<int64_t> seed = ConstantArgument(signature, 1);
  if (!length || !seed || *length < 0 || signature.arguments[0] != TypeKind::kInt) return std::nullopt;
  return Sequence<StringView>(
      [random = XorShift(SeedOfPartition(signature, *seed)),
       length = static_cast<int32_t>(*length)](StringArena& arena) mutable { return NextText(random, arena, length); });
}

std::optional<Function> ResolveUuid(const Signature& signature) {
  const std::string option(signature.Option("randomSeed"));
  if (option.empty()) return std::nullopt;
  const uint64_t seed = SeedOfPartition(signature, std::stoll(option));
  TwisterKey key{{static_cast<uint32_t>(seed >> 32), static_cast<uint32_t>(seed)}};
  return Sequence<StringView>(
      [twister = std::mt19937(key)](StringArena& arena) mutable { return NextUuid(twister, arena); });
}

}  // namespace

void AddRandom(FunctionRegistry& registry) {
  registry.Add("Rand", ResolveNumber<&XorShift::NextDouble>);
  registry.Add("Randn", ResolveNumber<&XorShift::NextGaussian>);
  registry.Add("RandStr", ResolveText);
  registry.Add("Uuid", ResolveUuid);
  registry.Add("SparkPartitionID", [](const Signature& signature) {
    return Sequence<int32_t>([partition = signature.scope->partition] { return partition; });
  });
  registry.Add("MonotonicallyIncreasingID", [](const Signature& signature) {
    return Sequence<int64_t>([id = int64_t{signature.scope->partition} << 33]() mutable { return id++; });
  });
}

}  // namespace stoker
