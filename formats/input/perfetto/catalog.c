/* The numbers are those of Perfetto's ftrace_event.proto, which never change their meaning. */
#include "formats/input/perfetto/catalog.h"

#include "util/text.h"

/*
 * Events whose numbers follow one another. The names are ftrace's, except that several vendors
 * have a tracing_mark_write and one has an event "0": those go by Perfetto's names.
 */
/* clang-format off */
static const struct run {
	uint16_t first;
	const char *system, *prefix, *names;
} runs[] = {
	{ 3, "ftrace", "", "print" },
	{ 4, "sched", "", "sched_switch" },
	{ 11, "power", "",
	  "cpu_frequency cpu_frequency_limits cpu_idle clock_enable clock_disable "
	  "clock_set_rate" },
	{ 17, "sched", "", "sched_wakeup sched_blocked_reason sched_cpu_hotplug sched_waking" },
	{ 21, "ipi", "", "ipi_entry ipi_exit ipi_raise" },
	{ 24, "irq", "", "softirq_entry softirq_exit softirq_raise" },
	{ 27, "i2c", "",
	  "i2c_read i2c_write i2c_result i2c_reply smbus_read smbus_write smbus_result "
	  "smbus_reply" },
	{ 35, "lowmemorykiller", "", "lowmemory_kill" },
	{ 36, "irq", "", "irq_handler_entry irq_handler_exit" },
	{ 38, "sync", "", "sync_pt sync_timeline sync_wait" },
	{ 41, "ext4", "ext4_", "da_write_begin da_write_end sync_file_enter sync_file_exit" },
	{ 45, "block", "", "block_rq_issue" },
	{ 46, "vmscan", "mm_vmscan_",
	  "direct_reclaim_begin direct_reclaim_end kswapd_wake kswapd_sleep" },
	{ 50, "binder", "binder_",
	  "transaction transaction_received set_priority lock locked unlock" },
	{ 56, "workqueue", "workqueue_", "activate_work execute_end execute_start queue_work" },
	{ 60, "regulator", "regulator_",
	  "disable disable_complete enable enable_complete enable_delay set_voltage "
	  "set_voltage_complete" },
	{ 67, "cgroup", "cgroup_",
	  "attach_task mkdir remount rmdir transfer_tasks destroy_root release rename "
	  "setup_root" },
	{ 76, "mdss", "mdp_", "cmd_kickoff commit perf_set_ot sspp_change" },
	{ 80, "mdss", "", "mdss_tracing_mark_write" },
	{ 81, "mdss", "mdp_",
	  "cmd_pingpong_done compare_bw perf_set_panic_luts sspp_set cmd_readptr_done misr_crc "
	  "perf_set_qos_luts trace_counter cmd_release_bw mixer_update perf_set_wm_levels "
	  "video_underrun_done cmd_wait_pingpong perf_prefill_calc perf_update_bus" },
	{ 96, "mdss", "", "rotator_bw_ao_as_context" },
	{ 97, "filemap", "mm_filemap_", "add_to_page_cache delete_from_page_cache" },
	{ 99, "compaction", "mm_compaction_",
	  "begin defer_compaction deferred defer_reset end finished isolate_freepages "
	  "isolate_migratepages kcompactd_sleep kcompactd_wake migratepages suitable "
	  "try_to_compact_pages wakeup_kcompactd" },
	{ 113, "power", "", "suspend_resume" },
	{ 114, "sched", "", "sched_wakeup_new" },
	{ 115, "block", "block_",
	  "bio_backmerge bio_bounce bio_complete bio_frontmerge bio_queue bio_remap "
	  "dirty_buffer getrq plug rq_abort rq_complete rq_insert" },
	{ 128, "block", "block_", "rq_remap rq_requeue sleeprq split touch_buffer unplug" },
	{ 134, "ext4", "ext4_",
	  "alloc_da_blocks allocate_blocks allocate_inode begin_ordered_truncate collapse_range "
	  "da_release_space da_reserve_space da_update_reserve_space da_write_pages "
	  "da_write_pages_extent direct_IO_enter direct_IO_exit discard_blocks "
	  "discard_preallocations drop_inode" },
	{ 149, "ext4", "ext4_es_",
	  "cache_extent find_delayed_extent_range_enter find_delayed_extent_range_exit "
	  "insert_extent lookup_extent_enter lookup_extent_exit remove_extent shrink "
	  "shrink_count shrink_scan_enter shrink_scan_exit" },
	{ 160, "ext4", "", "ext4_evict_inode" },
	{ 161, "ext4", "ext4_ext_",
	  "convert_to_initialized_enter convert_to_initialized_fastpath "
	  "handle_unwritten_extents in_cache load_extent map_blocks_enter map_blocks_exit "
	  "put_in_cache remove_space remove_space_done rm_idx rm_leaf show_extent" },
	{ 174, "ext4", "ext4_",
	  "fallocate_enter fallocate_exit find_delalloc_range forget free_blocks free_inode "
	  "get_implied_cluster_alloc_exit get_reserved_cluster_alloc ind_map_blocks_enter "
	  "ind_map_blocks_exit insert_range invalidatepage journal_start journal_start_reserved "
	  "journalled_invalidatepage journalled_write_end load_inode load_inode_bitmap "
	  "mark_inode_dirty" },
	{ 193, "ext4", "ext4_",
	  "mb_bitmap_load mb_buddy_bitmap_load mb_discard_preallocations mb_new_group_pa "
	  "mb_new_inode_pa mb_release_group_pa mb_release_inode_pa mballoc_alloc "
	  "mballoc_discard mballoc_free mballoc_prealloc other_inode_update_time punch_hole "
	  "read_block_bitmap_load readpage releasepage remove_blocks request_blocks "
	  "request_inode sync_fs trim_all_free trim_extent truncate_enter truncate_exit "
	  "unlink_enter unlink_exit write_begin" },
	{ 230, "ext4", "ext4_", "write_end writepage writepages writepages_result zero_range" },
	{ 235, "task", "", "task_newtask task_rename" },
	{ 237, "sched", "sched_process_", "exec exit fork free hang wait" },
	{ 243, "f2fs", "f2fs_",
	  "do_submit_bio evict_inode fallocate get_data_block get_victim iget iget_exit "
	  "new_inode readpage reserve_new_block set_page_dirty submit_write_page "
	  "sync_file_enter sync_file_exit sync_fs truncate truncate_blocks_enter "
	  "truncate_blocks_exit truncate_data_blocks_range truncate_inode_blocks_enter "
	  "truncate_inode_blocks_exit truncate_node truncate_nodes_enter truncate_nodes_exit "
	  "truncate_partial_nodes unlink_enter unlink_exit vm_page_mkwrite write_begin "
	  "write_checkpoint write_end" },
	{ 274, "kmem", "alloc_pages_",
	  "iommu_end iommu_fail iommu_start sys_end sys_fail sys_start" },
	{ 280, "kmem", "",
	  "dma_alloc_contiguous_retry iommu_map_range iommu_sec_ptbl_map_range_end "
	  "iommu_sec_ptbl_map_range_start" },
	{ 284, "kmem", "ion_",
	  "alloc_buffer_end alloc_buffer_fail alloc_buffer_fallback alloc_buffer_start "
	  "cp_alloc_retry cp_secure_buffer_end cp_secure_buffer_start prefetching "
	  "secure_cma_add_to_pool_end secure_cma_add_to_pool_start secure_cma_allocate_end "
	  "secure_cma_allocate_start secure_cma_shrink_pool_end secure_cma_shrink_pool_start" },
	{ 298, "kmem", "",
	  "kfree kmalloc kmalloc_node kmem_cache_alloc kmem_cache_alloc_node kmem_cache_free "
	  "migrate_pages_end migrate_pages_start migrate_retry" },
	{ 307, "kmem", "mm_page_",
	  "alloc alloc_extfrag alloc_zone_locked free free_batched pcpu_drain" },
	{ 313, "kmem", "", "rss_stat ion_heap_shrink ion_heap_grow" },
	{ 316, "fence", "fence_", "init destroy enable_signal signaled" },
	{ 320, "clk", "", "clk_enable clk_disable clk_set_rate" },
	{ 323, "binder", "", "binder_transaction_alloc_buf" },
	{ 324, "signal", "", "signal_deliver signal_generate" },
	{ 326, "oom", "", "oom_score_adj_update" },
	{ 328, "mm_event", "", "mm_event_record" },
	{ 329, "raw_syscalls", "", "sys_enter sys_exit" },
	{ 331, "systrace", "", "zero" },
	{ 332, "power", "", "gpu_frequency" },
	{ 333, "sde", "", "sde_tracing_mark_write" },
	{ 334, "oom", "", "mark_victim" },
	{ 335, "ion", "", "ion_stat" },
	{ 336, "kmem", "", "ion_buffer_create ion_buffer_destroy" },
	{ 338, "scm", "", "scm_call_start scm_call_end" },
	{ 340, "gpu_mem", "", "gpu_mem_total" },
	{ 341, "thermal", "", "thermal_temperature cdev_update" },
	{ 343, "cpuhp", "cpuhp_", "exit multi_enter enter latency" },
	{ 347, "fastrpc", "", "fastrpc_dma_stat" },
	{ 348, "dpu", "", "dpu_tracing_mark_write" },
	{ 349, "g2d", "", "g2d_tracing_mark_write" },
	{ 350, "mali", "", "mali_tracing_mark_write" },
	{ 351, "dmabuf_heap", "", "dma_heap_stat" },
	{ 352, "cpuhp", "", "cpuhp_pause" },
	{ 353, "sched", "", "sched_pi_setprio" },
	{ 354, "sde", "sde_",
	  "evtlog perf_calc_crtc perf_crtc_update perf_set_qos_luts perf_update_bus" },
	{ 359, "synthetic", "", "rss_stat_throttled" },
	{ 360, "net", "", "netif_receive_skb net_dev_xmit" },
	{ 362, "sock", "", "inet_sock_set_state" },
	{ 363, "tcp", "", "tcp_retransmit_skb" },
	{ 364, "cros_ec", "", "cros_ec_sensorhub_data" },
	{ 365, "net", "", "napi_gro_receive_entry napi_gro_receive_exit" },
	{ 367, "skb", "", "kfree_skb" },
	{ 368, "kvm", "kvm_",
	  "access_fault ack_irq age_hva age_page arm_clear_debug arm_set_dreg32 arm_set_regset "
	  "arm_setup_debug entry exit fpu get_timer_map guest_fault handle_sys_reg hvc_arm64 "
	  "irq_line mmio mmio_emulate set_guest_debug set_irq set_spte_hva set_way_flush "
	  "sys_access test_age_hva timer_emulate timer_hrtimer_expire timer_restore_state "
	  "timer_save_state timer_update_irq toggle_cache unmap_hva_range userspace_exit "
	  "vcpu_wakeup wfx_arm64" },
	{ 402, "kvm", "", "trap_reg vgic_update_irq_pending" },
	{ 404, "power", "", "wakeup_source_activate wakeup_source_deactivate" },
	{ 406, "ufs", "", "ufshcd_command ufshcd_clk_gating" },
	{ 408, "printk", "", "console" },
	{ 409, "drm", "", "drm_vblank_event drm_vblank_event_delivered" },
	{ 411, "gpu_scheduler", "", "drm_sched_job drm_run_job drm_sched_process_job" },
	{ 414, "dma_fence", "dma_fence_", "init emit signaled wait_start wait_end" },
	{ 419, "f2fs", "", "f2fs_iostat f2fs_iostat_latency" },
	{ 421, "sched", "", "sched_cpu_util_cfs" },
	{ 422, "v4l2", "",
	  "v4l2_qbuf v4l2_dqbuf vb2_v4l2_buf_queue vb2_v4l2_buf_done vb2_v4l2_qbuf "
	  "vb2_v4l2_dqbuf" },
	{ 428, "panel", "", "dsi_cmd_fifo_status dsi_rx dsi_tx" },
	{ 431, "android_fs", "android_fs_",
	  "dataread_end dataread_start datawrite_end datawrite_start fsync_end fsync_start" },
	{ 437, "ftrace", "", "funcgraph_entry funcgraph_exit" },
	{ 439, "virtio_video", "virtio_video_", "cmd cmd_done resource_queue resource_queue_done" },
	{ 443, "vmscan", "", "mm_shrink_slab_start mm_shrink_slab_end" },
	{ 445, "trusty", "trusty_",
	  "smc smc_done std_call32 std_call32_done share_memory share_memory_done "
	  "reclaim_memory reclaim_memory_done irq ipc_handle_event ipc_connect ipc_connect_end "
	  "ipc_write ipc_poll ipc_poll_end ipc_read ipc_read_end ipc_rx ipc_tx enqueue_nop" },
	{ 465, "cma", "", "cma_alloc_start cma_alloc_info" },
	{ 467, "lwis", "", "lwis_tracing_mark_write" },
	{ 468, "virtio_gpu", "", "virtio_gpu_cmd_queue virtio_gpu_cmd_response" },
	{ 470, "mali", "mali_KCPU_",
	  "CQS_SET CQS_WAIT_START CQS_WAIT_END FENCE_SIGNAL FENCE_WAIT_START FENCE_WAIT_END" },
	{ 476, "hyp", "", "hyp_enter hyp_exit host_hcall host_smc host_mem_abort" },
	{ 481, "synthetic", "", "suspend_resume_minimal" },
	{ 482, "mali", "", "mali_CSF_INTERRUPT_START mali_CSF_INTERRUPT_END" },
	{ 484, "samsung", "", "samsung_tracing_mark_write" },
	{ 485, "binder", "", "binder_command binder_return" },
	{ 487, "perf_trace_counters", "", "sched_switch_with_ctrs" },
	{ 488, "power", "", "gpu_work_period" },
	{ 489, "rpm", "", "rpm_status" },
	{ 490, "panel", "", "panel_write_generic" },
	{ 491, "sched", "", "sched_migrate_task" },
	{ 492, "dpu", "", "dsi_cmd_fifo_status dsi_rx dsi_tx" },
	{ 495, "f2fs", "", "f2fs_background_gc f2fs_gc_begin f2fs_gc_end" },
	{ 498, "fastrpc", "fastrpc_dma_", "free alloc unmap map" },
	{ 502, "google_icc_trace", "", "google_icc_event" },
	{ 503, "google_irm_trace", "", "google_irm_event" },
	{ 504, "power", "", "device_pm_callback_start device_pm_callback_end" },
	{ 506, "thermal_exynos", "thermal_exynos_acpm_", "bulk high_overhead" },
	{ 508, "dcvsh", "", "dcvsh_freq" },
	{ 509, "kgsl", "", "gpu_frequency" },
	{ 510, "mali", "mali_PM_MCU_",
	  "HCTL_CORES_DOWN_SCALE_NOTIFY_PEND HCTL_CORES_NOTIFY_PEND HCTL_CORE_INACTIVE_PEND "
	  "HCTL_MCU_ON_RECHECK HCTL_SHADERS_CORE_OFF_PEND HCTL_SHADERS_PEND_OFF "
	  "HCTL_SHADERS_PEND_ON HCTL_SHADERS_READY_OFF IN_SLEEP OFF ON ON_CORE_ATTR_UPDATE_PEND "
	  "ON_GLB_REINIT_PEND ON_HALT ON_HWCNT_DISABLE ON_HWCNT_ENABLE ON_PEND_HALT "
	  "ON_PEND_SLEEP ON_SLEEP_INITIATE PEND_OFF PEND_ON_RELOAD POWER_DOWN RESET_WAIT" },
	{ 533, "bcl_exynos", "", "bcl_irq_trigger" },
	{ 534, "kgsl", "adreno_cmdbatch_", "queued submitted sync retired" },
	{ 538, "pixel_mm", "", "pixel_mm_kswapd_wake pixel_mm_kswapd_done" },
	{ 540, "sched", "", "sched_wakeup_task_attr" },
	{ 541, "devfreq", "", "devfreq_frequency" },
	{ 543, "cpm_trace", "", "param_set_value_cpm" },
	{ 544, "fs", "", "do_sys_open open_exec" },
	{ 546, "block", "", "block_io_start block_io_done" },
	{ 548, "mali", "", "gpu_power_state" },
	{ 549, "dpu", "", "disp_dpu_underrun disp_vblank_irq_enable" },
	{ 551, "timer", "hrtimer_", "start cancel expire_entry expire_exit" },
	{ 555, "timer", "timer_", "start cancel expire_entry expire_exit" },
	{ 559, "irq_vectors", "", "local_timer_entry local_timer_exit" },
	{ 561, "dwc3", "dwc3_",
	  "alloc_request complete_trb ctrl_req ep_dequeue ep_queue event free_request "
	  "gadget_ep_cmd gadget_ep_disable gadget_ep_enable gadget_generic_cmd gadget_giveback "
	  "prepare_trb readl writel" },
	{ 576, "cma", "", "cma_alloc_finish" },
	{ 577, "kmem", "", "mm_alloc_contig_migrate_range_info" },
	{ 578, "hyp", "", "host_ffa_call" },
	{ 579, "kmem", "", "dmabuf_rss_stat" },
	{ 580, "hyp", "", "iommu_idmap psci_mem_protect" },
	{ 582, "hypervisor", "",
	  "host_hcall host_smc hyp_exit iommu_idmap psci_mem_protect host_mem_abort hyp_enter "
	  "iommu_idmap_complete vcpu_illegal_trap" },
	{ 591, "gpu_scheduler", "drm_sched_job_", "add_dep done queue run unschedulable" },
	{ 596, "fwtp_ftrace", "", "fwtp_perfetto_counter" },
	{ 597, "scsi", "", "scsi_dispatch_cmd_error scsi_dispatch_cmd_timeout scsi_eh_wakeup" },
	{ 600, "fwtp_ftrace", "", "fwtp_perfetto_slice" },
	{ 601, "power", "", "gpu_power_state" },
	{ 602, "panel", "", "gram_collision" },
	{ 603, "f2fs", "", "f2fs_lock_elapsed_time" },
	{ 604, "sched", "", "sched_group_tracker" },
	{ 605, "dpu", "", "disp_frame_done_timeout disp_frame_start_timeout" },
	{ 607, "vmscan", "", "mm_vmscan_memcg_reclaim_begin mm_vmscan_memcg_reclaim_end" },
	{ 609, "dpu", "", "disp_frame_done_missing disp_frame_start_missing" },
	{ 611, "panel", "", "panel_settings_full panel_settings_lite" },
	{ 613, "dpu", "", "disp_dpu_line_underrun" },
	{ 614, "power", "", "psci_domain_idle_exit psci_domain_idle_enter" },
	{ 616, "pixel_metrics", "", "long_irq long_softirq" },
};

