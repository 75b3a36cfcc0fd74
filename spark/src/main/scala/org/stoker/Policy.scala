package org.stoker

import java.io.{File, IOException, InputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}
import java.util.zip.CRC32

import com.fasterxml.jackson.core.JsonParser.Feature.STRICT_DUPLICATE_DETECTION
import com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS
import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.commons.codec.digest.DigestUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{LocalFileSystem, Path}

/** The file of `stoker rollout`, which says where Stoker is on. docs/rollout.md has its format. */
private[stoker] final class Policy private (path: Path, fields: JsonNode) {
  require(fields.path("version").asInt == 1, "its version should be 1")
  require(fields.path("killed").isBoolean, "killed should be true or false")
  require(fields.path("percentage").isNumber, "percentage should be a number")

  def killSwitch: Option[String] = Some(s"the kill switch in $path is set").filter(_ => fields.get("killed").asBoolean)

  /** Why Stoker is to stay off. `job` is the application's file, if it has named one. */
  def obstacle(application: String, job: Option[String]): Option[String] = killSwitch.orElse {
    Option(fields.path("applications").get(application)) match {
      case None if bucketOf(application) < fields.get("percentage").asDouble => None
      case None => Some(s"$path does not list '$application', and its percentage does not reach it")
      case Some(entry) if !entry.path("on").booleanValue => Some(s"$path has it off for '$application'")
      case Some(entry) =>
        val digests = entry.findValuesAsText("sha256")
        job
          .orElse(submittedFile(entry.findValuesAsText("name").contains))
          .filterNot(file => digests.isEmpty || (new File(file).canRead && digests.contains(digestOf(file))))
          .map(file => s"$file has changed since it was verified")
    }
  }

  /** An application keeps its place as the percentage grows. */
  private def bucketOf(application: String) = {
    val checksum = new CRC32
    checksum.update(application.getBytes(UTF_8))
    checksum.getValue % 100
  }

  private def digestOf(file: String) = DigestUtils.sha256Hex(Files.readAllBytes(Paths.get(file)))

  private def submittedFile(isJob: String => Boolean) =
    new String(Files.readAllBytes(Paths.get("/proc/self/cmdline")), UTF_8)
      .split('\u0000')
      .map(argument => new File(argument.replaceFirst("^(file|local):", "")))
      .collectFirst { case file if isJob(file.getName) && file.isFile => file.getPath }
}

private[stoker] object Policy {
  private val Json = new ObjectMapper().enable(STRICT_DUPLICATE_DETECTION).enable(FAIL_ON_TRAILING_TOKENS)

  /** Or why it cannot be read. */
  def read(location: String, hadoop: Configuration): Either[String, Policy] =
    try {
      val path = new Path(location.trim)
      val stream: InputStream = path.getFileSystem(hadoop) match {
        // An editor does not update the checksum that `hadoop fs` left beside the file.
        case local: LocalFileSystem => local.getRaw.open(path)
        case other => other.open(path)
      }
      try Right(new Policy(path, Json.readTree(stream)))
      finally stream.close()
    } catch {
      case cause @ (_: IOException | _: IllegalArgumentException) =>
        Left(s"its policy $location cannot be read: ${cause.getMessage.stripPrefix("requirement failed: ")}")
    }
}
