#include "replay/taped_host.h"

#include "io/byte_cursor.h"

// The host is touched only inside a question, so a tape that plays needs none of its inputs.

namespace stoker {
namespace {

using Answer = Tape::Answer;

template <typename T>
Answer AnswerOf(std::span<T> values) {
  return std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

Answer AnswerOf(const BufferPtr& buffer) {
  return buffer == nullptr ? std::nullopt : AnswerOf(ByteSpan(buffer->data(), buffer->size()));
}

template <typename T>
void CopyTo(std::span<T> target, const Answer& answer) {
  const std::string bytes = answer.value_or("");
  CheckFile(bytes.size() == target.size_bytes(), "the recording has an answer of another size");
  std::ranges::copy(bytes, reinterpret_cast<char*>(target.data()));
}

BufferPtr BufferOf(MemoryPool& pool, const Answer& answer) {
  if (!answer) return nullptr;
  BufferPtr buffer = AllocateBuffer(pool, std::ssize(*answer));
  std::ranges::copy(*answer, buffer->data());
  return buffer;
}

HostResult PassResult(Tape& tape, const std::string& name, MemoryPool& pool, const std::function<HostResult()>& ask) {
  std::exception_ptr error;
  const Answer rows = tape.Pass(name, [&] {
    const HostResult result = ask();
    error = result.error;
    return AnswerOf(result.rows);
  });
  const bool fails = tape.Pass("the error of " + name, [&] { return error ? Answer("") : std::nullopt; }).has_value();
  if (fails && !error) error = std::make_exception_ptr(std::runtime_error("Spark raised an error in " + name));
  return {BufferOf(pool, rows), error};
}

class TapedChunks final : public ChunkSource {
 public:
  using Opener = std::function<std::unique_ptr<ChunkSource>()>;

  TapedChunks(Tape& tape, std::string name, Opener open)
      : tape_(tape), name_(std::move(name)), open_(std::move(open)) {}

  BufferPtr Next(MemoryPool& pool) override {
    const Answer chunk = tape_.Pass(name_, [&] {
      if (source_ == nullptr) source_ = open_();
      return AnswerOf(source_->Next(pool));
    });
    return BufferOf(pool, chunk);
  }

 private:
  Tape& tape_;
  std::string name_;
  Opener open_;
  std::unique_ptr<ChunkSource> source_;
};

class TapedFile final : public InputFile {
 public:
  TapedFile(Tape& tape, std::string name, int64_t size, std::unique_ptr<InputFile> file)
      : tape_(tape), name_(std::move(name)), size_(size), file_(std::move(file)) {}

  int64_t size() const override { return size_; }

  void ReadAt(int64_t offset, std::span<uint8_t> target) override {
    const std::string range = std::to_string(target.size()) + " bytes at " + std::to_string(offset);
    const Answer bytes = tape_.Pass(range + " of " + name_, [&] {
      file_->ReadAt(offset, target);
      return AnswerOf(target);
    });
    CopyTo(target, bytes);
  }

 private:
  Tape& tape_;
  std::string name_;
  int64_t size_;
  std::unique_ptr<InputFile> file_;
};

class TapedSplits final : public SplitSource {
 public:
  TapedSplits(Tape& tape, TaskHost& host, int32_t input) : tape_(tape), host_(host), input_(input) {}

  std::optional<FileSplit> Next(MemoryPool& pool) override {
    name_ = "split " + std::to_string(count_++) + " of input " + std::to_string(input_);
    const auto real = std::make_shared<FileSplit>();
    const Answer answer = tape_.Pass(name_, [&] { return Fetch(pool, *real); });
    if (!answer) return std::nullopt;
    const auto facts = ByteCursor(BytesOf(*answer)).Read<Facts>();
    FileSplit split{.start = facts.start, .length = facts.length, .format = static_cast<int32_t>(facts.format)};
    const Answer values = tape_.Pass("the partition of " + name_, [&] { return AnswerOf(real->partition_values); });
    split.partition_values = BufferOf(pool, values);
    if (facts.file_size >= 0) {
      split.file = std::make_unique<TapedFile>(tape_, name_, facts.file_size, std::move(real->file));
    }
    if (facts.has_text != 0) {
      split.text =
          std::make_unique<TapedChunks>(tape_, "the text of " + name_, [real] { return std::move(real->text); });
    }
    if (facts.has_amendments != 0) {
      split.amendments = std::make_unique<TapedChunks>(tape_, "the amendments of " + name_,
                                                       [real] { return std::move(real->amendments); });
    }
    split.parse_lines = [this, real](ByteSpan lines, MemoryPool& target) {
      return PassResult(tape_, "lines of " + name_, target, [&] { return real->parse_lines(lines, target); });
    };
    return split;
  }

  std::unique_ptr<ChunkSource> ReadWithHost() override {
    return std::make_unique<TapedChunks>(tape_, "rows of " + name_, [this] { return source_->ReadWithHost(); });
  }

 private:
  struct Facts {
    int64_t start, length, format, file_size, has_text, has_amendments;
  };

  Answer Fetch(MemoryPool& pool, FileSplit& split) {
    if (source_ == nullptr) source_ = host_.OpenSplits(input_);
    std::optional<FileSplit> next = source_->Next(pool);
    if (!next) return std::nullopt;
    split = *std::move(next);
    const Facts facts{split.start,        split.length,
                      split.format,       split.file ? split.file->size() : -1,
                      split.text ? 1 : 0, split.amendments ? 1 : 0};
    return AnswerOf(std::span(&facts, 1));
  }

  Tape& tape_;
  TaskHost& host_;
  int32_t input_;
  int64_t count_ = 0;
  std::string name_;
  std::unique_ptr<SplitSource> source_;
};

}  // namespace

std::unique_ptr<ChunkSource> TapedHost::OpenChunks(int32_t input) {
  const auto open = [this, input] { return host_.OpenChunks(input); };
  return std::make_unique<TapedChunks>(tape_, "a chunk of input " + std::to_string(input), open);
}

std::unique_ptr<SplitSource> TapedHost::OpenSplits(int32_t input) {
  return std::make_unique<TapedSplits>(tape_, host_, input);
}

HostResult TapedHost::Evaluate(int32_t expression, ByteSpan argument_rows, MemoryPool& pool) {
  const auto ask = [&] { return host_.Evaluate(expression, argument_rows, pool); };
  return PassResult(tape_, "expression " + std::to_string(expression), pool, ask);
}

void TapedHost::ConvertTimes(std::string_view rule, std::string_view argument, std::span<int64_t> values) {
  const Answer converted = tape_.Pass("converted times", [&] {
    host_.ConvertTimes(rule, argument, values);
    return AnswerOf(values);
  });
  CopyTo(values, converted);
}

std::string TapedHost::DefaultZone() {
  return tape_.Pass("the default zone", [&] { return host_.DefaultZone(); }).value_or("");
}

}  // namespace stoker
