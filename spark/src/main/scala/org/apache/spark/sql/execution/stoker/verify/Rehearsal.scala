package org.apache.spark.sql.execution.stoker.verify

import java.io.File

import com.fasterxml.jackson.databind.{DeserializationFeature, ObjectMapper}
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.SparkConf

/** What the later runs of a job have in common with its first. JSON has no numbers as large as a seed. */
final case class Circumstances(clock: String, seeds: Seq[String], folders: Snapshot.Folders)

/** One run of a job under `stoker verify`, on its driver. python/stoker/verify/runs.py gives the settings. */
final class Rehearsal(conf: SparkConf, hadoop: Configuration) {
  import Rehearsal._

  private val earlier = conf.getOption(Earlier).map(file => Json.readValue(new File(file), classOf[Circumstances]))
  @volatile private var refusal: Option[String] = None

  val root: Path = new Path(conf.get(Scratch))
  val repartitions: Boolean = conf.getBoolean(Repartitions, false)
  val snapshot = new Snapshot(earlier.map(_.folders), conf.getBoolean(Samples, false))
  val chance = new SameChance(earlier)
  val catalog = new ScratchCatalog(conf, hadoop, refuse)
  val outputs = new Outputs(root, hadoop)
  val costs = new Costs

  /** Ends the process, since the job might catch an error and go on. */
  def refuse(reason: String): Nothing = {
    refusal = refusal.orElse(Some(reason))
    new Thread(() => sys.exit(1)).start()
    throw new UnsupportedOperationException(s"The job cannot be verified: $reason")
  }

  def writeRecord(): Unit = {
    val record = Map(
      "application" -> conf.get("spark.app.name"),
      "refusal" -> refusal,
      "lost_file" -> snapshot.lostFile,
      "outputs" -> outputs.describe(catalog.tables),
      "cost" -> costs.totals,
      "complexity" -> costs.complexity,
      "fallbacks" -> costs.fallbacks,
      "circumstances" -> Circumstances(chance.clock.toString, chance.seeds.map(_.toString), snapshot.folders)
    )
    Json.writeValue(new File(conf.get(Record)), record)
  }
}

object Rehearsal {
  private val Scratch = "spark.stoker.verify.scratch"
  private val Record = "spark.stoker.verify.record"
  private val Earlier = "spark.stoker.verify.earlier"
  private val Samples = "spark.stoker.verify.samples"
  private val Repartitions = "spark.stoker.verify.repartitions"

  private val Json = new ObjectMapper()
    .registerModule(DefaultScalaModule)
    .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)

  @volatile private var current: Option[Rehearsal] = None

  def onDriver: Option[Rehearsal] = current

  /** A job may start Spark several times, and all of that is one run. */
  def begin(conf: SparkConf, hadoop: Configuration): Rehearsal = synchronized {
    ScratchFileSystem.install(hadoop, new Path(conf.get(Scratch)))
    current = current.orElse(Some(new Rehearsal(conf, hadoop)))
    current.get
  }
}
