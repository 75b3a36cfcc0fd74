#pragma once

#include "formats/file_reader.h"

namespace stoker::parquet {

// Whether a file that Spark did not write is taken to use the proleptic Gregorian calendar, as the engine does.
struct CalendarDefaults {
  bool datetimes_are_proleptic = true;
  bool int96_is_proleptic = true;
};

FileFormat Format(CalendarDefaults calendar);

}  // namespace stoker::parquet
