// A refusal speaks of what the query wrote, and suggests only what means the same.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/expr/rig.h"

namespace dquob::expr {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Messages : public testing::Test, public Rig {
 protected:
  Messages() : Rig("table T { n: int; s: string; v: [float]; }", "{}") {}
};

TEST_F(Messages, WhatSqlHasIsNotTakenForAMisspelling) {
  for (const char* missing :
       {"NTH_VALUE(n)", "mode(n)", "fmod(n, 2)", "n::INT2", "n::TIMESTAMP_MS"}) {
    EXPECT_THAT(Value(missing), AllOf(HasSubstr("support"), Not(HasSubstr("did you mean"))));
  }
  EXPECT_THAT(Value("date_trunc('doy', _time)"),
              AllOf(HasSubstr("no unit"), Not(HasSubstr("did you mean"))));
  CheckErrors({{"stdev(n)", "here it is called stddev()"},
               {"epoch_ms(1.5)", "use to_timestamp(milliseconds / 1000)"},
               {"lgo(n)", "did you mean 'log'"},
               {"cuont(n)", "did you mean 'count'"}});
}

TEST_F(Messages, IfIsCalledByItsOwnName) {
  CheckErrors({{"if(v > 3, s, s)", "if() chooses elements that are numbers"},
               {"CASE WHEN v > 3 THEN s END", "CASE chooses elements that are numbers"},
               {"if(s, 1, 2)", "if() needs a condition"},
               {"if(n > 1, s, n)", "if() cannot mix"}});
}

}  // namespace
}  // namespace dquob::expr
