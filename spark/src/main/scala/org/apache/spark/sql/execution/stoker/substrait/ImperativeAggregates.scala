package org.apache.spark.sql.execution.stoker.substrait

import java.io.ByteArrayOutputStream
import java.nio.ByteBuffer
import java.util.Random

import scala.util.Properties

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.{GenericArrayData, HyperLogLogPlusPlusHelper}
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.runtime.HostExpression
import org.apache.spark.sql.execution.stoker.udf.NativeAggregate
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.util.sketch.BloomFilter

/** The functions whose value a kernel makes from Spark's buffer. They go by name, since Spark 3.5 lacks some. */
private final class ImperativeAggregates(call: AggregateCall) {
  import call.function

  private val fields = Shape.optionsOf(function)
  private def input = function.children.head

  /** None if the engine lacks the function. */
  def output: Option[Seq[Expression]] = Option(function.nodeName).collect {
    case "CollectList" => collection
    case "NativeAggregate" =>
      finish(accumulate(arguments = function.children, options = function.asInstanceOf[NativeAggregate].udf.options))
    // The engine puts the elements in the order of Scala 2.13's sets.
    case "CollectSet" if isHashable(input.dataType) && Properties.versionNumberString.startsWith("2.13") => collection
    case "ListAgg" if function.deterministic && function.children.map(_.dataType).forall(Types.isComparable) => listAgg
    case "Mode" if isHashable(input.dataType) => mode
    case "Percentile" | "PercentileDisc" => percentile
    case "ApproximatePercentile" =>
      finish(accumulate(options = Map("accuracy" -> number(2).longValue.toString)), percentages)
    case "HistogramNumeric" if !input.dataType.isInstanceOf[DecimalType] =>
      finish(accumulate(options = Map("bins" -> number(1).toString)))
    case "HyperLogLogPlusPlus" if Types.isComparable(input.dataType) => hyperLogLog
    case "BitmapOrAgg" | "BitmapAndAgg" => accumulate()
    case "BitmapConstructAgg" => accumulate(onHost = raising(Seq(input)))
    case "BloomFilterAggregate" if Types.isUnderstood(input.dataType) => bloomFilter
    case "CountMinSketchAgg" if Types.isUnderstood(input.dataType) => countMinSketch
  }

  private def accumulate(
      name: String = function.nodeName,
      arguments: Seq[Expression] = Seq(input),
      options: Map[String, String] = Map.empty,
      onHost: Option[HostExpression] = None): Seq[Expression] =
    call.accumulate(
      NativeMeasure(name, arguments, arguments.head.dataType, call.incoming.map(_.dataType), options, onHost))

  /** The constants are further arguments of the function's kernel. */
  private def finish(buffer: Seq[Expression], constants: Literal*): Seq[Expression] =
    if (!call.isFinal) buffer
    else Seq(AggregateValue(DetachedAggregate(function, DetachedAggregate.operandsOf(function)), buffer ++ constants))

  /** Gives a row of these arguments to Spark's function, for the error that it raises. */
  private def raising(arguments: Seq[Expression]): Option[HostExpression] = {
    val detached = DetachedAggregate(function, arguments)
    val row = arguments.zipWithIndex.map { case (argument, index) => BoundReference(index, argument.dataType, true) }
    val items = CreateArray(Seq(detached.itemOfRow(row)))
    Some(HostExpression(FoldedAggregate(detached, items, finishes = false), arguments.size))
  }

  private def number(child: Int): Number = function.children(child).eval().asInstanceOf[Number]
  private def flag(field: String) = Literal(fields.get(field).contains("true"))
  private def doubles(values: Array[Double]) = Literal(new GenericArrayData(values), ArrayType(DoubleType))

  private def percentages: Literal = function.children(1).eval() match {
    case single: Double => doubles(Array(single))
    case several => Literal(several, ArrayType(DoubleType))
  }

  // Spark wraps a binary value differently for each table and release.
  private def isHashable(dataType: DataType) =
    Types.isComparable(dataType) && dataType != BinaryType && !dataType.existsRecursively(_.isInstanceOf[MapType])