/* The fields of the events with these numbers. Those of other events are known only by number. */
static const struct layout {
	uint16_t numbers[10];
	const char *fields;
} layouts[] = {
	{ { 3 }, "ip:q? buf:s" },
	{ { 4 },
	  "prev_comm:c prev_pid:i prev_prio:i prev_state:t next_comm:c next_pid:i next_prio:i" },
	{ { 11, 13 }, "state:u cpu_id:u" },
	{ { 12 }, "min_freq:u max_freq:u cpu_id:u" },
	{ { 14, 15, 16 }, "name:s state:q cpu_id:q" },
	{ { 17, 20, 114 }, "comm:c pid:i prio:i success:i? target_cpu:i" },
	{ { 18 }, "pid:i caller:f io_wait:u" },
	{ { 19 }, "affected_cpu:i error:i status:i" },
	{ { 21, 22 }, "reason:s" },
	{ { 23 }, "target_cpus:u? reason:s" },
	{ { 24, 25, 26 }, "vec:u" },
	{ { 35 }, "comm:c pid:i pagecache_size:l pagecache_limit:l free:l" },
	{ { 36 }, "irq:i name:s handler:u?" },
	{ { 37 }, "irq:i ret:i" },
	{ { 41 }, "dev:d ino:q pos:l len:u flags:u?" },
	{ { 42 }, "dev:d ino:q pos:l len:u copied:u" },
	{ { 43 }, "dev:d ino:q parent:q datasync:i" },
	{ { 44 }, "dev:d ino:q ret:i" },
	{ { 45, 126 }, "dev:d sector:q nr_sector:u bytes:u? rwbs:s comm:c cmd:s" },
	{ { 46 }, "order:i may_writepage:i? gfp_flags:u?" },
	{ { 47, 608 }, "nr_reclaimed:q" },
	{ { 48 }, "nid:i order:i zid:i?" },
	{ { 49 }, "nid:i" },
	{ { 50 }, "debug_id:i target_node:i to_proc:i to_thread:i reply:i code:u flags:u" },
	{ { 51 }, "debug_id:i" },
	{ { 52 }, "proc:i thread:i old_prio:u new_prio:u desired_prio:u" },
	{ { 53, 54, 55 }, "tag:s" },
	{ { 56, 57 }, "work:q function:f?" },
	{ { 58 }, "work:q function:f" },
	{ { 59 }, "work:q function:f - req_cpu:i? cpu:i? workqueue:s" },
	{ { 60, 61, 62, 63, 64, 320, 321 }, "name:s" },
	{ { 65 }, "name:s min:i max:i" },
	{ { 66 }, "name:s val:u" },
	{ { 67, 71 }, "dst_root:i dst_id:i? pid:i comm:s cname:s dst_level:i? dst_path:s" },
	{ { 97, 98 }, "pfn:q? i_ino:q index:q s_dev:d page:q?" },
	{ { 99 }, "zone_start:q migrate_pfn:q free_pfn:q zone_end:q sync:u?" },
	{ { 103 }, "zone_start:q? migrate_pfn:q? free_pfn:q? zone_end:q? sync:u? status:i" },
	{ { 113 }, "action:s val:i start:u" },
	{ { 115, 116, 118, 119, 122, 130 }, "dev:d sector:q nr_sector:u rwbs:s comm:c" },
	{ { 117 }, "dev:d sector:q nr_sector:u error:i rwbs:s" },
	{ { 120 }, "dev:d sector:q nr_sector:u old_dev:d old_sector:q rwbs:s" },
	{ { 123 }, "comm:c" },
	{ { 124, 125, 129 }, "dev:d sector:q nr_sector:u errors:i? rwbs:s cmd:s error:i?" },
	{ { 133 }, "nr_rq:i comm:c" },
	{ { 235 }, "pid:i comm:c clone_flags:q oom_score_adj:i" },
	{ { 236 }, "pid:i? oldcomm:c newcomm:c oom_score_adj:i" },
	{ { 237 }, "filename:s pid:i old_pid:i" },
	{ { 238 }, "comm:c pid:i tgid:i? prio:i" },
	{ { 239 }, "parent_comm:c parent_pid:i child_comm:c child_pid:i" },
	{ { 240, 242 }, "comm:c pid:i prio:i" },
	{ { 241 }, "comm:c pid:i" },
	{ { 298, 303 }, "call_site:q ptr:q" },
	{ { 299, 301 }, "bytes_alloc:q bytes_req:q call_site:q gfp_flags:u? ptr:q" },
	{ { 307 }, "gfp_flags:u? migratetype:i order:u page:q? pfn:q?" },
	{ { 310 }, "order:u page:q? pfn:q?" },
	{ { 313 }, "member:i size:l curr:u? mm_id:u?" },
	{ { 314, 315 }, "heap_name:s len:q total_allocated:l" },
	{ { 316, 317, 318, 319, 414, 415, 416, 417, 418 },
	  "context:u driver:s seqno:u timeline:s" },
	{ { 322 }, "name:s rate:q" },
	{ { 323 }, "data_size:q debug_id:i offsets_size:q extra_buffers_size:q?" },
	{ { 324 }, "code:i sa_flags:q sig:i" },
	{ { 325 }, "code:i comm:c group:i pid:i result:i sig:i" },
	{ { 326 }, "comm:c oom_score_adj:i pid:i" },
	{ { 328 }, "avg_lat:u count:u max_lat:u type:u" },
	{ { 329 }, "id:l args:a" },
	{ { 330 }, "id:l ret:l" },
	{ { 332 }, "gpu_id:u state:u" },
	{ { 334 }, "pid:i" },
	{ { 335 }, "buffer_id:u len:l total_allocated:q" },
	{ { 340 }, "gpu_id:u pid:u size:q" },
	{ { 341 }, "id:i temp:i temp_prev:i thermal_zone:s" },
	{ { 342 }, "target:q type:s" },
	{ { 343 }, "cpu:u idx:i ret:i state:i" },
	{ { 344, 345 }, "cpu:u fun:f idx:i target:i" },
	{ { 351 }, "inode:q len:l total_allocated:q" },
	{ { 353 }, "comm:c newprio:i oldprio:i pid:i" },
	{ { 359 }, "curr:u member:i mm_id:u size:l" },
	{ { 360 }, "len:u name:s skbaddr:q" },
	{ { 361 }, "len:u name:s rc:i skbaddr:q" },
	{ { 362 },
	  "daddr:u? dport:u family:u newstate:i oldstate:i protocol:u saddr:u? skaddr:q sport:u" },
	{ { 367 }, "location:f protocol:u skbaddr:q" },
	{ { 404, 405 }, "name:s state:q" },
	{ { 406 },
	  "dev_name:s doorbell:u? intr:u lba:q opcode:u str:s tag:u transfer_len:i group_id:u? "
	  "str_t:u?" },
	{ { 407 }, "dev_name:s state:i" },
	{ { 408 }, "msg:s" },
	{ { 409 }, "crtc:i high_prec:u? seq:u time:l?" },
	{ { 437 }, "depth:i func:f" },
	{ { 438 }, "calltime:q? depth:i func:f overrun:q? rettime:q?" },
	{ { 481 }, "start:u" },
	{ { 485, 486 }, "cmd:u" },
	{ { 488 }, "gpu_id:u uid:u start_time_ns:q end_time_ns:q total_active_duration_ns:q" },
	{ { 489 }, "name:s status:i" },
	{ { 491 }, "comm:c pid:i prio:i orig_cpu:i dest_cpu:i running:i? load:u?" },
	{ { 504 }, "device:s driver:s parent:s pm_ops:s event:i" },
	{ { 505 }, "device:s driver:s error:i" },
	{ { 508 }, "cpu:q freq:q" },
	{ { 509 }, "gpu_freq:u gpu_id:u" },
	{ { 541 }, "dev_name:s freq:q prev_freq:q busy_time:q total_time:q" },
	{ { 544 }, "filename:s flags:i mode:i" },
	{ { 545 }, "filename:s" },
	{ { 546, 547 }, "dev:d sector:q nr_sector:u bytes:u ioprio:u? rwbs:s comm:c cmd:s" },
	{ { 548 }, "change_ns:q from_state:i to_state:i" },
	{ { 551 }, "hrtimer:q function:f expires:l softexpires:l mode:u?" },
	{ { 552, 554 }, "hrtimer:q" },
	{ { 553 }, "hrtimer:q now:l function:f" },
	{ { 555 }, "timer:q function:f expires:q now:q deferrable:u? flags:u? bucket_expiry:q?" },
	{ { 556, 558 }, "timer:q" },
	{ { 557 }, "timer:q now:q function:f baseclk:q?" },
	{ { 559, 560 }, "vector:i" },
	{ { 601 }, "old_state:i new_state:i" },
	{ { 607 }, "order:i may_writepage:i? gfp_flags:q" },
	{ { 614, 615 }, "cpu_id:u state:u s2idle:u" },
};
/* clang-format on */

static const char *fields_of(uint32_t number)
{
	for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
	     layout++) {
		for (size_t i = 0; i < COUNT_OF(layout->numbers); i++) {
			if (layout->numbers[i] == number)
				return layout->fields;
		}
	}
	return "";
}

static const char *next_word(const char *word)
{
	word += strcspn(word, " ");
	return *word ? word + 1 : NULL;
}

char *catalog_describe(uint32_t number)
{
	for (const struct run *run = runs; run < runs + COUNT_OF(runs); run++) {
		uint32_t at = run->first;

		for (const char *word = run->names; word; word = next_word(word), at++) {
			if (at == number)
				return xasprintf("%s:%s%.*s %s", run->system, run->prefix,
						 (int)strcspn(word, " "), word, fields_of(number));
		}
	}
	return NULL;
}

uint32_t catalog_number(const char *name)
{
	for (const struct run *run = runs; run < runs + COUNT_OF(runs); run++) {
		const char *rest = text_after(name, run->prefix);
		uint32_t at = run->first;

		for (const char *word = run->names; rest && word; word = next_word(word), at++) {
			if (strlen(rest) == strcspn(word, " ") && text_after(word, rest))
				return at;
		}
	}
	return 0;
}
