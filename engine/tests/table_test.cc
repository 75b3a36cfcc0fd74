// What table formats need: files with deletes and constants, MERGE, and the writer.

#include <cmath>
#include <set>

#include "core/spark_rows.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/table_reader.h"
#include "ops/merge_rows.h"
#include "ops/table_writer.h"
#include "tests/sample_files.h"
#include "tests/test_task.h"

namespace stoker {
namespace {

Value Flag(bool holds) { return Value::Integer(holds ? 1 : 0); }

// Of a file of two longs and a string. Rows are deleted by position, and by the values of the last two columns.
struct AmendedFile {
  Table stored{{TypeKind::kLong, TypeKind::kLong, TypeKind::kString}, {}};
  Origin first = Origin::kFile;
  std::set<size_t> deleted_rows;
  Rows deleted_keys;

  static constexpr int64_t kConstant = 1000;

  Rows Expected() const {
    const std::set<Row> keys(deleted_keys.begin(), deleted_keys.end());
    Rows rows;
    for (size_t number = 0; number < stored.rows.size(); ++number) {
      Row row = stored.rows[number];
      if (deleted_rows.contains(number) || keys.contains({row[1], row[2]})) continue;
      if (first == Origin::kConstant || (row[0].is_null && first != Origin::kFile)) {
        row[0] = Value::Integer(kConstant + (first == Origin::kFileOrCount ? number : 0));
      }
      rows.push_back(row);
    }
    return rows;
  }
};

class TableReaderTest : public TestWithPool {
 protected:
  static AmendedFile AnyFile(Generator& random) {
    AmendedFile file;
    file.stored.rows = random.AnyRows(file.stored.schema, random.OneOf({5, 300, 10000}));
    file.first = random.OneOf({Origin::kFile, Origin::kConstant, Origin::kFileOrConstant, Origin::kFileOrCount});
    const double by_position = random.OneOf({0.0, 0.1, 1.0});
    const double by_key = random.OneOf({0.0, 0.01});
    const size_t last_listed = random.Below(std::ssize(file.stored.rows));
    for (size_t number = 0; const Row& row : file.stored.rows) {
      if (random.Chance(by_position) && number <= last_listed) file.deleted_rows.insert(number);
      if (random.Chance(by_key)) file.deleted_keys.push_back({row[1], row[2]});
      ++number;
    }
    return file;
  }

  std::string RunOf(Generator& random, const Schema& types, const Rows& rows) {
    Array<uint8_t> run(pool_);
    EncodeRows(pool_, random.Encode(pool_, types, rows), run);
    return StringOf(run.span());
  }

