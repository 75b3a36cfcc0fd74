#pragma once

#include "formats/parquet/page_stream.h"

namespace stoker::parquet {

// Rewrites the values of a page that has no dictionary in the form that a PlainDecoder reads.
// `max_values` is the page's rows, of which some may be null.
PageBytes ToPlain(MemoryPool& pool, const SchemaElement& column, PageEncoding encoding, PageBytes page,
                  int32_t max_values);

}  // namespace stoker::parquet
