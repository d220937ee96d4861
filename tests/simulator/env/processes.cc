#include "tests/simulator/env/processes.h"

#include <cstdlib>
#include <iostream>
#include <utility>

namespace dquob::sim {

void Misused(const char* what) {
  std::cerr << "simulator: " << what << '\n';
  std::abort();
}

Processes::~Processes() {
  if (!AllHaveFinished()) Misused("a process has outlived its world");
}

void Processes::Spawn(std::string name, std::function<void()> program) {
  Process& process = processes_.emplace_back();
  process.name = std::move(name);
  process.program = std::move(program);
  ++unfinished_;
  timeline_.After(Nanos(0), [this, &process] { Resume(process); });
}

void Processes::Resume(Process& process) {
  {
    std::unique_lock lock(mutex_);
    running_ = &process;
    if (!process.thread.joinable()) process.thread = std::thread([&] { Run(process); });
    process.has_baton.notify_one();
    baton_is_back_.wait(lock, [this] { return running_ == nullptr; });
  }
  if (process.has_finished) {
    process.thread.join();
    --unfinished_;
  }
  Recheck();
}

void Processes::Run(Process& process) {
  mutex_.lock();  // Resume has stored the thread by then.
  mutex_.unlock();
  std::exchange(process.program, nullptr)();
  const std::lock_guard lock(mutex_);
  process.has_finished = true;
  running_ = nullptr;
  baton_is_back_.notify_one();
}

void Processes::WaitUntil(const std::function<bool()>& condition) {
  if (running_ == nullptr) {
    if (timeline_.is_in_step()) Misused("a call waited on a loop, or in a zero timeout");
    if (!timeline_.RunUntil(condition, std::chrono::hours(1))) Misused("a call never returned");
    return;
  }
  Process& process = *running_;
  while (!condition()) {
    process.awaited = &condition;
    std::unique_lock lock(mutex_);
    running_ = nullptr;
    baton_is_back_.notify_one();
    process.has_baton.wait(lock, [&] { return running_ == &process; });
  }
}

void Processes::Recheck() {
  for (Process& process : processes_) {
    if (process.awaited == nullptr || !(*process.awaited)()) continue;
    process.awaited = nullptr;
    timeline_.After(Nanos(0), [this, &process] { Resume(process); });
  }
}

void Processes::Sleep(Nanos duration, const std::function<bool()>& unless) {
  if (duration <= Nanos(0)) return;
  const Nanos end = timeline_.now() + duration;
  timeline_.At(end, [this] { Recheck(); });
  WaitUntil([&] { return timeline_.now() >= end || (unless && unless()); });
}

std::vector<std::string> Processes::Unfinished() const {
  std::vector<std::string> names;
  for (const Process& process : processes_) {
    if (!process.has_finished) names.push_back(process.name);
  }
  return names;
}

}  // namespace dquob::sim
