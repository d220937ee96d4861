// Grants, and the files that they are read from, with no node.
#include "quoblet/server/key_list.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <regex>
#include <string>

#include "absl/strings/str_replace.h"
#include "quoblet/server/key_quota.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

Permissions Granted(Role role, const std::vector<std::string>& patterns) {
  Permissions may;
  may.Add(role, patterns);
  return may;
}

TEST(Patterns, MatchAsTheirRegularExpressionsDo) {
  std::mt19937 random(7);
  const auto word = [&](std::string_view letters) {
    std::string text(1 + random() % 6, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    return text;
  };
  for (int i = 0; i < 300; ++i) {
    const std::string pattern = word("abB**");
    const std::regex model(absl::StrReplaceAll(pattern, {{"*", ".*"}}), std::regex::icase);
    const Permissions may = Granted(Role::kPublish, {pattern});
    for (int j = 0; j < 30; ++j) {
      const std::string name = word("aAb");
      ASSERT_EQ(may.May(Role::kPublish, name), std::regex_match(name, model))
          << pattern << " " << name;
    }
  }
}

TEST(Patterns, DoNotReachTheNodesOwnNames) {
  const Permissions some = Granted(Role::kAdmin, {"s*", "*.*"});
  EXPECT_FALSE(some.May(Role::kAdmin, "sys.adapt"));
  EXPECT_FALSE(some.May(Role::kSubscribe, "SYS.adapt"));
  EXPECT_TRUE(some.May(Role::kSubscribe, "sys.channels"));
  EXPECT_FALSE(Granted(Role::kPublish, {"s*"}).MayList("sys.channels"));
  EXPECT_TRUE(Granted(Role::kSubscribe, {"*"}).May(Role::kSubscribe, "sys.adapt"));
  EXPECT_FALSE(Granted(Role::kSubscribe, {"*"}).May(Role::kSubscribe, "sys.reoptimise"));
  EXPECT_TRUE(Granted(Role::kAdmin, {"*"}).May(Role::kSubscribe, "sys.reoptimise"));
}

TEST(GrantText, GivesARolePatternsAndAPath) {
  const GrantFile some = Must(GrantFile::FromText("publish:a*,ns:b=keys/x=1:2.pub"));
  EXPECT_EQ(some.role, Role::kPublish);
  EXPECT_THAT(some.names, ElementsAre("a*", "ns:b"));
  EXPECT_EQ(some.path, "keys/x=1:2.pub");
  EXPECT_THAT(Must(GrantFile::FromText("admin=c:/d")).names, ElementsAre("*"));
  for (const char* text : {"", "admin", "admin=", "admin:a", "owner=k", "=k", "admin:=k",
                           "admin:a,=k", "admin:a, b=k", "subscribe:Sys.rules=k"}) {
    EXPECT_TRUE(FailsWith(GrantFile::FromText(text), StatusCode::kInvalidArgument)) << text;
  }
}

class KeyFolder : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string Write(const std::string& name, const std::string& text) const {
    std::string path = Cat(folder_, "/", name);
    std::ofstream(path) << text;
    chmod(path.c_str(), 0644);
    return path;
  }
  bool Admits(const PublicKey& key) const { return list_.Identify(key) != kAnonymous; }

  std::string folder_ = testing::TempDir() + "dquobXXXXXX";
  KeyList list_;
  const PublicKey ann_ = Must(KeyPair::Generate()).public_key();
  const PublicKey bob_ = Must(KeyPair::Generate()).public_key();
};

TEST_F(KeyFolder, OnlyItsVisiblePubFilesCount) {
  Write("ann.pub", ann_.ToText());
  Write(".bob.pub", bob_.ToText());
  Write("bob.pub.old", bob_.ToText());
  Write("README", "notes");
  ASSERT_OK(list_.Replace({}, {{Role::kSubscribe, folder_}}));
  EXPECT_TRUE(Admits(ann_));
  EXPECT_FALSE(Admits(bob_));
}

TEST_F(KeyFolder, AnIdentityIsNeverGivenToAnotherKey) {
  Write("one.pub", ann_.ToText());
  ASSERT_OK(list_.Replace({}, {{Role::kAdmin, folder_}}));
  const Identity ann = list_.Identify(ann_);
  Write("one.pub", bob_.ToText());
  ASSERT_OK(list_.Reload());
  EXPECT_FALSE(Admits(ann_));
  EXPECT_EQ(list_.Find(ann), nullptr);
  EXPECT_NE(list_.Identify(bob_), ann);
  ASSERT_OK(list_.Replace({{Role::kPublish, ann_}}, {}));
  EXPECT_EQ(list_.Identify(ann_), ann);
}

