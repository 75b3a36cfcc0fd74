#include "core/spark_rows.h"
#include "formats/cached_batch.h"
#include "ops/arrow_exchange.h"
#include "ops/sources.h"
#include "plan/read_scan.h"
#include "plan/relation_reader.h"
#include "plan/values.h"

namespace stoker {
namespace {

const char* NameOf(const stoker_Input* input) {
  switch (stoker_Input_kind_case(input)) {
    case stoker_Input_kind_rows:
      return "StokerRowToColumnar";
    case stoker_Input_kind_blocks:
      return "StokerExchange";
    case stoker_Input_kind_range:
      return "StokerRange";
    case stoker_Input_kind_arrow:
      return "StokerPython";
    default:
      return "StokerScan";
  }
}

std::unique_ptr<Operator> MakeSource(OperatorContext& context, const Schema& types, const stoker_Input* input) {
  const int32_t index = context.input;
  switch (stoker_Input_kind_case(input)) {
    case stoker_Input_kind_rows:
      return MakeChunkSource(context, types, index, DecodeRows);
    case stoker_Input_kind_cached:
      return MakeChunkSource(context, types, index, DecodeCachedBatch);
    case stoker_Input_kind_blocks:
      return stoker_Input_Blocks_are_computed(stoker_Input_blocks(input))
                 ? MakeChunkSource(context, types, index, DecodeBlock)
                 : MakeBlockSource(context, types, index);
    case stoker_Input_kind_range:
      return MakeRangeSource(context, index);
    case stoker_Input_kind_arrow: {
      const stoker_Input_ArrowBatches* arrow = stoker_Input_arrow(input);
      const bool keeps = stoker_Input_ArrowBatches_has_kept_columns(arrow);
      return MakeArrowSource(context, types, index,
                             keeps ? std::optional(stoker_Input_ArrowBatches_kept_columns(arrow)) : std::nullopt);
    }
    default:
      throw InternalError("the plan has an input that the engine lacks");
  }
}

}  // namespace

Stream RelationReader::ReadInput(const substrait_ReadRel* read, int32_t node) {
  const stoker_Input* input = Unpack(
      stoker_Input_parse_ex, substrait_ReadRel_ExtensionTable_detail(substrait_ReadRel_extension_table(read)), arena_);
  Stream stream{{}, ReadSchema(substrait_NamedStruct_struct(substrait_ReadRel_base_schema(read)))};
  OperatorContext& context = task_.NewContext(NameOf(input), node);
  context.input = stoker_Input_index(input);
  if (stoker_Input_has_files(input)) {
    ExpressionReader reader(context.pool, plan_, stream.types);
    ScanSpec spec = ReadScan(context.pool, read, input, stream.types, reader);
    stream.types.erase(stream.types.end() - spec.hidden_columns, stream.types.end());
    stream.operators.push_back(std::make_unique<Scan>(context, std::move(spec)));
  } else {
    stream.operators.push_back(MakeSource(context, stream.types, input));
  }
  return stream;
}

}  // namespace stoker
