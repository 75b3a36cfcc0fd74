// The relations that output a row several times.

#include "ops/expand.h"
#include "ops/generate.h"
#include "ops/mark_end.h"
#include "ops/merge_rows.h"
#include "plan/relation_reader.h"
#include "plan/values.h"

namespace stoker {
namespace {

std::vector<Expressions> ReadProjections(ExpressionReader& reader,
                                         std::span<const stoker_Expand_Projection* const> messages) {
  std::vector<Expressions> projections;
  for (const auto* projection : messages) {
    Expressions& columns = projections.emplace_back();
    for (const auto* column : Items(stoker_Expand_Projection_columns, projection)) {
      columns.push_back(reader.Read(column));
    }
  }
  return projections;
}

std::vector<MergeClause> ReadClauses(Task& task, ExpressionReader& reader,
                                     std::span<const stoker_MergeRows_Clause* const> messages) {
  std::vector<MergeClause> clauses;
  for (const auto* message : messages) {
    MergeClause& clause = clauses.emplace_back(reader.Read(stoker_MergeRows_Clause_condition(message)));
    clause.projections = ReadProjections(reader, Items(stoker_MergeRows_Clause_projections, message));
    for (const int32_t node : Items(stoker_MergeRows_Clause_counters, message)) {
      OperatorContext& counter = task.NewContext("StokerMergeRows", node);
      counter.is_node_output = true;
      clause.counters.push_back(&counter.metrics.output_rows);
    }
  }
  return clauses;
}

}  // namespace

Stream RelationReader::ReadExpand(const substrait_ExtensionSingleRel* extension, int32_t node) {
  Stream stream = Read(substrait_ExtensionSingleRel_input(extension), node);
  const auto* expand = Unpack(stoker_Expand_parse_ex, substrait_ExtensionSingleRel_detail(extension), arena_);
  OperatorContext& context = task_.NewContext("StokerExpand", node);
  ExpressionReader reader(context.pool, plan_, stream.types);
  std::vector<Expressions> projections = ReadProjections(reader, Items(stoker_Expand_projections, expand));
  stream.types = TypesOf(projections.at(0));
  stream.operators.push_back(
      std::make_unique<Expand>(context, std::move(projections), stoker_Expand_keep_order(expand)));
  return stream;
}

Stream RelationReader::ReadMergeRows(const substrait_ExtensionSingleRel* extension, int32_t node) {
  Stream stream = Read(substrait_ExtensionSingleRel_input(extension), node);
  const auto* merge = Unpack(stoker_MergeRows_parse_ex, substrait_ExtensionSingleRel_detail(extension), arena_);
  OperatorContext& context = task_.NewContext("StokerMergeRows", node);
  ExpressionReader reader(context.pool, plan_, stream.types);
  MergeSpec spec{.has_source = reader.Read(stoker_MergeRows_has_source(merge)),
                 .has_target = reader.Read(stoker_MergeRows_has_target(merge)),
                 .matched = ReadClauses(task_, reader, Items(stoker_MergeRows_matched, merge)),
                 .only_source = ReadClauses(task_, reader, Items(stoker_MergeRows_only_source, merge)),
                 .only_target = ReadClauses(task_, reader, Items(stoker_MergeRows_only_target, merge)),
                 .output = ReadSchema(stoker_MergeRows_output(merge))};
  if (stoker_MergeRows_has_row_id(merge)) spec.row_id = stoker_MergeRows_row_id(merge);
  stream.types = spec.output;
  stream.operators.push_back(std::make_unique<MergeRows>(context, std::move(spec)));
  return stream;
}

Stream RelationReader::ReadGenerate(const substrait_ExtensionSingleRel* extension, int32_t node) {
  Stream stream = Read(substrait_ExtensionSingleRel_input(extension), node);
  const auto* generate = Unpack(stoker_Generate_parse_ex, substrait_ExtensionSingleRel_detail(extension), arena_);
  auto op = std::make_unique<Generate>(task_.NewContext("StokerGenerate", node), stream.types,
                                       stoker_Generate_outer(generate), stoker_Generate_position(generate));
  stream.types = op->output_types();
  stream.operators.push_back(std::move(op));
  return stream;
}

Stream RelationReader::ReadMarkEnd(const substrait_ExtensionSingleRel* extension, int32_t node) {
  Stream stream = Read(substrait_ExtensionSingleRel_input(extension), node);
  stream.operators.push_back(std::make_unique<MarkEnd>(task_.NewContext("StokerGenerate", node), stream.types));
  stream.types.emplace_back(TypeKind::kBoolean);
  return stream;
}

}  // namespace stoker
