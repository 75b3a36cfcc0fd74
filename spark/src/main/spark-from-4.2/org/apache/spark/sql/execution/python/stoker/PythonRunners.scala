package org.apache.spark.sql.execution.python.stoker

import java.io.DataOutputStream

import org.apache.arrow.vector.types.pojo.Schema
import org.apache.spark.JobArtifactSet
import org.apache.spark.api.python.ChainedPythonFunctions
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata
import org.apache.spark.sql.execution.python._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.ArrowUtils

abstract class PythonRunners(session: SparkSession, metrics: Map[String, SQLMetric]) extends Serializable {
  @transient private val conf = session.sessionState.conf
  private val zone = conf.sessionLocalTimeZone
  private val settings = ArrowPythonRunner.getPythonRunnerConfMap(conf)
  private val jars = JobArtifactSet.getCurrentJobArtifactState.map(_.uuid)
  private val logs = Some(session.sessionUUID).filter(_ => conf.pythonWorkerLoggingEnabled)

  val splitsGroups = true
  protected val checksMaps: Boolean = conf.pysparkArrowValidateSchema

  def toArrow(schema: StructType): Schema =
    ArrowUtils.toArrowSchema(schema, zone, largeVarTypes = false)

  private[stoker] def runnerOf(
      request: PythonRequest,
      udfs: Seq[(ChainedPythonFunctions, Long)],
      arguments: Array[Array[ArgumentMetadata]]): FedByEngine = {
    import request.{evalType, sentSchema}
    if (request.returnsStruct) {
      val offsets = arguments.map(_.map(_.offset))
      new ArrowPythonRunner(udfs, evalType, offsets, sentSchema, zone, false, settings, metrics, jars, logs)
        with FedByEngine
    } else {
      new ArrowPythonWithNamedArgumentRunner(
        udfs,
        evalType,
        arguments,
        sentSchema,
        zone,
        false,
        settings,
        metrics,
        jars,
        logs) with FedByEngine
    }
  }
}

private trait RowRunner extends RowInputArrowPythonRunner {
  def writeFunctions(out: DataOutputStream): Unit = writeUDF(out)
}
