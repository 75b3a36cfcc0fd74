package org.apache.spark.sql.execution.python.stoker

import java.io.OutputStream
import java.nio.channels.Channels
import java.nio.{ByteBuffer, ByteOrder}

import scala.collection.JavaConverters._

import org.apache.arrow.vector.ipc.WriteChannel
import org.apache.arrow.vector.ipc.message.{ArrowFieldNode, ArrowRecordBatch, MessageSerializer}
import org.apache.arrow.vector.types.pojo.{ArrowType, Field, Schema}
import org.apache.arrow.vector.{FieldVector, VectorSchemaRoot, VectorUnloader}
import org.apache.spark.sql.execution.arrow.ArrowWriter
import org.apache.spark.sql.util.ArrowUtils
import org.apache.spark.sql.vectorized.{ArrowColumnVector, ColumnVector, ColumnarBatch}
import org.apache.spark.util.Utils

/** A batch for Python, in the form of engine/io/arrow_column.h. */
final class ArrowMessage(val bytes: Array[Byte], val startsGroup: Boolean)

/** Between the engine's messages and Arrow's record batches. */
private[python] object ArrowMessages {
  private val Word = 8

  /** In Arrow's IPC format. With `asStruct`, the columns are the fields of one. */
  def write(message: ArrowMessage, asStruct: Boolean, out: OutputStream): Unit = {
    val header = ByteBuffer.wrap(message.bytes).order(ByteOrder.nativeOrder)
    val (rows, nodeCount, bufferCount) = (header.getLong, header.getLong.toInt, header.getLong.toInt)
    val structs = if (asStruct) 1 else 0
    val nodes = Seq.fill(structs)(new ArrowFieldNode(rows, 0)) ++
      List.fill(nodeCount)(new ArrowFieldNode(header.getLong, header.getLong))
    val sizes = Seq.fill(structs)(0L) ++ List.fill(bufferCount)(header.getLong)
    closing(ArrowUtils.rootAllocator.buffer(header.remaining.toLong)) { body =>
      body.setBytes(0, message.bytes, header.position(), header.remaining.toLong)
      val buffers = sizes.scanLeft(0L)(_ + padded(_)).zip(sizes).map { case (start, size) => body.slice(start, size) }
      closing(new ArrowRecordBatch(rows.toInt, nodes.asJava, buffers.asJava)) { batch =>
        MessageSerializer.serialize(new WriteChannel(Channels.newChannel(out)), batch)
      }
    }
  }

  /** Columns that are laid out otherwise than `expected` are read as Spark would read them, which may fail. */
  def read(columns: Seq[ColumnVector], rows: Int, expected: Schema): Array[Byte] = {
    val vectors = columns.map(_.asInstanceOf[ArrowColumnVector].getValueVector.asInstanceOf[FieldVector])
    if (areAlike(vectors.map(_.getField), expected.getFields.asScala.toSeq)) {
      toMessage(new VectorSchemaRoot(expected, vectors.asJava, rows))
    } else {
      closing(VectorSchemaRoot.create(expected, ArrowUtils.rootAllocator)) { root =>
        val writer = ArrowWriter.create(root)
        new ColumnarBatch(columns.toArray, rows).rowIterator.asScala.foreach(writer.write)
        writer.finish()
        toMessage(root)
      }
    }
  }

  private def areAlike(fields: Seq[Field], others: Seq[Field]): Boolean =
    fields.size == others.size && fields.zip(others).forall { case (field, other) =>
      val hasSameType = (field.getType, other.getType) match {
        case (left: ArrowType.Timestamp, right: ArrowType.Timestamp) => left.getUnit == right.getUnit
        case (left, right) => left == right
      }
      hasSameType && areAlike(field.getChildren.asScala.toSeq, other.getChildren.asScala.toSeq)
    }

  private def toMessage(root: VectorSchemaRoot): Array[Byte] =
    closing(new VectorUnloader(root).getRecordBatch) { batch =>
      val nodes = batch.getNodes.asScala
      val buffers = batch.getBuffers.asScala
      val header = Seq(batch.getLength, nodes.size, buffers.size).map(_.toLong) ++
        nodes.flatMap(node => Seq(node.getLength.toLong, node.getNullCount.toLong)) ++ buffers.map(_.readableBytes)
      val size = Math.toIntExact(Word * header.size + buffers.map(buffer => padded(buffer.readableBytes)).sum)
      val message = header.foldLeft(ByteBuffer.allocate(size).order(ByteOrder.nativeOrder))(_.putLong(_))
      for (buffer <- buffers) {
        buffer.getBytes(buffer.readerIndex, message.array, message.position(), buffer.readableBytes.toInt)
        message.position(message.position() + padded(buffer.readableBytes).toInt)
      }
      message.array
    }

  private def closing[Resource <: AutoCloseable, T](resource: Resource)(use: Resource => T): T =
    Utils.tryWithSafeFinally(use(resource))(resource.close())

  private def padded(size: Long): Long = (size + Word - 1) / Word * Word
}
