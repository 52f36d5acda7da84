//! Drivers' bugs, as flags. Each names the driver, the symptom, and its test in `tests`.

mod images;
mod programs;

use self::images::ImageQuirks;
use self::programs::ProgramQuirks;

/// The largest pipe that is safe with [`Quirks::overflows_pipe_size`].
pub(crate) const MAX_PIPE_BYTES: u64 = 1 << 31;

#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks {
    /// Oclgrind and Clover crash when two threads call them. Test: `threads_share_a_driver`.
    pub is_not_thread_safe: bool,
    /// Oclgrind runs commands inside `clFlush`, and spins there until a user event is complete.
    /// Test: `a_future_does_not_wait_for_another_queue_s_user_event`.
    pub flush_runs_commands: bool,
    /// Clover reads a kernel's arguments when the kernel runs. Test: `held_back_launches_keep_their_arguments`.
    pub reads_arguments_late: bool,
    /// In a blocking transfer PoCL waits for the whole queue, even for commands that came later. rusticl keeps other
    /// threads from the queue, or returns early. Test: `a_blocking_transfer_has_finished`.
    pub blocks_on_the_whole_queue: bool,
    /// rusticl's `clFinish` keeps other threads from the queue, and skips commands that were flushed before.
    /// Test: `finish_waits_for_flushed_commands`.
    pub finish_is_unreliable: bool,
    /// After a termination, Clover fails the wait for a later command that succeeded. rusticl's wait takes its queue's
    /// lock. So a complete status is not confirmed by a wait. Test: `each_callback_sets_the_next_user_event`.
    pub wait_is_unreliable: bool,
    /// rusticl and NVIDIA can report a command as pending for a moment after a later one has ended.
    /// Test: `an_event_has_its_outcome_once_a_later_command_has_ended`.
    pub updates_status_late: bool,
    /// PoCL 3.1 uses a terminated command's event until all that the command waited for has ended.
    /// Test: `an_early_return_drops_a_user_event_while_the_queue_is_busy`.
    pub uses_terminated_events: bool,
    /// On an out-of-order queue, PoCL's marker follows all earlier commands even if it has a wait list.
    /// Test: `a_blocking_call_follows_all_but_the_commands_that_are_held_back`.
    pub markers_follow_all_commands: bool,
    /// On an out-of-order queue, some commands do not follow a barrier: on PoCL a barrier with a wait list, on Intel
    /// a marker with one, and on Oclgrind any. Tests: `a_barrier_with_a_wait_list_follows_the_last_barrier`,
    /// `commands_follow_a_barrier`.
    pub commands_pass_barriers: bool,
    /// On an out-of-order queue, Oclgrind's marker or barrier follows no earlier command.
    /// Test: `commands_follow_a_barrier`.
    pub markers_follow_nothing: bool,
    /// PoCL terminates the commands behind a user event by recursion, on the caller's stack.
    /// Test: `a_failed_user_event_may_hold_back_many_commands`.
    pub terminates_by_recursion: bool,
    /// PoCL may start a command while it terminates it, if another event of the command completes just then.
    /// Test: `user_events_fail_while_other_commands_end`.
    pub termination_races: bool,
    /// Intel corrupts its heap if two events of a command fail, or if it terminates a command of an out-of-order
    /// queue. Test: `a_command_may_have_several_causes_of_failure`. It also ignores the failure of a command on the
    /// same in-order queue. Test: `a_command_fails_with_an_earlier_one_that_it_names`.
    pub terminates_only_chains: bool,
    /// Intel's threads keep an out-of-order queue for a moment after a command's event is complete. If that is
    /// the last reference, that thread waits for itself. Test: `a_busy_queue_can_be_dropped`.
    pub needs_finish_before_release: bool,
    /// Intel can deadlock if a thread waits for an out-of-order queue while other threads wait too.
    /// Test: `threads_wait_for_queues_of_both_kinds`.
    pub out_of_order_waits_deadlock: bool,
    /// NVIDIA takes two mappings at one address for one, and refuses the second unmap. That happens with SVM, and
    /// with a buffer in the host's own memory.
    /// Test: `two_threads_map_for_reading`.
    pub merges_mappings: bool,
    /// On NVIDIA's out-of-order queue, a user event holds back all later commands. Test: `model`.
    pub holds_back_whole_queues: bool,
    /// NVIDIA's calls on semaphores block while a user event holds them back.
    /// Test: `a_wait_for_a_terminated_signal_fails`.
    #[allow(dead_code, reason = "only the feature `extensions` has semaphores")]
    pub semaphore_calls_block: bool,
    /// NVIDIA crashes at the release of a sub-buffer, if a newer one overlaps it and is not released first.
    /// Test: `overlapping_sub_buffers_are_dropped_in_any_order`.
    pub releases_sub_buffers_in_order: bool,
    /// NVIDIA's `clSVMAlloc` fails now and then while another thread frees SVM. Test: `threads_allocate_shared_memory`.
    pub svm_calls_race: bool,
    /// PoCL's commands do not keep their sub-device alive, and its threads use one after a command has ended. So a
    /// sub-device is kept for the next equal partition. Tests: `drop_order.rs`, `pocl_reuses_its_sub_devices`.
    pub outlives_sub_devices: bool,
    /// NVIDIA reports a quarter of its memory as the largest allocation, and programs rely on it to accept the whole.
    /// Test: `sizes_past_a_limit_are_refused`.
    pub understates_largest_allocation: bool,
    /// rusticl launches work-groups past its limit. Test: `mistakes_in_a_launch`.
    pub accepts_any_work_group: bool,
    /// Oclgrind ignores Intel's flag for an unrestricted size, and aborts if it cannot allocate a buffer.
    /// Test: `sizes_past_a_limit_are_refused`.
    pub ignores_unknown_memory_flags: bool,
    /// PoCL 3.1 crashes at a rectangular copy with a sub-buffer, and at a copy between one and an image. In the
    /// latter, rusticl ignores the sub-buffer's offset. Test: `sub_buffers_take_every_command`.
    pub copies_only_whole_buffers: bool,
    /// NVIDIA crashes at the migration of a sub-buffer. Test: `sub_buffers_take_every_command`.
    pub cannot_migrate_sub_buffers: bool,
    /// For a sub-buffer, Clover reads the source of its parent's `COPY_HOST_PTR` again, though that may be freed.
    /// Test: `sub_buffers_nest`.
    pub rereads_copied_memory: bool,
    /// NVIDIA keeps the data of `COPY_HOST_PTR` on the host until the first use, which takes six times as long as a
    /// write. The benchmark `throughput` shows it.
    pub copies_host_pointer_slowly: bool,
    /// NVIDIA cannot empty a kernel's list of SVM, and crashes at a launch once that memory is freed.
    /// Test: `shared_memory_takes_any_fill_migration_and_list`.
    pub keeps_indirect_list: bool,
    /// PoCL 7.1 crashes at a fill of system SVM. Test: `data_moves_in_and_out`.
    pub cannot_fill_system_svm: bool,
    /// Intel computes a pipe's size in 32 bits, after adding a packet and a header, and overflows its heap.
    /// Test: `sizes_past_a_limit_are_refused`.
    pub overflows_pipe_size: bool,
    pub images: ImageQuirks,
    pub programs: ProgramQuirks,
}

