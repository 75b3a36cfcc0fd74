#include "formats/parquet/parquet_reader.h"
#include "ops/scan.h"
#include "ops/sources.h"
#include "plan/relation_reader.h"
#include "plan/values.h"

namespace stoker {
namespace {

ScanSpec ReadParquetScan(const substrait_ReadRel* read, const stoker_Input* input, const Schema& types,
                         ExpressionReader& reader) {
  const stoker_Input_ParquetFiles* files = stoker_Input_parquet(input);
  const int32_t file_columns = stoker_Input_ParquetFiles_file_columns(files);
  ScanSpec spec;
  spec.input = stoker_Input_index(input);
  spec.format = parquet::Format(
      {stoker_Input_ParquetFiles_datetimes_are_proleptic(files), stoker_Input_ParquetFiles_int96_is_proleptic(files)});
  for (const upb_StringView name : Items(substrait_NamedStruct_names, substrait_ReadRel_base_schema(read))) {
    spec.request.names.emplace_back(View(name));
  }
  spec.request.types.assign(types.begin(), types.begin() + file_columns);
  spec.request.case_sensitive = stoker_Input_ParquetFiles_case_sensitive(files);
  spec.request.predicate = reader.ReadRangePredicate(substrait_ReadRel_best_effort_filter(read));
  spec.partition_types.assign(types.begin() + file_columns, types.end());
  spec.conjuncts = reader.ReadConjuncts(substrait_ReadRel_filter(read));
  return spec;
}

}  // namespace

Stream RelationReader::ReadInput(const substrait_ReadRel* read, int32_t node) {
  const stoker_Input* input = Unpack(
      stoker_Input_parse_ex, substrait_ReadRel_ExtensionTable_detail(substrait_ReadRel_extension_table(read)), arena_);
  const int32_t index = stoker_Input_index(input);
  Stream stream{{}, ReadSchema(substrait_NamedStruct_struct(substrait_ReadRel_base_schema(read)))};
  switch (stoker_Input_kind_case(input)) {
    case stoker_Input_kind_rows:
      stream.operators.push_back(MakeRowSource(task_.NewContext("StokerRowToColumnar", node), stream.types, index));
      break;
    case stoker_Input_kind_blocks:
      stream.operators.push_back(MakeBlockSource(task_.NewContext("StokerExchange", node), stream.types, index));
      break;
    case stoker_Input_kind_range:
      stream.operators.push_back(MakeRangeSource(task_.NewContext("StokerRange", node), index));
      break;
    case stoker_Input_kind_parquet: {
      OperatorContext& context = task_.NewContext("StokerScan", node);
      ExpressionReader reader(context.pool, plan_, stream.types);
      stream.operators.push_back(std::make_unique<Scan>(context, ReadParquetScan(read, input, stream.types, reader)));
      break;
    }
    default:
      throw InternalError("the plan has an input that the engine lacks");
  }
  return stream;
}

}  // namespace stoker
