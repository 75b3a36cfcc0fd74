#include "replay/tape.h"

#include <cerrno>
#include <sstream>
#include <system_error>

#include "io/byte_cursor.h"

// After the heading come the questions, each followed by its answer. Both are a 64-bit length and as many bytes.

namespace stoker {
namespace {

constexpr std::string_view kHeading = "Stoker recording 1\n";
constexpr int64_t kNoAnswer = -1;

UserError FailureOf(const std::string& path) {
  return {ErrorKind::kIo, path + ": " + std::generic_category().message(errno)};
}

Tape::Answer ReadText(ByteCursor& cursor) {
  const auto length = cursor.Read<int64_t>();
  if (length == kNoAnswer) return std::nullopt;
  const ByteSpan bytes = cursor.TakeSpan(length);
  return std::string(bytes.begin(), bytes.end());
}

}  // namespace

RecordingTape::RecordingTape(const std::string& path) : path_(path), file_(path, std::ios::binary) {
  if (!(file_ << kHeading)) throw FailureOf(path_);
}

Tape::Answer RecordingTape::Pass(const std::string& question, const std::function<Answer()>& ask_host) {
  Answer answer = ask_host();
  Write(question, answer);
  return answer;
}

void RecordingTape::Write(std::string_view question, const Answer& answer) {
  WriteText(question);
  if (answer) {
    WriteText(*answer);
  } else {
    file_.write(reinterpret_cast<const char*>(&kNoAnswer), sizeof(kNoAnswer));
  }
  if (!file_.flush()) throw FailureOf(path_);
}

void RecordingTape::WriteText(std::string_view text) {
  const int64_t length = std::ssize(text);
  file_.write(reinterpret_cast<const char*>(&length), sizeof(length)) << text;
}

PlayingTape::PlayingTape(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw FailureOf(path);
  const std::string contents = (std::ostringstream() << file.rdbuf()).str();
  CheckFile(contents.starts_with(kHeading), "it is not a recording of Stoker's");
  ByteCursor cursor(BytesOf(contents).subspan(kHeading.size()));
  while (cursor.remaining() > 0) {
    const std::string question = ReadText(cursor).value_or("");
    answers_[question].push_back(ReadText(cursor));
  }
}

Tape::Answer PlayingTape::Pass(const std::string& question, const std::function<Answer()>& /*ask_host*/) {
  return Take(question);
}

Tape::Answer PlayingTape::Take(const std::string& question) {
  const auto waiting = answers_.find(question);
  if (waiting == answers_.end()) throw UserError(ErrorKind::kIo, "The recording ends before " + question);
  Answer answer = std::move(waiting->second.front());
  waiting->second.pop_front();
  if (waiting->second.empty()) answers_.erase(waiting);
  return answer;
}

}  // namespace stoker
