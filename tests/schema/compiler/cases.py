"""Sources on the edges of the language. protoc decides which are valid, and what they mean."""

_PROTO2 = """
message A { optional int32 a = 1 [default = -0x10]; optional uint64 b = 2 [default = 0777]; }
message A { optional float a = 1 [default = -inf]; optional double b = 2 [default = nan]; }
message A { optional float a = 1 [default = 0.1]; optional double b = 2 [default = 1e400]; }
message A { optional float a = 1 [default = 16777217]; optional double b = 2 [default = -0]; }
message A { optional double a = 1 [default = 1.2345678901234567e-5]; }
message A { optional bytes a = 1 [default = "\\0\\xff\\n'" 'é']; }
message A { optional string a = 1 [default = "\\u00e9\\U0001F600\\101"]; }
message A { optional string a = 1 [default = "\\q"]; }
message A { optional int32 a = 1 [default = 2147483648]; }
message A { optional uint32 a = 1 [default = -1]; }
message A { optional int32 a = 1 [default = 1.5]; }
message A { optional bool a = 1 [default = 1]; }
message A { optional int32 a = 1 [default = 1, default = 2]; }
message A { repeated int32 a = 1 [default = 1]; }
message A { optional A a = 1 [default = 1]; }
message A { optional E a = 1 [default = Y]; enum E { X = 1; Y = 2; } }
message A { optional E a = 1 [default = Z]; enum E { X = 1; } }
message A { int32 a = 1; }
message A { optional int32 a = 0; }
message A { optional int32 a = 19000; }
message A { optional int32 a = 536870911; }
message A { optional int32 a = 536870912; }
message A { optional int32 a = 1; optional int32 b = 1; }
message A { optional int32 a = 1; optional int32 a = 2; }
message A { optional int32 a = 1; message a {} }
message A { optional int32 foo_bar = 1; optional int32 fooBar = 2; }
message A { optional int32 a = 1 [json_name = "x"]; optional int32 b = 2 [json_name = "x"]; }
message A { optional int32 a = 1 [json_name = "[x]"]; }
message A { optional int32 _a__b_9c_ = 1; optional int32 message = 2; optional A optional = 3; }
message A { optional group Part = 1 { optional int32 a = 1; } }
message A { optional group part = 1 {} }
message A { oneof o { group G = 1 {} int32 b = 2; } }
message A { oneof o {} }
message A { oneof o { optional int32 a = 1; } }
message A { oneof o { map<int32, int32> a = 1; } }
message A { map<string, A> by_name = 1; map<bool, bytes> b = 2; }
message A { map<float, int32> a = 1; }
message A { map<A, int32> a = 1; }
message A { repeated map<int32, int32> a = 1; }
message A { map<int32, int32> a = 1; message AEntry {} }
message A { map<int32, E> a = 1; enum E { X = 1; } }
message A { option map_entry = true; }
message A { message map {} optional map a = 1; }
message A { reserved 1, 3 to 5, 9 to max; reserved "a", "b"; optional int32 c = 2; }
message A { reserved 1; optional int32 a = 1; }
message A { reserved "a"; optional int32 a = 1; }
message A { reserved 1 to 5, 5; }
message A { reserved 5 to 1; }
message A { reserved a; }
message A { extensions 1 to 9, 20; optional int32 a = 10; } extend A { repeated A b = 20; }
message A { extensions 1 to 9; optional int32 a = 1; }
message A { extensions 1 to 9; extensions 9; }
message A { extensions 1 to 9; reserved 9; }
message A { extensions 1; } extend A { optional int32 b = 2; }
message A { extensions 1; } extend A { required int32 b = 1; }
message A { extensions 1; } extend A { map<int32, int32> b = 1; }
message A { extensions 1; } extend A { optional int32 b = 1 [json_name = "c"]; }
message A { extensions 1; extend A { optional group G = 1 {} } }
message A { repeated string a = 1 [packed = true]; }
message A { optional int32 a = 1 [packed = true]; }
message A { optional int32 a = 1 [lazy = true]; }
message A { optional int32 a = 1 [jstype = JS_STRING]; }
message A { optional int64 a = 1 [jstype = JS_STRING, deprecated = true]; }
message A { option message_set_wire_format = true; extensions 4 to max; }
message A { option message_set_wire_format = true; optional int32 a = 1; }
enum E {}
enum E { A = 1; B = 1; }
enum E { option allow_alias = true; A = 1; B = 1; }
enum E { option allow_alias = true; A = 1; }
enum E { A = -2147483648; reserved -5 to -1, 9 to max; reserved "B"; }
enum E { A = 2147483648; }
enum E { A = 1; reserved 1; }
enum E { A = 1; } enum F { A = 2; }
service S { rpc M(stream A) returns (stream .A) { option deprecated = true; } } message A {}
service S { rpc M(A) returns (A) {} rpc N(A) returns (A); ; } message A {}
service S { rpc M(int32) returns (A); } message A {}
service S { rpc M(E) returns (E); } enum E { A = 0; }
package a; package b;
package a.b; message C { optional b.C c = 1; optional a.b.C d = 2; }
package a.b; message a {} message C { optional a.b.C c = 1; }
message A { optional B.C c = 1; message B {} } message B { message C {} }
message A { optional int32 B = 1; optional B b = 2; } message B {}
message A { optional Missing m = 1; }
message A { optional . A a = 1; optional A . B b = 2; message B {} };;
message A { /* unclosed
message A { optional int32 a = 1 }
message A { optional int32 é = 1; }
option java_package = "a"; option java_package = "b";
option optimize_for = FAST;
option no_such = 1;
option features.enum_type = OPEN;
import "missing.proto";
import "two.proto"; import "two.proto";
import weak "two.proto"; import public "relay.proto";
import "relay.proto"; message A { optional lib.two.Open a = 1; }
import "private.proto"; message A { optional lib.two.Open a = 1; }
import "lite.proto"; message A {}
import "two.proto"; extend lib.two.Open { optional int32 again = 101; }
import "two.proto"; extend lib.two.Bag { optional int32 a = 5; }
import "two.proto"; extend lib.two.Bag { optional lib.two.Open a = 2000000000; }
import "two.proto"; extend lib.two.Declared { optional int32 ten = 10; }
import "two.proto"; extend lib.two.Declared { optional int64 ten = 10; }
import "two.proto"; extend lib.two.Declared { optional int32 eleven = 11; }
import "two.proto"; extend lib.two.Declared { optional int32 twenty = 20; }
import "two.proto"; package lib; message two {}
import "visible.proto"; message A { optional lib.Top.Exported a = 1; }
import "visible.proto"; message A { optional lib.Top.Nested a = 1; }
import "visible.proto"; extend lib.Local { optional int32 a = 1; }
"""
_OPTIONS = """
option (o.i32) = -2147483648; option (o.u64) = 18446744073709551615; option (o.s64) = -5;
option (o.sf32) = -1; option (o.f64) = 0x10; option (o.b) = true; option (o.color) = COLD;
option (o.f) = -inf; option (o.d) = nan; option (o.raw) = "\\xff" "a";
option (o.f) = 1e39; option (o.d) = 18446744073709551616;
option (o.i32) = 2147483648;
option (o.u32) = -1;
option (o.i32) = "1";
option (o.b) = 1;
option (o.color) = 2;
option (o.s) = word;
option (o.i32) = 1; option (o.i32) = 2;
option (o.list) = 1; option (o.tight) = 3; option (o.list) = 2; option (o.tight) = 4;
option (o.list) = [1, 2];
option (o.draft) = 1;
option (o.rule) = { draft: 1 };
option (o.rule).i = 1; option (o.rule).rule.s = "a"; option (.o.rule).(o.more) = 2;
option (o.rule) = { i: 1 }; option (o.rule).s = "a";
option (o.rule) = { i: 1 }; option (o.rule).i = 2;
option (o.rules).i = 1;
option (o.rules) = {}; option (o.rules) = { list: [1, 2] tight: 3; rules [{}, <i: 1>], };
option (o.rule) = { counts { key: "b" value: 1 } counts { key: "a" } Pack { size: 1 } };
option (o.rule) = { [o.more]: 1 [o.spare] { color: BLUE f: 1.5f b: t d: -Infinity } };
option (o.rule) = { any { [type.googleapis.com/o.Rule] { i: 1 } } bag { [o.Item] { size: 1 } } };
option (o.rule) = { left: 1 right: 2 };
option (o.rule) = { i: 1 i: 2 };
option (o.rule) = { nothing: 1 };
option (o.rule) = { gone: 1 };
option (o.rule) = { color: 7 };
option (o.rule) = 1;
option (o.need) = { more: 1 };
option (o.need) = { id: 1 };
option (o.pack).size = 1;
option (o.message).i = 1;
option (o.i32).x = 1;
message A { option (o.message) = { for_files: 1 }; }
message A { optional int32 a = 1 [(o.for_enums) = 1]; }
message A { optional int32 a = 1 [(o.field).s = "x", deprecated = true, (o.field).i = 1]; }
message A { oneof x { option (o.oneof) = 1; int32 a = 1; } extensions 5, 7 [(o.range) = 2]; }
enum E { option (o.enum) = 1; A = 0 [(o.value) = 2]; }
service S { option (o.service) = 1; rpc M(o.Rule) returns (o.Rule) { option (o.method) = 2; } }
"""
_PROTO3 = """
message A { optional int32 a = 1; int32 _a = 2; oneof o { int32 b = 3; } optional A c = 4; }
message A { required int32 a = 1; }
message A { int32 a = 1 [default = 1]; }
message A { group G = 1 {} }
message A { extensions 1; }
message A { int32 foo_bar = 1; int32 fooBar = 2; }
message A { repeated int32 a = 1 [packed = false]; }
enum E { A = 1; }
enum Color { COLOR_RED = 0; RED = 1; }
import "two.proto"; message A { lib.two.Closed c = 1; }
import "two.proto"; extend lib.two.Open { int32 a = 101; }
import "google/protobuf/descriptor.proto"; extend google.protobuf.FileOptions { bool a = 5000; }
package ship; import "two.proto"; message Trip { lib.two.Open lib = 1; }
"""
_EDITION_2023 = """
message A { int32 a = 1 [default = 2]; int32 b = 2 [features.field_presence = LEGACY_REQUIRED]; }
message A { optional int32 a = 1; }
message A { group G = 1 {} }
message A { reserved a, b; }
message A { reserved "a"; }
message A { repeated int32 a = 1 [packed = true]; }
message A { repeated int32 a = 1 [features.repeated_field_encoding = EXPANDED]; }
message A { int32 a = 1 [features.repeated_field_encoding = EXPANDED]; }
message A { int32 a = 1 [features.field_presence = IMPLICIT, default = 1]; }
message A { A a = 1 [features.field_presence = IMPLICIT]; }
message A { A a = 1 [features.message_encoding = DELIMITED]; }
message A { int32 a = 1 [features.message_encoding = DELIMITED]; }
message A { int32 a = 1 [features.utf8_validation = NONE]; }
message A { map<string, string> a = 1 [features.utf8_validation = NONE]; }
message A { oneof o { int32 a = 1 [features.field_presence = EXPLICIT]; } }
message A { option features.field_presence = IMPLICIT; }
option features.field_presence = LEGACY_REQUIRED;
option features = { enum_type: CLOSED }; enum E { A = 1; }
option features.field_presence = IMPLICIT; import "two.proto"; message A { lib.two.Closed c = 1; }
option features.enum_type = ENUM_TYPE_UNKNOWN;
option features.enforce_naming_style = STYLE2024;
import "google/protobuf/cpp_features.proto"; option features.(pb.cpp).string_type = VIEW;
import option "options.proto";
export message A {}
"""
_EDITION_2024 = """
export message A { local enum E { E_ZERO = 0; } } local message B { int32 export = 1; }
message lower {}
message A { int32 Upper = 1; }
option features.enforce_naming_style = STYLE_LEGACY; message lower {}
option features.default_symbol_visibility = STRICT; message A { export message B {} }
import option "options.proto"; option (o.rule).i = 1;
import option "options.proto"; message A { o.Rule rule = 1; }
import option "options.proto"; import "two.proto";
import weak "two.proto";
option java_multiple_files = true;
message A { string a = 1 [ctype = CORD]; }
"""

SOURCES = [
    f"{header}\n{line}\n"
    for header, lines in [
        ('syntax = "proto2";', _PROTO2),
        ('syntax = "proto2"; import "options.proto";', _OPTIONS),
        ('syntax = "proto3";', _PROTO3),
        ('edition = "2023";', _EDITION_2023),
        ('edition = "2024";', _EDITION_2024),
        ("", 'message A {}\nsyntax = "proto4";\nedition = "2022";\npackage a; syntax = "proto2";'),
    ]
    for line in lines.strip().splitlines()
]
