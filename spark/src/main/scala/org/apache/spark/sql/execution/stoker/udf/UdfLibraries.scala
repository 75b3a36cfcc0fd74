package org.apache.spark.sql.execution.stoker.udf

import java.io.{FileNotFoundException, IOException}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.{Locale, UUID}

import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.parser.{CatalystSqlParser, ParseException}
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.substrait.Types
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.Utils
import org.stoker.jni.{Engine, EngineException}

/** A user's shared library, which the driver reads and the executors ask it for. `path` is as the setting has it. */
final class UdfLibrary(val path: String, val bytes: Array[Byte]) extends Serializable {

  /** Loads it, unless this process has already. */
  def load(): Seq[NativeUdf] = {
    val id = UUID.nameUUIDFromBytes(bytes).toString
    val file = Files.write(Files.createTempFile("stoker-udf", ".so"), bytes)
    // The report of a crash takes the names of its functions from the file.
    file.toFile.deleteOnExit()
    try {
      val fields = Engine.instance.loadLibrary(id.getBytes(UTF_8), file.toString.getBytes(UTF_8))
      new String(fields, UTF_8).split('\u0000').grouped(4).map(describe(id, _)).toList
    } catch {
      case failure: EngineException => throw UdfLibraries.refusal(path, failure.getMessage.replace(s"$file: ", ""))
    }
  }

  private def describe(id: String, fields: Array[String]): NativeUdf = {
    val Array(name, arguments, result, isAggregate) = fields
    def parse(text: String): DataType =
      try {
        Some(CatalystSqlParser.parseDataType(text)).filter(Types.isComparable).getOrElse {
          throw UdfLibraries.refusal(path, s"$name has a type that a native function cannot have: $text")
        }
      } catch {
        case _: ParseException => throw UdfLibraries.refusal(path, s"$name has '$text', which is no type of Spark SQL")
      }
    val argumentTypes = UdfLibraries.splitTypes(arguments).map(parse)
    if (isAggregate.toBoolean && argumentTypes.isEmpty)
      throw UdfLibraries.refusal(path, s"$name aggregates no argument")
    NativeUdf(id, name, argumentTypes, parse(result), isAggregate.toBoolean)
  }
}

/** The libraries of the running application, on its driver. */
object UdfLibraries {
  @volatile private var byName = Map.empty[String, NativeUdf]

  // Spark then refuses to set it in a session, where it would do nothing.
  SQLConf.buildStaticConf(Settings.UdfLibraries).stringConf.createOptional

  def functions: Seq[NativeUdf] = byName.values.toList
  def named(name: String): Option[NativeUdf] = byName.get(name.toLowerCase(Locale.ROOT))

  def register(paths: Seq[String], hadoop: Configuration): Seq[UdfLibrary] = {
    val libraries = paths.distinct.toList.map(path => new UdfLibrary(path, read(path, hadoop)))
    byName = libraries.foldLeft(Map.empty[String, NativeUdf]) { (earlier, library) =>
      library.load().foldLeft(earlier) { (known, function) =>
        val name = function.name.toLowerCase(Locale.ROOT)
        if (known.contains(name)) throw refusal(library.path, s"there is a native function ${function.name} already")
        known + (name -> function)
      }
    }
    libraries
  }

  private def read(path: String, hadoop: Configuration): Array[Byte] =
    try {
      val file = new Path(Utils.resolveURI(path))
      Utils.tryWithResource(file.getFileSystem(hadoop).open(file))(IOUtils.toByteArray(_))
    } catch {
      case _: FileNotFoundException => throw refusal(path, "there is no such file")
      case failure: IOException => throw refusal(path, s"it cannot be read: ${failure.getMessage}")
    }

  private[udf] def refusal(path: String, problem: String): Exception =
    new IllegalArgumentException(s"${Settings.UdfLibraries} names $path, but $problem")

  /** At the commas that are outside brackets. */
  private[udf] def splitTypes(list: String): Seq[String] = {
    val depths = list.scanLeft(0)((depth, character) => depth + "<(".count(_ == character) - ">)".count(_ == character))
    val commas = list.indices.filter(index => list(index) == ',' && depths(index) == 0)
    (-1 +: commas)
      .zip(commas :+ list.length)
      .map { case (from, to) => list.slice(from + 1, to).trim }
      .filter(_.nonEmpty)
      .toList
  }
}
