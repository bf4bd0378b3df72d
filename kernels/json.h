#pragma once

#include <cmath>
#include <cstdio>
#include <string>

// One JSON object, written field by field.
class Json {
 public:
  Json& raw(const char* key, const std::string& json) {
    fields_ += (fields_.empty() ? "" : ", ") + quote(key) + ": " + json;
    return *this;
  }
  Json& text(const char* key, const std::string& value) { return raw(key, value.empty() ? "null" : quote(value)); }
  Json& text(const char* key, const char* value) { return text(key, std::string(value ? value : "")); }
  Json& flag(const char* key, bool value) { return raw(key, value ? "true" : "false"); }
  Json& number(const char* key, double value) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.6g", value);
    return raw(key, std::isfinite(value) ? digits : "null");
  }
  std::string str() const { return "{" + fields_ + "}"; }
  void print() const {
    std::puts(str().c_str());
    std::fflush(stdout);
  }

 private:
  static std::string quote(const std::string& value) {
    std::string quoted = "\"";
    for (const unsigned char c : value) {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c < ' ' || c > '~' ? '?' : c;
    }
    return quoted + '"';
  }
  std::string fields_;
};
