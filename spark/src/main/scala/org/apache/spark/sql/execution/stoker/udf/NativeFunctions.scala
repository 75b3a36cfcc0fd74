package org.apache.spark.sql.execution.stoker.udf

import java.nio.ByteBuffer

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.runtime.{RowReader, RowWriter}
import org.apache.spark.sql.execution.stoker.substrait.{Lowered, Lowering}
import org.apache.spark.sql.types.{BinaryType, DataType}
import org.stoker.jni.{Engine, EngineException}

/** A function of a user's library. Spark runs it through here, wherever the engine does not. */
final case class NativeUdf(
    library: String,
    name: String,
    argumentTypes: Seq[DataType],
    resultType: DataType,
    isAggregate: Boolean) {
  @transient private lazy val scalarQuery =
    query(if (isAggregate) Seq(BinaryType) else argumentTypes, aggregates = false)
  @transient private lazy val aggregateQuery = query(argumentTypes, aggregates = true)

  def options: Map[String, String] = Map("library" -> library, "name" -> name)
  override def toString: String = name

  def apply(arguments: Seq[Expression]): Expression =
    if (arguments.size != argumentTypes.size) {
      throw SparkShim.wrongArgumentCount(name, argumentTypes.size, arguments.size)
    } else if (isAggregate) {
      NativeAggregate(this, arguments)
    } else {
      NativeFunction(this, arguments)
    }

  /** For one row of arguments or, of an aggregate, for one state. */
  private[udf] def evaluate(row: UnsafeRow): Any =
    run(scalarQuery, Array.emptyByteArray, new RowWriter().append(row).takeBytes()).get(0, resultType)

  private[udf] def accumulate(states: RowWriter, arguments: RowWriter): UnsafeRow =
    run(aggregateQuery, states.takeBytes(), arguments.takeBytes())

  private def query(types: Seq[DataType], aggregates: Boolean): Array[Byte] = {
    val columns = types.map(dataType => Lowered.Column(AttributeReference("argument", dataType)()))
    val function = if (aggregates) "NativeAggregate" else "NativeFunction"
    Lowering.describe(function, columns, resultType, options + ("raises" -> "true"), aggregates)
  }

  private def run(query: Array[Byte], states: Array[Byte], arguments: Array[Byte]): UnsafeRow =
    try {
      val reader = new RowReader(1)
      reader.load(ByteBuffer.wrap(Engine.instance.runFunction(query, states, arguments)))
      reader.next()
    } catch {
      case failure: EngineException if failure.kind == EngineException.UserFunction =>
        val cause = new RuntimeException(failure.getMessage.stripPrefix(s"$name: "))
        val types = argumentTypes.map(_.catalogString).mkString(", ")
        throw QueryExecutionErrors.failedExecuteUserDefinedFunctionError(name, types, resultType.catalogString, cause)
    }
}

sealed trait NativeCall extends Expression with ImplicitCastInputTypes {
  def udf: NativeUdf

  override def inputTypes: Seq[DataType] = udf.argumentTypes
  override def dataType: DataType = udf.resultType
  override def nullable: Boolean = true
  override def prettyName: String = udf.name
  override def flatArguments: Iterator[Any] = children.iterator

  // Tasks may share an expression.
  @transient private lazy val projections = ThreadLocal.withInitial(() => UnsafeProjection.create(inputTypes.toArray))

  protected def argumentsOf(input: InternalRow): UnsafeRow =
    projections.get()(InternalRow.fromSeq(children.map(_.eval(input))))
}

final case class NativeFunction(udf: NativeUdf, children: Seq[Expression]) extends NativeCall with CodegenFallback {
  override def eval(input: InternalRow): Any = udf.evaluate(argumentsOf(input))
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}

/** Saved states, and the rows that come after them. */
final class NativeBuffer {
  val states = new RowWriter
  val rows = new RowWriter
}

final case class NativeAggregate(
    udf: NativeUdf,
    children: Seq[Expression],
    mutableAggBufferOffset: Int = 0,
    inputAggBufferOffset: Int = 0)
    extends TypedImperativeAggregate[NativeBuffer]
    with NativeCall {
  @transient private lazy val toStateRow =
    ThreadLocal.withInitial(() => UnsafeProjection.create(Array[DataType](BinaryType)))

  override def createAggregationBuffer(): NativeBuffer = new NativeBuffer
  override def eval(buffer: NativeBuffer): Any = udf.evaluate(fold(buffer))
  override def serialize(buffer: NativeBuffer): Array[Byte] = fold(buffer).getBinary(0)

  override def update(buffer: NativeBuffer, input: InternalRow): NativeBuffer = {
    if (buffer.rows.append(argumentsOf(input)).isFull) fold(buffer)
    buffer
  }

  override def merge(buffer: NativeBuffer, other: NativeBuffer): NativeBuffer = {
    if (!buffer.rows.isEmpty) fold(buffer)
    if (buffer.states.append(fold(other)).isFull) fold(buffer)
    buffer
  }

  override def deserialize(bytes: Array[Byte]): NativeBuffer = {
    val buffer = new NativeBuffer
    buffer.states.append(toStateRow.get()(InternalRow(bytes)))
    buffer
  }

  /** Leaves one state in the buffer, and gives it. */
  private def fold(buffer: NativeBuffer): UnsafeRow = {
    val state = udf.accumulate(buffer.states, buffer.rows)
    buffer.states.append(state)
    state
  }

  override def withNewMutableAggBufferOffset(offset: Int): ImperativeAggregate = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int): ImperativeAggregate = copy(inputAggBufferOffset = offset)
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}