  private def collection: Seq[Expression] = {
    val state = if (call.isFinal) function.dataType else BinaryType
    call.accumulate(
      NativeMeasure(function.nodeName, Seq(input), input.dataType, Seq(state), Map("final" -> call.isFinal.toString)))
  }

  private def listAgg: Seq[Expression] = {
    val order = function.children.collect { case key: SortOrder => key }
    val keepsKeys = order.size > 1 || order.exists(!_.child.semanticEquals(input))
    val keyed = CreateStruct(input +: order.map(_.child))
    val element = if (keepsKeys) If(IsNull(input), Literal(null, keyed.dataType), keyed) else input
    val delimiter = Literal(function.children(1).eval(), input.dataType)
    val directions = order.flatMap(key => Seq(Literal(!key.isAscending), Literal(key.nullOrdering == NullsFirst)))
    finish(accumulate("CollectList", Seq(element)), Seq(delimiter, Literal(null, element.dataType)) ++ directions: _*)
  }

  private def mode: Seq[Expression] = {
    val preference = fields.get("reverseOpt").fold(0)(reverse => if (reverse.toBoolean) -1 else 1)
    finish(accumulate(), Literal(preference))
  }

  private def percentile: Seq[Expression] = {
    val arguments = input +: function.children.drop(2).filter(_ != Literal(1L))
    val counts = accumulate("Percentile", arguments, onHost = if (arguments.size > 1) raising(arguments) else None)
    finish(counts, percentages, Literal(null, input.dataType), flag("reverse"), flag("legacyCalculation"))
  }

  private def hyperLogLog: Seq[Expression] = {
    import HyperLogLogPlusPlusHelper._
    val leastPrecision = 4
    val table = THRESHOLDS.indices.indexWhere { index =>
      (1 << (leastPrecision + index)) / REGISTERS_PER_WORD + 1 == call.incoming.size
    }
    val precision = leastPrecision + table
    finish(
      accumulate(options = Map("precision" -> precision.toString)),
      Literal(precision),
      Literal(THRESHOLDS(table)),
      doubles(RAW_ESTIMATE_DATA(table)),
      doubles(BIAS_DATA(table))
    )
  }

  // An empty sketch of the real size could take megabytes, each time that the plan is looked at.
  private def sketch(values: Expression, header: ByteBuffer, words: Long): Seq[Expression] = {
    val digits = header.array.map(byte => f"$byte%02x").mkString
    accumulate(arguments = Seq(values), options = Map("header" -> digits, "words" -> words.toString))
  }

  private def bloomFilter: Seq[Expression] = {
    val items = number(1).longValue.min(SQLConf.get.getConf(SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_ITEMS))
    val bits = number(2).longValue.min(SQLConf.get.getConf(SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_BITS))
    val hashes = Math.round(bits.toDouble / items * Math.log(2)).toInt.max(1)
    val words = Math.ceil(bits / 64.0).toInt
    // A filter of one word has the version and the seed that this Spark uses.
    val smallest = new ByteArrayOutputStream
    BloomFilter.create(1L, 1L).writeTo(smallest)
    val header = ByteBuffer.wrap(smallest.toByteArray.dropRight(8))
    header.putInt(4, hashes).putInt(header.capacity - 4, words)
    val values = if (input.dataType == StringType) input else SparkShim.legacyCast(input, LongType)
    finish(sketch(values, header, words.toLong), Literal(header.capacity))
  }

  private def countMinSketch: Seq[Expression] = {
    val width = Math.ceil(2 / number(1).doubleValue).toInt
    val depth = Math.ceil(-Math.log1p(-number(2).doubleValue) / Math.log(2)).toInt
    val multipliers = new Random(number(3).intValue.toLong)
    val header = ByteBuffer.allocate(20 + 8 * depth).putInt(1).putLong(0).putInt(depth).putInt(width)
    while (header.hasRemaining) header.putLong(multipliers.nextInt(Int.MaxValue).toLong)
    sketch(input, header, depth.toLong * width)
  }
}
