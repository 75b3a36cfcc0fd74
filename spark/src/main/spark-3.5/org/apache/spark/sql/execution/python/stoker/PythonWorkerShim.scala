package org.apache.spark.sql.execution.python.stoker

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter
import org.apache.arrow.vector.types.pojo.Schema
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.ArrowPythonRunner
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.ArrowUtils
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.{JobArtifactSet, TaskContext}

/** Spark 3.5's runner of Python workers, fed with the engine's batches. It is made on the driver. */
final class PythonWorkerShim(session: SparkSession, metrics: Map[String, SQLMetric]) extends Serializable {
  private val zone = session.sessionState.conf.sessionLocalTimeZone
  private val settings = ArrowPythonRunner.getPythonRunnerConfMap(session.sessionState.conf)
  private val artifacts = JobArtifactSet.getCurrentJobArtifactState.map(_.uuid)

  val splitsGroups = false
  val maxBatchBytes: Long = Long.MaxValue

  def toArrow(schema: StructType): Schema =
    ArrowUtils.toArrowSchema(schema, zone, errorOnDuplicatedFieldNames = false, largeVarTypes = false)

  def run(request: PythonRequest, messages: Iterator[ArrowMessage], context: TaskContext): Iterator[ColumnarBatch] = {
    val functions = request.chains.map(_.functions)
    val offsets = request.chains.map(_.arguments.map(_._1).toArray).toArray
    val runner = new ArrowPythonRunner(
      functions,
      request.evalType,
      offsets,
      request.sentSchema,
      zone,
      false,
      settings,
      metrics,
      artifacts) {
      override protected def writeIteratorToArrowStream(
          root: VectorSchemaRoot,
          writer: ArrowStreamWriter,
          out: DataOutputStream,
          unused: Iterator[Iterator[InternalRow]]): Unit = for (message <- messages) {
        val before = out.size()
        ArrowMessages.write(message, request.sendsStruct, out)
        pythonMetrics("pythonDataSent") += (out.size() - before).toLong
      }
    }
    runner.compute(Iterator.empty, context.partitionId(), context).map(checked(request, _))
  }

  private def checked(request: PythonRequest, batch: ColumnarBatch): ColumnarBatch = {
    val actual = (0 until batch.numCols).map(batch.column(_).dataType)
    val types = request.returned.map(_.dataType)
    if (request.isGrouped || request.returnsStruct || types == actual) batch
    else throw SparkShim.wrongTypesFromPython("pandas_udf", types, actual)
  }
}
