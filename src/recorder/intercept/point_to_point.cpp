#include <utility>

#include "recorder/checks/hooks.hpp"
#include "recorder/checks/send_buffers.hpp"
#include "recorder/intercept/handlers.hpp"
#include "recorder/values/hooks.hpp"

namespace selvage::watch {
namespace {

// Adds the message to those that the thread waits for. One that cannot be delivered, like one to
// MPI_PROC_NULL, has no peer.
Operation& describe(const Call& call, Role role, const Message& message,
                    Mode mode = Mode::standard) {
  Communicator& on = recorder->communicators.find(message.comm);
  Operation& operation = call.blocking_operation(role, &on);
  const bool sends = role == Role::send;
  operation.mode = mode;
  operation.peer =
      !sends && message.peer == MPI_ANY_SOURCE ? any_peer : on.world_rank(message.peer);
  operation.tag = !sends && message.tag == MPI_ANY_TAG ? any_tag : message.tag;
  if (role != Role::probe) {
    const Datatype& type = recorder->datatypes.describe(message.type, recorder->strict);
    operation.type = type.signature;
    operation.bytes = message.count * type.size;
    if (recorder->profiling()) profile::note_buffer(message.buffer, message.type);
  }
  if (role == Role::receive) {
    operation.chosen = std::exchange(locals.thread->probed, false);
    operation.buffer = reinterpret_cast<std::uintptr_t>(message.buffer);
  }
  if ((message.tag < 0 || message.tag > recorder->tag_limit) &&
      (sends || message.tag != MPI_ANY_TAG)) {
    checks::note_breach(diagnose::invalid_tag, operation, call.site()->calls);
    operation.peer = no_peer;
  }
  if (recorder->tracker != nullptr)
    values::described(operation, message.buffer, message.count, message.type);
  return operation;
}

void end(Thread& thread, int error, const MPI_Status* status) {
  for (auto operation = thread.blocking.rbegin(); operation != thread.blocking.rend();
       ++operation) {
    if (error == MPI_SUCCESS) {
      finish(*operation, operation->role == Role::receive ? status : nullptr, Seen::by_waiting);
    } else {
      // How much of a failed call took place is unknown.
      check_truncation(error, *operation, operation->site->calls);
      withdraw(*operation);
      if (operation->peer != no_peer) operation->communicator->uncounted = true;
    }
  }
  recorder->note_progress(thread);
}

void keep_send_buffer(Request& request, const Message& message) {
  const Operation& operation = request.send ? *request.send : request.operation;
  if (!recorder->strict || operation.role != Role::send || operation.peer == no_peer) return;
  request.buffer =
      keep_buffer(message.buffer, message.count, recorder->datatypes.describe(message.type, true));
}

// A send that is never completed is never verified, unless its buffer is sent again.
void verify_overwritten(const Call& call, const Message& message, const MPI_Request* handle) {
  Request* earlier = recorder->requests.last_in(call.new_variable(handle));
  if (earlier != nullptr && earlier->active && earlier->buffer && !earlier->buffer->own_type &&
      earlier->buffer->address == message.buffer && earlier->buffer->type == message.type &&
      earlier->buffer->count == message.count) {
    verify(*earlier);
  }
}

}  // namespace

int send(Call& call, const Message& message, Mode mode) {
  return around(
      call, [&](Thread&) { start(describe(call, Role::send, message, mode)); },
      [&](Thread& thread, int error) { end(thread, error, nullptr); });
}

int receive(Call& call, const Message& message, MPI_Status*& status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return around(
      call, [&](Thread&) { start(describe(call, Role::receive, message)); },
      [&](Thread& thread, int error) { end(thread, error, status); });
}

int send_receive(Call& call, const Message& out, const Message& in, MPI_Status*& status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return around(
      call,
      [&](Thread&) {
        start(describe(call, Role::send, out));
        start(describe(call, Role::receive, in));
      },
      [&](Thread& thread, int error) { end(thread, error, status); });
}

int start_message(Call& call, Role role, const Message& message, Mode mode, MPI_Request* request) {
  return around(
      call,
      [&](Thread&) {
        if (recorder->strict && role == Role::send) verify_overwritten(call, message, request);
        start(describe(call, role, message, mode));
      },
      [&](Thread& thread, int error) {
        if (error != MPI_SUCCESS) return withdraw(thread.blocking.front());
        Request& added = add_request(call, request, thread.blocking.front());
        ++recorder->serial;  // tells this from a blocking receive
        open_request(added);
        if (!recorder->strict) return;
        keep_send_buffer(added, message);
        arm(added);
      });
}

int start_send_receive(Call& call, const Message& out, const Message& in, MPI_Request* request) {
  return around(
      call,
      [&](Thread&) {
        start(describe(call, Role::send, out));
        start(describe(call, Role::receive, in));
      },
      [&](Thread& thread, int error) {
        if (error != MPI_SUCCESS) return end(thread, error, nullptr);
        Request& added = add_request(call, request, thread.blocking.back());
        added.send = std::make_unique<Operation>(thread.blocking.front());
        ++recorder->serial;  // tells this from a blocking receive
        open_request(added);
        if (!recorder->strict || out.buffer == in.buffer) return;
        keep_send_buffer(added, out);
        arm(added);
      });
}

int prepare_message(Call& call, Role role, const Message& message, Mode mode,
                    MPI_Request* request) {
  return around(
      call, [&](Thread&) { describe(call, role, message, mode); },
      [&](Thread& thread, int error) {
        if (error != MPI_SUCCESS) return;
        Request& added = add_request(call, request, thread.blocking.front());
        added.persistent = true;
        if (recorder->tracker != nullptr)
          values::prepared(added, message.buffer, message.count, message.type);
        keep_send_buffer(added, message);
      });
}

int start_prepared(Call& call, int argument, int count, MPI_Request* requests) {
  return around(
      call,
      [&](Thread& thread) {
        for (int index = 0; index < count; ++index) {
          Request* request =
              recorder->requests.find(requests[index], call.variable(argument, requests, index));
          if (request == nullptr || request->active) continue;
          Operation& operation = request->operation;
          operation.site = call.site();
          operation.serial = recorder->serial + 1;
          recorder->serial += 2;  // tells this from a blocking receive
          operation.started = recorder->now();
          operation.cancelled = false;
          if (recorder->tracker != nullptr) values::restarted(*request);
          start(operation);
          open_request(*request);
          arm(*request);
          thread.claimed.resize(count);
          thread.claimed[index] = request;
        }
      },
      [&](Thread& thread, int) {
        // Open MPI may exchange a request that it has not finished with for a new one.
        for (std::size_t index = 0; index < thread.claimed.size(); ++index) {
          Request* request = thread.claimed[index];
          if (request == nullptr || request->handle == requests[index]) continue;
          recorder->requests.claim(*request);
          request->handle = requests[index];
          recorder->requests.release(*request);
        }
      });
}

int probe(Call& call, int peer, int tag, MPI_Comm comm, const int* flag, bool takes,
          MPI_Status*& status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return around(
      call,
      [&](Thread&) {
        describe(call, Role::probe, {nullptr, 0, {}, peer, tag, comm});
      },
      [&](Thread& thread, int error) {
        if (error != MPI_SUCCESS) return;
        if (flag != nullptr && *flag == 0) return note_failed_poll(thread, false);
        Operation& found = thread.blocking.front();
        thread.probed = !takes && (flag != nullptr || found.wildcard());
        if (!takes && found.wildcard() && found.peer != no_peer) {
          checks::matched(found, found.communicator->world_rank(status->MPI_SOURCE),
                          status->MPI_TAG);
        }
        if (!takes || found.peer == no_peer) return;
        // Threads may share a tag through matched probes, so this counts as a wildcard receive.
        found.role = Role::receive;
        found.peer = any_peer;
        start(found);
        finish(found, status, Seen::by_choice);
        recorder->note_progress(thread);
      },
      flag != nullptr ? diagnose::Activity::polling : diagnose::Activity::inside);
}

int start_other(Call& call, MPI_Request* request) {
  return around(
      call, [](Thread&) {},
      [&](Thread&, int error) {
        if (error != MPI_SUCCESS || *request == MPI_REQUEST_NULL) return;
        open_request(add_request(call, request, call.operation(Role::other, nullptr)));
      });
}

int free_type(Call& call, const MPI_Datatype* type) {
  if (type != nullptr) {
    const Lock lock;
    recorder->datatypes.forget(*type);
    if (recorder->tracker != nullptr) values::freed(*type);
  }
  return around(
      call, [](Thread&) {}, [](Thread&, int) {});
}

}  // namespace selvage::watch
