package org.apache.spark.sql.execution.stoker.shuffle

import java.io.{BufferedInputStream, EOFException, InputStream, OutputStream}
import java.nio.{ByteBuffer, ByteOrder}
import java.util.Arrays

import scala.reflect.ClassTag

import org.apache.commons.io.IOUtils
import org.apache.commons.io.input.BoundedInputStream
import org.apache.spark.serializer.{DeserializationStream, SerializationStream, Serializer, SerializerInstance}

/** The first fields of engine/io/block_format.h. */
object Block {
  val HeaderBytes = 16

  def size(block: Array[Byte]): Int = header(block).getInt(0)
  def rows(block: Array[Byte]): Int = if (block.length < HeaderBytes) 0 else header(block).getInt(4)

  private def header(block: Array[Byte]) = ByteBuffer.wrap(block).order(ByteOrder.LITTLE_ENDIAN)
}

/** Records of (partition, block) as the blocks alone, one after another: the same bytes that the engine writes. */
final class BlockSerializer extends Serializer with Serializable {
  override def supportsRelocationOfSerializedObjects: Boolean = true

  override def newInstance(): SerializerInstance = new SerializerInstance {
    override def serializeStream(out: OutputStream): SerializationStream = new SerializationStream {
      override def writeKey[T: ClassTag](partition: T): SerializationStream = this
      override def writeValue[T: ClassTag](block: T): SerializationStream = writeObject(block)
      override def flush(): Unit = out.flush()
      override def close(): Unit = out.close()

      override def writeObject[T: ClassTag](block: T): SerializationStream = {
        out.write(block.asInstanceOf[Array[Byte]])
        this
      }
    }

    override def deserializeStream(stream: InputStream): DeserializationStream = new DeserializationStream {
      private val in = new BufferedInputStream(stream, BlockSerializer.BufferBytes)

      override def readKey[T: ClassTag](): T = 0.asInstanceOf[T]
      override def readValue[T: ClassTag](): T = readObject[T]()
      override def readObject[T: ClassTag](): T = BlockSerializer.read(in).asInstanceOf[T]
      override def close(): Unit = in.close()
    }

    override def serialize[T: ClassTag](value: T): ByteBuffer = onlyStreams
    override def deserialize[T: ClassTag](bytes: ByteBuffer): T = onlyStreams
    override def deserialize[T: ClassTag](bytes: ByteBuffer, loader: ClassLoader): T = onlyStreams

    private def onlyStreams = throw new UnsupportedOperationException("Blocks are serialized only as streams")
  }
}

private object BlockSerializer {
  val BufferBytes: Int = 32 * 1024
  val TrustedSize: Int = 1 << 20

  /** A block that is cut short, or has an impossible size, comes back as it is for the engine to reject. */
  def read(in: InputStream): Array[Byte] = {
    val header = readAtMost(in, new Array[Byte](Block.HeaderBytes), 0)
    if (header.isEmpty) throw new EOFException
    if (header.length < Block.HeaderBytes || Block.size(header) < Block.HeaderBytes) return header
    val size = Block.size(header)
    if (size <= TrustedSize) readAtMost(in, Arrays.copyOf(header, size), Block.HeaderBytes)
    else Array.concat(header, IOUtils.toByteArray(new BoundedInputStream(in, (size - Block.HeaderBytes).toLong)))
  }

  private def readAtMost(in: InputStream, target: Array[Byte], start: Int): Array[Byte] = {
    val length = start + IOUtils.read(in, target, start, target.length - start)
    if (length == target.length) target else Arrays.copyOf(target, length)
  }
}