TEST_F(KeyFolder, ADamagedFileNeitherAdmitsNorShieldsAnyone) {
  Write("ann.pub", ann_.ToText());
  const std::string bob = Write("bob.pub", bob_.ToText());
  ASSERT_OK(list_.Replace({}, {{Role::kSubscribe, folder_}}));
  Write("ann.pub", "half a k");
  std::filesystem::remove(bob);
  ASSERT_EQ(mkfifo(Cat(folder_, "/pipe.pub").c_str(), 0600), 0);
  const absl::Status status = list_.Reload();
  EXPECT_TRUE(FailsWith(status, StatusCode::kInvalidArgument, "ann.pub: this is not a key"));
  EXPECT_TRUE(FailsWith(status, StatusCode::kInvalidArgument, "pipe.pub: this is not a regular"));
  EXPECT_TRUE(Admits(ann_));
  EXPECT_FALSE(Admits(bob_));
}

TEST_F(KeyFolder, WhatAnyUserCouldWriteLetsNobodyIn) {
  Write("ann.pub", ann_.ToText());
  ASSERT_OK(list_.Replace({}, {{Role::kSubscribe, folder_}}));
  chmod(Write("ann.pub", bob_.ToText()).c_str(), 0666);
  EXPECT_TRUE(FailsWith(list_.Reload(), StatusCode::kInvalidArgument, "chmod o-w"));
  Write("ann.pub", bob_.ToText());
  chmod(folder_.c_str(), 0777);
  EXPECT_TRUE(FailsWith(list_.Reload(), StatusCode::kInvalidArgument, "in this folder"));
  EXPECT_TRUE(Admits(ann_));
  EXPECT_FALSE(Admits(bob_));
}

TEST_F(KeyFolder, AFileOrFolderThatHasGoneGrantsNothing) {
  std::filesystem::create_directory(folder_ + "/more");
  chmod((folder_ + "/more").c_str(), 0755);
  Write("more/bob.pub", bob_.ToText());
  ASSERT_OK(list_.Replace(
      {}, {{Role::kAdmin, Write("ann.pub", ann_.ToText())}, {Role::kAdmin, folder_ + "/more"}}));
  std::filesystem::remove_all(folder_);
  EXPECT_TRUE(FailsWith(list_.Reload(), StatusCode::kInvalidArgument, "its key is withdrawn"));
  EXPECT_FALSE(Admits(ann_));
  EXPECT_FALSE(Admits(bob_));
}

TEST_F(KeyFolder, AReplacementThatFailsChangesNothing) {
  ASSERT_OK(list_.Replace({{Role::kAdmin, ann_}}, {}));
  EXPECT_FALSE(list_.Replace({{Role::kAdmin, bob_}}, {{Role::kAdmin, folder_ + "/none"}}).ok());
  EXPECT_FALSE(list_.Replace({{Role::kAdmin, bob_}}, {{Role::kAdmin, ""}}).ok());
  EXPECT_FALSE(list_.Replace({{Role::kAdmin, bob_, {}}}, {}).ok());
  EXPECT_TRUE(Admits(ann_));
  EXPECT_FALSE(Admits(bob_));
}

TEST(KeyQuota, LooksOnlyAtTheNamesThatItIsGivenEvenWhenFull) {
  constexpr size_t kMost = 1000;
  std::set<std::string> there;
  size_t looks = 0;
  KeyQuota quota([&](const std::string& name) { return ++looks > 0 && there.contains(name); });
  const auto add = [&](Identity key, const std::string& name) {
    const auto room = quota.Reserve(key, {name}, kMost);
    if (room) there.insert(name);
    if (room) quota.Settle(*room);
    return room.has_value();
  };
  for (size_t i = 0; i < kMost; ++i) ASSERT_TRUE(add(1, Cat(i)));
  for (size_t i = 0; i < kMost; ++i) {
    ASSERT_FALSE(add(1, Cat("next", i)));
    there.erase(Cat(i));
    quota.Release(Cat(i));
    ASSERT_TRUE(add(1, Cat("next", i)));
  }
  EXPECT_TRUE(add(2, "another key's"));
  EXPECT_LE(looks, 6 * kMost);
}

}  // namespace
}  // namespace dquob
