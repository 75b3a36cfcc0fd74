// Between strings and bytes: code points, charsets, Base64, and the validity of UTF-8.

#include <openssl/evp.h>

#include "functions/builtins.h"
#include "functions/string_rows.h"
#include "text/ascii_classes.h"
#include "text/charsets.h"
#include "text/utf8.h"

namespace stoker {
namespace {

using Text = std::string_view;

Outcome<int32_t> FirstCodePoint(const StringView& string) {
  if (string.size() == 0) return 0;
  Text first = string.view().substr(0, CharacterBytes(string.data()[0]));
  if (!IsValidUtf8(first)) return kAskSpark;
  return static_cast<int32_t>(PopCharacter(first));
}

bool Latin1Character(std::string& target, int64_t code) {
  if (code >= 0) AppendCharacter(target, code & 0xFF);
  return true;
}

template <bool (*Append)(std::string&, Text, Charset)>
VectorPtr Transcode(Invocation& call) {
  std::string last_name;
  std::optional<Charset> charset;
  return WriteRows<StringView, StringView>(call,
                                           [&](std::string& target, const StringView& text, const StringView& name) {
                                             if (name.view() != last_name) {
                                               last_name = name.view();
                                               charset = CharsetNamed(last_name);
                                             }
                                             return charset && Append(target, text.view(), *charset);
                                           });
}

// MIME has 76 characters to a line.
bool ToBase64(std::string& target, const StringView& binary, int8_t breaks_lines) {
  constexpr size_t kBytesPerLine = 57;
  if (binary.size() > kMaxWrittenBytes) return false;
  for (Text bytes = binary.view(); !bytes.empty();) {
    const Text line = bytes.substr(0, breaks_lines != 0 ? kBytesPerLine : bytes.size());
    const size_t start = target.size();
    target.resize(start + (line.size() + 2) / 3 * 4);
    // This also writes the NUL that ends a std::string.
    EVP_EncodeBlock(reinterpret_cast<uint8_t*>(target.data() + start), reinterpret_cast<const uint8_t*>(line.data()),
                    static_cast<int>(line.size()));
    bytes.remove_prefix(line.size());
    if (!bytes.empty()) target += "\r\n";
  }
  return true;
}

// Java's MIME decoder skips what is not of the alphabet. Padding is optional, and any but the right one is left to it.
class Base64Decoder {
 public:
  explicit Base64Decoder(bool skips_only_spaces) : skips_only_spaces_(skips_only_spaces) {}

  bool operator()(std::string& target, const StringView& string) {
    const Text body = string.view().substr(0, string.view().find('='));
    if (!KeepDigits(body)) return false;
    const size_t missing = (4 - digits_.size() % 4) % 4;
    const Text padding = string.view().substr(body.size());
    if (missing == 3 || (!padding.empty() && padding != Text("==", missing))) return false;
    digits_.append(missing, 'A');
    target.resize(digits_.size() / 4 * 3);
    const int written =
        EVP_DecodeBlock(reinterpret_cast<uint8_t*>(target.data()), reinterpret_cast<const uint8_t*>(digits_.data()),
                        static_cast<int>(digits_.size()));
    target.erase(target.size() - missing);
    return written >= 0;
  }

 private:
  static constexpr std::array<bool, 256> kIsDigit = [] {
    std::array<bool, 256> set{};
    for (char32_t byte = 0; byte < set.size(); ++byte)
      set[byte] = ascii::IsLetterOrDigit(byte) || byte == '+' || byte == '/';
    return set;
  }();

  bool KeepDigits(Text body) {
    digits_.resize(body.size());
    char* end = digits_.data();
    for (const char byte : body) {
      if (kIsDigit[static_cast<uint8_t>(byte)]) {
        *end++ = byte;
      } else if (skips_only_spaces_ && byte != ' ' && byte != '\r' && byte != '\n') {
        return false;
      }
    }
    digits_.resize(end - digits_.data());
    return true;
  }

  bool skips_only_spaces_;
  std::string digits_;
};

std::optional<Function> ResolveFromBase64(const Signature& signature) {
  if (!signature.Takes({TypeKind::kString})) return std::nullopt;
  return Function{.kernel = WriterKernel<StringView>(Base64Decoder(signature.is_ansi())), .can_fail = true};
}

int8_t IsValid(const StringView& text) { return int8_t{IsValidUtf8(text.view())}; }

Outcome<StringView> Validate(const StringView& text) {
  if (!IsValidUtf8(text.view())) return kAskSpark;
  return text;
}

Outcome<StringView> NullIfInvalid(const StringView& text) {
  if (!IsValidUtf8(text.view())) return std::nullopt;
  return text;
}

StringView MakeValid(StringArena& arena, const StringView& text) {
  if (IsValidUtf8(text.view())) return text;
  std::string valid;
  AppendValidUtf8(valid, text.view());
  return arena.Copy(valid);
}

}  // namespace

void AddEncodings(FunctionRegistry& registry) {
  using enum TypeKind;
  registry.Add("Ascii", {kString}, RowKernel<int32_t, StringView>(FirstCodePoint));
  registry.Add("Chr", {kLong}, WriterKernel<int64_t>(Latin1Character));
  // Spark 4 adds two legacy switches, which matter only for the rows that it is asked about.
  AddFailing(registry, "Encode", {kString, kString}, Transcode<AppendEncoded>);
  AddFailing(registry, "Encode.encode", {kString, kString, kBoolean, kBoolean}, Transcode<AppendEncoded>);
  AddFailing(registry, "StringDecode", {kBinary, kString}, Transcode<AppendDecoded>);
  AddFailing(registry, "StringDecode.decode", {kBinary, kString, kBoolean, kBoolean}, Transcode<AppendDecoded>);
  registry.Add("Base64.encode", {kBinary, kBoolean}, WriterKernel<StringView, int8_t>(ToBase64));
  registry.Add("UnBase64", ResolveFromBase64);
  registry.Add("UTF8String.isValid", {kString}, RowKernel<int8_t, StringView>(IsValid));
  registry.Add("UTF8String.makeValid", {kString}, RowKernel<StringView, StringView>(MakeValid));
  AddFailing(registry, "ExpressionImplUtils.validateUTF8String", {kString},
             RowKernel<StringView, StringView>(Validate));
  registry.Add("ExpressionImplUtils.tryValidateUTF8String", {kString},
               RowKernel<StringView, StringView>(NullIfInvalid));
}

}  // namespace stoker
