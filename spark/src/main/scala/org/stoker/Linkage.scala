package org.stoker

import java.io.File
import java.lang.reflect.{Method, Modifier}
import java.util.jar.JarFile

import scala.collection.JavaConverters._
import scala.collection.mutable

import org.apache.commons.lang3.ClassUtils
import org.apache.xbean.asm9.{ClassReader, Type}

/**
 * Stoker uses Spark's internals, which patch releases and vendors change. This finds out before any query would
 * whether the running Spark has all that a jar's classes refer to, and whether they implement all that it asks for.
 */
private final class Linkage(loader: ClassLoader) {
  import Linkage._

  private val members = mutable.Map.empty[Class[_], Set[String]]

  def faultsIn(jar: JarFile): List[String] = {
    val classes = jar.entries.asScala.filter(entry => entry.getName.endsWith(".class") && isOwn(entry.getName))
    val readers = classes.map(entry => new ClassReader(jar.getInputStream(entry))).toList
    val lacking = readers.flatMap(referencesOf).distinct.flatMap { case (owner, member) =>
      linking(owner)(found => Seq(member).filterNot(has(found, _)).map(name => s"it lacks ${found.getName}.$name"))
    }
    val heirs = readers.filter(reader => (reader.getSuperName +: reader.getInterfaces).exists(isSparks))
    (lacking ++ heirs.flatMap(reader => linking(reader.getClassName)(unimplemented))).distinct
  }

  private def linking(name: String)(check: Class[_] => Seq[String]): Seq[String] =
    try check(ClassUtils.getClass(loader, name.replace('/', '.'), false))
    catch {
      case failure @ (_: ClassNotFoundException | _: LinkageError) => Seq(s"it cannot link $name: $failure")
    }

  private def unimplemented(own: Class[_]): Seq[String] =
    if (Modifier.isAbstract(own.getModifiers)) Nil
    else own.getMethods.toSeq.filter(isAbstract).map(method => s"it asks ${own.getName} for ${describe(method)}")

  private def has(owner: Class[_], member: String): Boolean =
    members.getOrElseUpdate(owner, declaredBy(owner))(member) ||
      (!member.startsWith(Constructor) && (Option(owner.getSuperclass) ++ owner.getInterfaces).exists(has(_, member)))
}

private object Linkage {
  private val Constructor = "<init>"

  // The tags of fields, methods and interfaces' methods in a class file's pool of constants.
  private val MemberTags = 9 to 11

  /** The first fault, if this class is in a jar. */
  def obstacle: Option[String] = for {
    source <- Option(getClass.getProtectionDomain.getCodeSource).map(_.getLocation).filter(_.getProtocol == "file")
    file = new File(source.toURI) if file.isFile
    fault <- firstFault(new JarFile(file))
  } yield fault

  private def firstFault(jar: JarFile) =
    try new Linkage(getClass.getClassLoader).faultsIn(jar).headOption
    finally jar.close()

  // `stoker verify` has a plugin of its own.
  private def isOwn(name: String) =
    name.contains("/stoker/") && !name.contains("/shaded/") && !name.contains("/verify/")

  private def isSparks(name: String) = name.startsWith("org/apache/spark/") && !name.contains("/stoker/")

  private def isAbstract(method: Method) = Modifier.isAbstract(method.getModifiers)

  private def describe(method: Method) = method.getName + Type.getMethodDescriptor(method)

  private def declaredBy(owner: Class[_]): Set[String] =
    (owner.getDeclaredMethods.map(describe) ++
      owner.getDeclaredConstructors.map(Constructor + Type.getConstructorDescriptor(_)) ++
      owner.getDeclaredFields.map(field => field.getName + Type.getDescriptor(field.getType))).toSet

  /** The class, and the member's name with its descriptor. */
  private def referencesOf(reader: ClassReader): Seq[(String, String)] = {
    val buffer = new Array[Char](reader.getMaxStringLength)
    for {
      at <- (1 until reader.getItemCount).map(reader.getItem) if at > 0 && MemberTags.contains(reader.readByte(at - 1))
      owner = reader.readClass(at, buffer) if isSparks(owner)
      member = reader.getItem(reader.readUnsignedShort(at + 2))
    } yield owner -> (reader.readUTF8(member, buffer) + reader.readUTF8(member + 2, buffer))
  }
}
