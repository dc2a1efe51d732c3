#include "recorder/state/requests.hpp"

#include <utility>

namespace selvage::watch {

std::size_t RequestTable::bucket(MPI_Request handle) { return scatter(handle, capacity); }

// The elements of one array never share a slot.
std::size_t RequestTable::slot(const void* variable) {
  return reinterpret_cast<std::uintptr_t>(variable) / sizeof(MPI_Fint) % slots;
}

void RequestTable::grow() {
  for (Request& request : pool_.emplace_back())
    request.bucket_next = std::exchange(free_, &request);
}

Request& RequestTable::add(MPI_Request handle, const void* variable) {
  if (free_ == nullptr) grow();
  Request& request = *std::exchange(free_, free_->bucket_next);
  ++in_use_;
  request.handle = handle;
  request.variable = variable;
  request.persistent = request.active = request.finished = request.ambiguous = false;
  request.poller = nullptr;
  if (Request* earlier = last_in(variable); earlier != nullptr && earlier->handle == handle) {
    earlier->ambiguous = request.ambiguous = true;
  }
  by_variable_[slot(variable)] = &request;
  release(request);
  return request;
}

void RequestTable::remove(Request& request) {
  if (!request.claimed) claim(request);
  request.bucket_next = std::exchange(free_, &request);
  --in_use_;
}

Request* RequestTable::last_in(const void* variable) const {
  Request* request = by_variable_[slot(variable)];
  return request != nullptr && request->variable == variable && !request->claimed ? request
                                                                                  : nullptr;
}

Request* RequestTable::find(MPI_Request handle, const void* variable) {
  if (Request* exact = last_in(variable); exact != nullptr && exact->handle == handle) return exact;
  Request* newest = by_handle_[bucket(handle)];
  while (newest != nullptr && newest->handle != handle) newest = newest->bucket_next;
  if (newest == nullptr) return nullptr;
  // If others have this handle, taking the newest is a guess.
  for (Request* other = newest->bucket_next; other != nullptr; other = other->bucket_next) {
    if (other->handle != handle) continue;
    newest->ambiguous = true;
    if (std::exchange(other->ambiguous, true)) break;
  }
  return newest;
}

void RequestTable::claim(Request& request) {
  request.claimed = true;
  if (request.bucket_next != nullptr)
    request.bucket_next->bucket_previous = request.bucket_previous;
  (request.bucket_previous != nullptr ? request.bucket_previous->bucket_next
                                      : by_handle_[bucket(request.handle)]) = request.bucket_next;
}

void RequestTable::release(Request& request) {
  Request*& head = by_handle_[bucket(request.handle)];
  request.claimed = false;
  request.bucket_previous = nullptr;
  request.bucket_next = head;
  if (head != nullptr) head->bucket_previous = &request;
  head = &request;
}

}  // namespace selvage::watch
