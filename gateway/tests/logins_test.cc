#include <gtest/gtest.h>

#include "logins/cookies.h"
#include "logins/ldap.h"

namespace stoker {
namespace {

TEST(LdapTest, ValuesMatchOnlyThemselves) {
  const Settings values = {{"{user}", std::string("*)(\\{dn}\0", 9)}, {"{dn}", "a"}};
  EXPECT_EQ(FillFilter("(|(u={user})(m={dn}))", values), R"((|(u=\2A\29\28\5C{dn}\00)(m=a)))");
}

TEST(CookiesTest, AreGoodOnlyWholeInTimeAndAtTheirMaker) {
  const Cookies cookies;
  const std::string issued = cookies.Issue("user1", Seconds(60));
  EXPECT_EQ(cookies.UserOf("other=1; " + issued), "user1");
  EXPECT_EQ(Cookies().UserOf(issued), std::nullopt);
  EXPECT_EQ(cookies.UserOf(cookies.Issue("user1", Seconds(-1))), std::nullopt);
  for (size_t index = 0; index < issued.find(';'); ++index) {
    std::string changed = issued;
    changed[index] = changed[index] == 'A' ? 'B' : 'A';
    EXPECT_EQ(cookies.UserOf(changed), std::nullopt) << index;
  }
}

}  // namespace
}  // namespace stoker
