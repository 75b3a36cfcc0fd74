package org.apache.spark.sql.execution.stoker.iceberg.write

import scala.collection.JavaConverters._

import org.apache.iceberg.spark.functions.SparkFunctions
import org.apache.iceberg.types.Types.StructType
import org.apache.iceberg.{PartitionField, PartitionSpec, Schema}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction
import org.apache.spark.sql.types.{DecimalType, DoubleType, FloatType, IntegerType, StructField, StructType => Row}

/** The values of a row's partition, as Spark would compute them. */
private final class PartitionKeys(spec: PartitionSpec, schema: Schema, data: Seq[Expression]) {
  import PartitionKeys._

  private val fields = if (spec.isUnpartitioned) Nil else spec.fields.asScala.toList

  def obstacle: Option[String] =
    fields.find(keyOf(_).isEmpty).map(field => s"only Iceberg can partition by ${field.name}")

  def expressions: Seq[Expression] = fields.map(keyOf(_).get)

  private def keyOf(field: PartitionField): Option[Expression] = {
    lazy val value = Fields.valueOf(field.sourceId, schema, data)
    field.transform.toString match {
      case "void" => Some(Literal(null, IntegerType))
      case _ if schema.findField(field.sourceId) == null => None
      // The two zeros are equal, and yet have two partitions.
      case "identity" => Some(value).filter(key => key.dataType != FloatType && key.dataType != DoubleType)
      case unit @ ("year" | "month" | "day" | "hour") => Some(call(unit + "s", value))
      case WithWidth("bucket", buckets) => Some(call("bucket", Literal(buckets.toInt), value))
      case WithWidth("truncate", width) => withRoom(value).map(call("truncate", Literal(width.toInt), _))
      case _ => None
    }
  }
}

private object PartitionKeys {
  private val WithWidth = """(\w+)\[(\d+)\]""".r

  private def call(name: String, arguments: Expression*): Expression = {
    val types = Row(arguments.map(argument => StructField(name, argument.dataType)))
    val function = SparkFunctions.load(name).bind(types).asInstanceOf[ScalarFunction[_]]
    V2ExpressionUtils.resolveScalarFunction(function, arguments.toList)
  }

  // Truncating a negative decimal can give it another digit.
  private def withRoom(value: Expression): Option[Expression] = value.dataType match {
    case DecimalType.Fixed(DecimalType.MAX_PRECISION, _) => None
    case DecimalType.Fixed(_, scale) => Some(Cast(value, DecimalType(DecimalType.MAX_PRECISION, scale)))
    case _ => Some(value)
  }
}

private object Fields {

  /** Of a field that is a column or lies within structs. */
  def valueOf(id: Int, schema: Schema, columns: Seq[Expression]): Expression = {
    def find(struct: StructType, values: Int => Expression): Option[Expression] =
      struct.fields.asScala.toList.zipWithIndex.flatMap {
        case (field, index) if field.fieldId == id => Some(values(index))
        case (field, index) if field.`type`.isStructType =>
          find(field.`type`.asStructType, GetStructField(values(index), _))
        case _ => None
      }.headOption
    find(schema.asStruct, columns).get
  }
}
