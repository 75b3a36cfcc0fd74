package org.apache.spark.sql.execution.stoker.gateway

import java.nio.file.{Files, Paths}

import org.apache.hadoop.security.Credentials
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.deploy.security.HadoopDelegationTokenManager
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.UpdateDelegationTokens
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend
import org.apache.spark.{SparkConf, SparkContext}

/** Run by the gateway, with its own ticket, in the name of an engine's user. It writes new tokens to a file. */
object TokenFetcher {
  def main(arguments: Array[String]): Unit = {
    val (conf, tokens) = (new SparkConf, new Credentials)
    new HadoopDelegationTokenManager(conf, SparkHadoopUtil.get.newConfiguration(conf), null)
      .obtainDelegationTokens(tokens)
    Files.write(Paths.get(arguments(0)), SparkHadoopUtil.get.serialize(tokens))
  }

  /** In the engine, which passes them on to its executors. */
  private[gateway] def install(tokens: Array[Byte], context: SparkContext): Unit = {
    SparkHadoopUtil.get.addDelegationTokens(tokens, context.getConf)
    context.schedulerBackend match {
      case cluster: CoarseGrainedSchedulerBackend => cluster.driverEndpoint.send(UpdateDelegationTokens(tokens))
      case _ => ()
    }
  }
}
