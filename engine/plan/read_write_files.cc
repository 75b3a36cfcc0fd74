#include "formats/orc/orc_encoder.h"
#include "formats/parquet/parquet_encoder.h"
#include "ops/table_writer.h"
#include "plan/relation_reader.h"

namespace stoker {
namespace {

MakeEncoder ReadEncoder(const stoker_WriteFiles* write, const Schema& types) {
  const std::string footer(View(stoker_WriteFiles_footer(write)));
  const int32_t compression = stoker_WriteFiles_compression(write);
  const int32_t level = stoker_WriteFiles_compression_level(write);
  if (const auto* orc = stoker_WriteFiles_orc(write)) {
    return orc::Encoder({types, footer, compression, level, stoker_WriteFiles_Orc_block_bytes(orc),
                         stoker_WriteFiles_Orc_index_stride(orc), stoker_WriteFiles_Orc_dictionary_share(orc),
                         stoker_WriteFiles_has_table(write)});
  }
  const auto* parquet = stoker_WriteFiles_parquet(write);
  parquet::WriteOptions options{
      .types = types,
      .footer = footer,
      .compression = parquet::Compression{compression},
      .compression_level = level,
      .modes = {static_cast<parquet::RebaseMode>(stoker_WriteFiles_Parquet_datetimes(parquet)),
                static_cast<parquet::RebaseMode>(stoker_WriteFiles_Parquet_int96(parquet))},
      .page_rows = stoker_WriteFiles_Parquet_page_rows(parquet),
      .page_bytes = stoker_WriteFiles_Parquet_page_bytes(parquet),
      .dictionary_bytes = stoker_WriteFiles_Parquet_dictionary_bytes(parquet)};
  for (const upb_StringView name : Items(stoker_WriteFiles_Parquet_names, parquet))
    options.names.emplace_back(View(name));
  return parquet::Encoder(std::move(options));
}

}  // namespace

Stream RelationReader::ReadWriteFiles(const substrait_ExtensionSingleRel* extension, int32_t node) {
  Stream stream = Read(substrait_ExtensionSingleRel_input(extension), node);
  const auto* write = Unpack(stoker_WriteFiles_parse_ex, substrait_ExtensionSingleRel_detail(extension), arena_);
  const stoker_WriteFiles_Table* table = stoker_WriteFiles_table(write);
  const int32_t measured = table == nullptr ? 0 : stoker_WriteFiles_Table_measured_columns(table);
  const int32_t passed = table == nullptr ? 0 : stoker_WriteFiles_Table_passed_columns(table);
  const int32_t written = stoker_WriteFiles_columns(write);
  const Schema input = stream.types;
  WriterSpec spec{.make_encoder = ReadEncoder(write, Schema(input.begin(), input.begin() + written)),
                  .columns = written + measured,
                  .key_types = Schema(input.begin() + written + measured, input.end() - passed),
                  .max_file_rows = stoker_WriteFiles_max_file_rows(write),
                  .group_bytes = stoker_WriteFiles_group_bytes(write)};
  stream.types = spec.key_types;
  stream.types.emplace_back(TypeKind::kLong);
  OperatorContext& context = task_.NewContext("StokerWriteFiles", node);
  if (table == nullptr) {
    stream.operators.push_back(std::make_unique<FileWriter>(context, std::move(spec)));
    return stream;
  }
  spec.max_file_bytes = stoker_WriteFiles_Table_max_file_bytes(table);
  const Schema passed_types(input.end() - passed, input.end());
  stream.operators.push_back(
      std::make_unique<TableWriter>(context, TableWriterSpec{std::move(spec), measured, passed_types}));
  stream.types.emplace_back(TypeKind::kBinary);
  stream.types.insert(stream.types.end(), passed_types.begin(), passed_types.end());
  return stream;
}

}  // namespace stoker