impl Quirks {
    /// From a platform's name and version text.
    pub(crate) fn for_platform(name: &str, version: &str) -> Self {
        let none = Self {
            images: ImageQuirks::for_platform(name),
            programs: ProgramQuirks::for_platform(name),
            ..Self::default()
        };
        match name {
            "Clover" => Self {
                is_not_thread_safe: true,
                reads_arguments_late: true,
                rereads_copied_memory: true,
                wait_is_unreliable: true,
                ..none
            },
            "Intel(R) OpenCL" => Self {
                terminates_only_chains: true,
                commands_pass_barriers: true,
                needs_finish_before_release: true,
                out_of_order_waits_deadlock: true,
                overflows_pipe_size: true,
                ..none
            },
            "NVIDIA CUDA" => Self {
                merges_mappings: true,
                updates_status_late: true,
                releases_sub_buffers_in_order: true,
                svm_calls_race: true,
                holds_back_whole_queues: true,
                semaphore_calls_block: true,
                understates_largest_allocation: true,
                cannot_migrate_sub_buffers: true,
                keeps_indirect_list: true,
                copies_host_pointer_slowly: true,
                ..none
            },
            "Oclgrind" => Self {
                is_not_thread_safe: true,
                flush_runs_commands: true,
                commands_pass_barriers: true,
                markers_follow_nothing: true,
                ignores_unknown_memory_flags: true,
                ..none
            },
            "Portable Computing Language" => Self {
                blocks_on_the_whole_queue: true,
                uses_terminated_events: pocl_release(version).is_none_or(|major| major < 7),
                copies_only_whole_buffers: pocl_release(version).is_none_or(|major| major < 7),
                markers_follow_all_commands: true,
                commands_pass_barriers: true,
                terminates_by_recursion: true,
                termination_races: true,
                outlives_sub_devices: true,
                cannot_fill_system_svm: true,
                ..none
            },
            "rusticl" => Self {
                blocks_on_the_whole_queue: true,
                accepts_any_work_group: true,
                copies_only_whole_buffers: true,
                finish_is_unreliable: true,
                updates_status_late: true,
                wait_is_unreliable: true,
                ..none
            },
            _ => none,
        }
    }

    /// From the names of a context's devices.
    pub(crate) fn for_devices(self, mut names: impl Iterator<Item = String>) -> Self {
        // PoCL's device without threads has no race. Its waits would also miss a command that a permit has started.
        let is_threaded =
            |name: String| !name.starts_with("basic-") && !name.starts_with("cpu-minimal-");
        Self { termination_races: self.termination_races && names.any(is_threaded), ..self }
    }
}

/// The 3 of `OpenCL 3.0 PoCL 3.1+debian`.
fn pocl_release(version: &str) -> Option<u32> {
    version.split_once("PoCL ")?.1.split_once('.')?.0.parse().ok()
}