  std::vector<std::string> AmendmentsOf(Generator& random, const AmendedFile& file) {
    const Schema& types = file.stored.schema;
    const Row constants = {
        Value::Integer(AmendedFile::kConstant), {}, {}, Value::Bytes({static_cast<char>(file.first), 0, 0})};
    std::string bitmap(file.deleted_rows.empty() ? 0 : *file.deleted_rows.rbegin() / 8 + 1, 0);
    for (const size_t row : file.deleted_rows) bitmap[row / 8] = static_cast<char>(bitmap[row / 8] | 1 << row % 8);
    std::vector<std::string> chunks = {RunOf(random, Joined(types, {TypeKind::kBinary}), {constants}), bitmap};
    if (!file.deleted_keys.empty()) chunks.push_back(RunOf(random, {types[1], types[2]}, file.deleted_keys));
    chunks.emplace_back();
    return chunks;
  }
};

TEST_F(TableReaderTest, DropsDeletedRowsAndSuppliesConstants) {
  const DeleteKeys keys = {{1, 2}};
  for (uint64_t seed = 0; seed < 80; ++seed) {
    Generator random(seed);
    const AmendedFile file = AnyFile(random);
    const Schema& types = file.stored.schema;
    const bool is_orc = seed % 2 == 0;
    const MakeEncoder encoder = (is_orc ? AnyOrcEncoder : AnyParquetEncoder)(random, types);
    const std::string bytes = WriteFile(random, pool_, host_, encoder, file.stored);
    const std::vector<std::string> chunks = AmendmentsOf(random, file);
    const FileFormat plain = is_orc ? OrcFormatFor(types) : parquet::Format({});
    const FileFormat amended = [&](MemoryPool& pool, FileSplit& split, const ReadRequest& request,
                                   ReadCounters& counters) {
      MemoryChunks amendments(chunks);
      const auto open = [&](const ReadRequest& own) { return plain(pool, split, own, counters); };
      return TableReader::Open(pool, amendments, request, keys, open, [] {});
    };
    const int32_t step = random.OneOf({1, 3});
    Rows expected;
    for (size_t number = 0; const Row& row : file.Expected()) {
      if (number++ % step == 0) expected.push_back(row);
    }
    const std::optional<Rows> read = ReadFile(pool_, amended, WholeFile(bytes), RequestFor(types, host_), step);
    ASSERT_EQ(Difference(read.value_or(Rows{}), expected), "") << "seed " << seed;
  }
}

class IdSetTest : public TestWithPool {};

TEST_F(IdSetTest, AgreesWithAPlainSet) {
  for (const int32_t spread : {3000, 70'000, 5'000'000}) {
    Generator random(spread);
    IdSet ids(pool_);
    std::set<int64_t> expected;
    for (int32_t count = 0; count < 40'000; ++count) {
      const int64_t id = (int64_t{random.Below(3)} << 33) + random.Below(spread);
      ASSERT_EQ(ids.Insert(id), expected.insert(id).second) << id;
    }
  }
}

// The columns of the rows that are merged.
enum MergeColumn : uint8_t { kHasSource, kHasTarget, kId, kFirstHolds, kSecondHolds, kOld, kNew };

// A matched row is dropped by the first clause and doubled by the second. The others have one clause each.
TaskResult Merge(const Table& input, uint64_t seed, int64_t& doubled) {
  const auto column = [&](int32_t index) { return MakeColumn(input.schema[index], index); };
  const auto clause = [&](MergeColumn condition, std::initializer_list<MergeColumn> outputs) {
    MergeClause made{column(condition)};
    for (const MergeColumn output : outputs) made.projections.emplace_back().push_back(column(output));
    return made;
  };
  MergeSpec spec{column(kHasSource), column(kHasTarget), {}, {}, {}, kId, {input.schema[kOld]}};
  spec.matched.push_back(clause(kFirstHolds, {}));
  spec.matched.push_back(clause(kSecondHolds, {kOld, kNew}));
  spec.matched.back().counters = {&doubled};
  spec.only_source.push_back(clause(kFirstHolds, {kNew}));
  spec.only_target.push_back(clause(kSecondHolds, {kOld}));
  TestTask task({.seed = seed});
  task.AddPipeline(task.Source(input), std::make_unique<MergeRows>(task.NewContext(), std::move(spec)));
  return task.Run();
}

TEST(MergeRowsTest, GivesEachRowToTheFirstClauseThatHoldsAndKeepsTheOrder) {
  using enum TypeKind;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Generator random(seed);
    const Type type = random.AnyType();
    Table input{{kBoolean, kBoolean, kLong, kBoolean, kBoolean, type, type}, {}};
    input.rows = random.AnyRows(input.schema, random.OneOf({4, 9000}));
    Rows expected;
    int64_t expected_doubled = 0;
    for (int64_t id = 0; Row& row : input.rows) {
      row[kId] = Value::Integer(id++);
      const auto holds = [&](MergeColumn column) { return row[column] == Flag(true); };
      const bool doubles = holds(kHasSource) && holds(kHasTarget) && !holds(kFirstHolds) && holds(kSecondHolds);
      expected_doubled += doubles ? 1 : 0;
      if (doubles || (!holds(kHasSource) && holds(kHasTarget) && holds(kSecondHolds))) expected.push_back({row[kOld]});
      if (doubles || (holds(kHasSource) && !holds(kHasTarget) && holds(kFirstHolds))) expected.push_back({row[kNew]});
    }
    int64_t doubled = 0;
    ASSERT_EQ(Difference(Merge(input, seed, doubled).rows, expected), "") << "seed " << seed;
    ASSERT_EQ(doubled, expected_doubled);

    input.rows.front()[kHasSource] = input.rows.front()[kHasTarget] = Flag(true);
    input.rows.push_back(input.rows.front());
    ASSERT_THROW(Merge(input, seed, doubled), UserError);
  }
}

// Over a number, a measured double, a key that may be out of order, a flag, and a passed number.
TEST(TableWriterTest, PutsEachRowInAFileOfItsKeyOrPassesItOn) {
  using enum TypeKind;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Generator random(seed);
    Table input{{kLong, kDouble, kInt, kBoolean, kLong}, {}};
    for (int32_t row = 0, key = 0; row < 6000; ++row) {
      if (random.Chance(0.002)) key = random.Below(3);
      const Value real = Value::Real(row % 5 == 0 ? std::nan("") : row);
      input.rows.push_back({Value::Integer(row), real, Value::Integer(key), Flag(row % 7 == 0), Value::Integer(row)});
    }
    WriterSpec files{AnyParquetEncoder(random, {kLong}), 2, {kInt}, INT64_MAX, random.OneOf({5000, 1 << 30}), 1 << 20};
    TestTask task(ForcedSpills(seed));
    OperatorContext& context = task.NewContext();
    task.AddPipeline(task.Source(input),
                     std::make_unique<TableWriter>(context, TableWriterSpec{std::move(files), 1, {kBoolean, kLong}}));
    std::vector<int32_t> visits(input.rows.size());
    Value key;
    const auto check_ended_file = [&](const std::string& measures) {
      const std::string bytes = task.host().TakeOutput();
      const ReadRequest request = RequestFor({kLong}, task.host());
      int64_t nans = 0;
      for (const Row& row : ReadFile(context.pool, parquet::Format({}), WholeFile(bytes), request).value_or(Rows{})) {
        const auto number = static_cast<size_t>(row[0].number);
        EXPECT_EQ(input.rows[number][2], key);
        visits[number] += number % 7 == 0 ? 0 : 1;
        nans += number % 5 == 0 ? 1 : 0;
      }
      EXPECT_EQ(Load<int64_t>(measures.data()), nans);
    };
    task.Run([&](const Batch& reports) {
      for (const Row& report : RowsOf(reports)) {
        if (report[2].is_null) visits[static_cast<size_t>(report[4].number)] += report[4].number % 7 == 0 ? 1 : 0;
        if (!report[2].bytes.empty()) check_ended_file(report[2].bytes);
        if (!report[2].is_null) key = report[0];
      }
    });
    ASSERT_EQ(std::ranges::count(visits, 1), std::ssize(visits)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace stoker
