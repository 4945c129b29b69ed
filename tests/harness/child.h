#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace weft::test {

/// Starts `body` in a process of its own, where it may change what it likes. A hang ends it after two minutes.
inline pid_t startChild(const std::function<void()> &body) {
  std::fflush(nullptr);
  pid_t child = fork();
  if (child != 0) return child;
  alarm(120);
  EXPECT_NO_THROW(body());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure());
}

/// The child's failures fail the test.
inline void awaitChild(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

inline void inChild(const std::function<void()> &body) { awaitChild(startChild(body)); }

} // namespace weft::test
