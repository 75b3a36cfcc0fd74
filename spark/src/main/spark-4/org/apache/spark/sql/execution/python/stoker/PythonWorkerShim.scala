package org.apache.spark.sql.execution.python.stoker

import java.io.{ByteArrayOutputStream, DataOutputStream}
import java.nio.channels.Channels

import org.apache.arrow.vector.ipc.message.{IpcOption, MessageSerializer}
import org.apache.arrow.vector.ipc.{ArrowStreamWriter, WriteChannel}
import org.apache.arrow.vector.types.pojo.Schema
import org.apache.spark.api.python.{PythonEvalType, PythonWorker}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.{SparkEnv, TaskContext}

/** Spark 4's runners of Python workers, fed with the engine's batches. It is made on the driver. */
final class PythonWorkerShim(session: SparkSession, metrics: Map[String, SQLMetric])
    extends PythonRunners(session, metrics) {
  val maxBatchBytes: Long = session.sessionState.conf.arrowMaxBytesPerBatch

  def run(request: PythonRequest, messages: Iterator[ArrowMessage], context: TaskContext): Iterator[ColumnarBatch] = {
    val arguments = request.chains.map(_.arguments.map { case (at, name) => ArgumentMetadata(at, name) }.toArray)
    val runner = runnerOf(request, request.chains.map(chain => (chain.functions, chain.id)), arguments.toArray)
    runner.batches = new BatchStream(messages, request.sendsStruct, request.isGrouped && splitsGroups)
    runner.compute(Iterator.empty, context.partitionId(), context).map(checked(request, _))
  }

  private def checked(request: PythonRequest, batch: ColumnarBatch): ColumnarBatch = {
    val actual = (0 until batch.numCols).map(batch.column(_).dataType)
    val types = request.returned.map(_.dataType)
    if (request.isGrouped) {
      // Spark checks nothing here.
    } else if (!request.returnsStruct) {
      if (!types.corresponds(actual)(DataType.equalsIgnoreCompatibleCollation(_, _))) {
        throw SparkShim.wrongTypesFromPython("pandas_udf()", types, actual)
      }
    } else if (checksMaps && !DataType.equalsIgnoreCompatibleNullability(actual.head, request.returned)) {
      throw SparkShim.wrongTypesFromPython(PythonEvalType.toString(request.evalType), Seq(request.returned), actual)
    }
    batch
  }
}

/** One Arrow stream, or one for each group, each after the number 1 and then a 0. */
private final class BatchStream(messages: Iterator[ArrowMessage], sendsStruct: Boolean, isByGroup: Boolean) {
  private var isOpen = false

  /** False at the end. */
  def writeNext(schema: Schema, out: DataOutputStream): Boolean = {
    val channel = new WriteChannel(Channels.newChannel(out))
    val message = if (messages.hasNext) Some(messages.next()) else None
    if (isOpen && isByGroup && message.forall(_.startsGroup)) {
      ArrowStreamWriter.writeEndOfStream(channel, IpcOption.DEFAULT)
      isOpen = false
    }
    if (!isOpen && isByGroup) out.writeInt(message.size)
    if (!isOpen && (message.nonEmpty || !isByGroup)) MessageSerializer.serialize(channel, schema)
    isOpen = true
    message.foreach(ArrowMessages.write(_, sendsStruct, out))
    if (message.isEmpty && !isByGroup) ArrowStreamWriter.writeEndOfStream(channel, IpcOption.DEFAULT)
    message.nonEmpty
  }
}

private trait FedByEngine extends RowRunner {
  var batches: BatchStream = _

  override protected def newWriter(
      env: SparkEnv,
      worker: PythonWorker,
      unused: Iterator[Iterator[InternalRow]],
      partitionIndex: Int,
      context: TaskContext): Writer = {
    val arrowSchema = root.getSchema
    // Spark frees its vectors only as it ends a stream.
    writer = new ArrowStreamWriter(root, null, new ByteArrayOutputStream)
    close()
    new Writer(env, worker, unused, partitionIndex, context) {
      override protected def writeCommand(out: DataOutputStream): Unit = writeFunctions(out)

      override def writeNextInputToStream(out: DataOutputStream): Boolean = {
        val before = out.size()
        val hasMore = batches.writeNext(arrowSchema, out)
        pythonMetrics("pythonDataSent") += (out.size() - before).toLong
        hasMore
      }
    }
  }
}
