#include "schemas/compatible.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

struct Change {
  std::string writer;
  std::string reader;
  std::string fault;  // Empty if there is none.
};

absl::Status Check(const Change& change) {
  return CheckReadableAs(Must(Schema::FromText(change.writer, {.root_type = "W"})),
                         Must(Schema::FromText(change.reader, {.root_type = "R"})));
}

TEST(CheckReadableAs, AllowsCompatibleEvolution) {
  EXPECT_OK(CheckReadableAs(ZooSchema(), ZooSchema()));
  for (const Change& change : {
           Change{"table W { a: int; b: string (required); }", "table R { a: int; }"},
           Change{"table W { a: int; }", "table R { a: int; b: string; }"},
           Change{"table W { a: int (deprecated); }", "table R { a: int; }"},
           Change{"table W { a: string (required); }", "table R { a: string; }"},
           Change{"table W { next: W; }", "table X { next: X; } table R { next: X; }"},
           Change{"enum E: byte { A, B } table W { e: E; }",
                  "enum F: byte { A } table R { e: F; }"},
           Change{"table A {} union U { A, W } table W { u: U; }",
                  "table A {} union U { A } table R { u: U; }"},
       }) {
    EXPECT_OK(Check(change)) << change.writer;
  }
}

TEST(CheckReadableAs, NamesTheFieldThatWouldBeMisread) {
  for (const Change& change : {
           Change{"table W { a: uint; }", "table R { a: int; }",
                  "field 'a' of R: it has type uint where the reader has int"},
           Change{"table W { b: int; a: int; }", "table R { a: int; b: int; }",
                  "'a' of R: it has id 1"},
           Change{"table W { b: int; }", "table R { a: int; }", "has 'b' in its place"},
           Change{"table W { a: int = 1; }", "table R { a: int; }", "default"},
           Change{"table W { a: int = null; }", "table R { a: int; }", "optional"},
           Change{"table W { a: long; }", "table R { a: long (timestamp); }", "timestamp"},
           Change{"table W {}", "table R { s: string (required); }",
                  "'s' of R: the reader requires"},
           Change{"table W { s: string; }", "table R { s: string (required); }", "leave it out"},
           Change{"struct S { a: int; b: int; } table W { v: [S]; }",
                  "struct S { a: int; } table R { v: [S]; }",
                  "'v' of R: struct S has another layout"},
           Change{"table S { a: int; } table W { s: S; }", "struct S { a: int; } table R { s: S; }",
                  "a table for one"},
           Change{"enum E: byte { B, A } table W { e: E; }",
                  "enum E: byte { A, B } table R { e: E; }", "'A' of E has another number"},
           Change{"union U { M: string } table W { u: U; }", "union U { M: R } table R { u: U; }",
                  "member 'M' of U"},
           Change{"table A { x: long; } union U { A } table W { u: U; }",
                  "table A { x: int; } union U { A } table R { u: U; }", "field 'x' of A"},
           Change{"table W { n: [ubyte]; }", R"(table R { n: [ubyte] (nested_flatbuffer: "R"); })",
                  "nested_flatbuffer"},
           Change{"table W {}", R"(table R {} root_type R; file_identifier "ABCD";)",
                  "file_identifier"},
       }) {
    EXPECT_TRUE(FailsWith(Check(change), absl::StatusCode::kFailedPrecondition, change.fault))
        << change.writer;
  }
}

}  // namespace
}  // namespace dquob
