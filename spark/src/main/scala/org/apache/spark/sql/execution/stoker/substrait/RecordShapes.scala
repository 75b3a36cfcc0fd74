package org.apache.spark.sql.execution.stoker.substrait

import scala.util.Try

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.json.JSONOptions
import org.apache.spark.sql.catalyst.util.{FailFastMode, ParseMode, PermissiveMode}
import org.apache.spark.sql.execution.stoker.{SparkRelease, SparkShim}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** The JSON and CSV functions. Spark's own classes read the user's options, and an option not listed here declines. */
object RecordShapes extends Shapes {
  type Options = Map[String, String]

  private val CorruptColumn = "columnNameOfCorruptRecord"
  private val Patterns = Seq("dateFormat", "timestampFormat", "timestampNTZFormat")
  private val DatetimeOptions = Patterns :+ "timeZone"
  private val ReadOptions = DatetimeOptions ++ Seq("mode", CorruptColumn)
  private val CsvOptions =
    Seq("sep", "delimiter", "escape", "nullValue", "ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace")

  // They only concern text that is not standard JSON, which goes to Spark in any case.
  private val LeniencyOptions = Seq(
    "allowBackslashEscapingAnyCharacter",
    "allowComments",
    "allowNonNumericNumbers",
    "allowNumericLeadingZeros",
    "allowSingleQuotes",
    "allowUnquotedControlChars",
    "allowUnquotedFieldNames"
  )

  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    case get: GetJsonObject =>
      Some(Shape.standard(get).withOptions("skipsPathOfNull" -> SPARK_VERSION.startsWith("3.")))
    case field: JsonTupleField =>
      val others = field.names.filterNot(_.isInstanceOf[Literal])
      Some(Shape(field.nodeName, field.json +: field.names(field.ordinal) +: others, Map.empty))
    case read: JsonToStructs => fromJson(read)
    case read: CsvToStructs => fromCsv(read)
    case write: StructsToJson => toJson(write.child, write.child.dataType, write.options, write.timeZoneId)
    case call @ Shape.Evaluator(target) if target.getClass.getSimpleName == "StructsToJsonEvaluator" =>
      val fields = Shape.fieldsOf(target)
      toJson(
        Shape.standard(call).operands.head,
        fields("inputSchema").asInstanceOf[DataType],
        fields("options").asInstanceOf[Options],
        fields("timeZoneId").asInstanceOf[Option[String]]
      )
    case write: StructsToCsv => toCsv(write)
  }

  /** Spark's generated code has the name of `from_csv`'s corrupt column, but the expression loses it when serialized. */
  def forExecutors(expression: Expression): Expression = expression.transformUp {
    case read: CsvToStructs if !read.options.keys.exists(_.equalsIgnoreCase(CorruptColumn)) =>
      read.copy(options = read.options + (CorruptColumn -> SQLConf.get.columnNameOfCorruptRecord))
  }

  private def fromJson(read: JsonToStructs): Option[Shape] = for {
    options <- parsed(read.options, ReadOptions ++ LeniencyOptions) {
      new JSONOptions(read.options, read.timeZoneId.get, SQLConf.get.columnNameOfCorruptRecord)
    }
    if isReadable(read.dataType) && !roundsJsonTwice(read.dataType)
    recovers = recoversJson(SQLConf.get)
    failures <- onFailure(read.dataType, options.parseMode, options.columnNameOfCorruptRecord, recovers)
    patterns = Seq(options.dateFormatInRead, options.timestampFormatInRead, options.timestampNTZFormatInRead)
    datetimes <- datetimeOptions(read.dataType, read.options, options.zoneId.getId, patterns)
  } yield Shape(read.nodeName, read.children, fieldNames(read.dataType) ++ failures ++ datetimes)

  /** Whether a field of the wrong type leaves all the others their values. */
  def recoversJson(conf: SQLConf): Boolean =
    SparkRelease.isFrom35 && conf.getConfString("spark.sql.json.enablePartialResults").toBoolean

  /** The Jackson of Spark 3.3 reads a float by way of a double. */
  def roundsJsonTwice(dataType: DataType): Boolean =
    !SparkRelease.isFrom34 && dataType.existsRecursively(_ == FloatType)

  private def toJson(value: Expression, dataType: DataType, asked: Options, zone: Option[String]): Option[Shape] = for {
    options <- parsed(asked, DatetimeOptions :+ "ignoreNullFields")(new JSONOptions(asked, zone.get))
    if !Types.fieldsIn(dataType).exists(SparkShim.hasDefault)
    patterns = Seq(options.dateFormatInWrite, options.timestampFormatInWrite, options.timestampNTZFormatInWrite)
    datetimes <- datetimeOptions(dataType, asked, options.zoneId.getId, patterns.map(Some(_)))
  } yield withBuiltKeys(Shape("StructsToJson", Seq(value), fieldNames(dataType) ++ datetimes))
    .withOptions("ignoreNullFields" -> options.ignoreNullFields)

  /**
   * A key that is a struct prints in one way while it is freshly built, and in another once it has been in a row. So
   * for the odd rows Spark gets the parts, and builds the map again: the copy is no node of the expression.
   */
  private def withBuiltKeys(shape: Shape): Shape = shape.operands.head match {
    case map: CreateMap if map.deterministic && map.keys.nonEmpty && map.keys.forall(isBuiltStruct) =>
      val parts = (map.keys.flatMap(_.children) ++ map.values).filterNot(_.isInstanceOf[Literal])
      shape.copy(operands = map.copy() +: parts).withOptions("keysAreBuilt" -> true)
    case _ => shape
  }

  private def isBuiltStruct(key: Expression): Boolean = key match {
    case Literal(row, _) => row.isInstanceOf[GenericInternalRow]
    case _ => key.isInstanceOf[CreateNamedStruct]
  }

  private def fromCsv(read: CsvToStructs): Option[Shape] = for {
    options <- parsed(read.options, ReadOptions ++ CsvOptions) {
      new CSVOptions(read.options, true, read.timeZoneId.get, SQLConf.get.columnNameOfCorruptRecord)
    }
    dialect <- csvDialect(options, options.ignoreLeadingWhiteSpaceInRead, options.ignoreTrailingWhiteSpaceInRead)
    tokens = read.schema.fieldNames.filter(_ != options.columnNameOfCorruptRecord)
    if isReadable(
      read.schema) && tokens.nonEmpty && (read.requiredSchema.isEmpty || tokens.length == read.schema.length)
    failures <- onFailure(read.schema, options.parseMode, options.columnNameOfCorruptRecord, recovers = true)
    if read.requiredSchema.isEmpty || options.parseMode == PermissiveMode
    patterns = Seq(options.dateFormatInRead, options.timestampFormatInRead, options.timestampNTZFormatInRead)
    datetimes <- datetimeOptions(read.schema, read.options, options.zoneId.getId, patterns)
  } yield {
    val wanted = read.requiredSchema.getOrElse(read.schema).fieldNames.toSeq
    val positions = wanted.zipWithIndex.map { case (name, field) => s"token$field" -> tokens.indexOf(name) }
    Shape(read.nodeName, read.children, dialect ++ failures ++ datetimes)
      .withOptions(positions :+ ("tokens" -> tokens.length): _*)
  }

  private def toCsv(write: StructsToCsv): Option[Shape] = for {
    options <- parsed(write.options, DatetimeOptions ++ CsvOptions :+ "quoteAll") {
      new CSVOptions(write.options, true, write.timeZoneId.get)
    }
    if !SQLConf.get.getConf(SQLConf.LEGACY_NULL_VALUE_WRITTEN_AS_QUOTED_EMPTY_STRING_CSV)
    dialect <- csvDialect(
      options,
      options.ignoreLeadingWhiteSpaceFlagInWrite,
      options.ignoreTrailingWhiteSpaceFlagInWrite)
    patterns = Seq(options.dateFormatInWrite, options.timestampFormatInWrite, options.timestampNTZFormatInWrite)
    datetimes <- datetimeOptions(write.child.dataType, write.options, options.zoneId.getId, patterns.map(Some(_)))
  } yield Shape(write.nodeName, write.children, dialect ++ datetimes).withOptions("quotesAll" -> options.quoteAll)

  def csvDialect(options: CSVOptions, trimsStart: Boolean, trimsEnd: Boolean): Option[Options] = {
    // univocity trims control characters too.
    val delimiters = if (trimsStart || trimsEnd) "[\t!#-~&&[^\\\\]]" else "[\\x01-\\x09\\x1c-!#-~&&[^\\\\]]"
    val isPlain = options.delimiter.matches(delimiters) && "\\\"".contains(options.escape) &&
      options.nullValue.matches("[^\"\\s]*")
    val dialect = Map(
      "delimiter" -> options.delimiter,
      "escape" -> options.escape.toString,
      "nullValue" -> options.nullValue,
      "trimsStart" -> trimsStart.toString,
      "trimsEnd" -> trimsEnd.toString
    )
    Some(dialect).filter(_ => isPlain)
  }

  // Spark raises its error for a bad option when it evaluates the first row.
  private def parsed[T](asked: Options, known: Seq[String])(parse: => T): Option[T] =
    if (asked.forall { case (name, value) => value != null && known.exists(_.equalsIgnoreCase(name)) }) {
      Try(parse).toOption
    } else {
      None
    }

  def onFailure(schema: DataType, mode: ParseMode, corruptName: String, recovers: Boolean): Option[Options] = {
    val corrupt = Some(schema).collect { case struct: StructType => struct.find(_.name == corruptName) }.flatten
    val options = Map(
      "failsFast" -> (mode == FailFastMode).toString,
      "mismatchIsNull" -> (mode == PermissiveMode && recovers && corrupt.isEmpty).toString
    ) ++ corrupt.map("corruptField" -> _.name)
    Some(options).filter(_ =>
      (mode == PermissiveMode || mode == FailFastMode) && corrupt.forall(_.dataType == StringType))
  }

  /** Spark checks the patterns for writing even if no value needs them. */
  def datetimeOptions(
      dataType: DataType,
      asked: Options,
      zone: String,
      patterns: Seq[Option[String]]): Option[Options] = {
    val hasDatetimes = dataType.existsRecursively(Set[DataType](DateType, TimestampType, TimestampNTZType))
    if (!hasDatetimes && !asked.keys.exists(name => Patterns.exists(_.equalsIgnoreCase(name)))) {
      Some(Map.empty)
    } else if (SQLConf.get.legacyTimeParserPolicy.toString == "LEGACY") {
      None
    } else {
      val named = Patterns.zip(patterns).collect { case (name, Some(pattern)) => name -> pattern }
      Some(named.toMap + ("timeZoneId" -> zone))
    }
  }

  def isReadable(dataType: DataType): Boolean = !dataType.existsRecursively {
    case struct: StructType => struct.fieldNames.distinct.length < struct.length || struct.exists(SparkShim.hasDefault)
    case map: MapType => map.keyType != StringType
    case _ => false
  }

  def fieldNames(dataType: DataType): Map[String, String] =
    Types.fieldsIn(dataType).zipWithIndex.map { case (field, index) => s"field$index" -> field.name }.toMap
}
