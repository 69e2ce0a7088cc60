# Included by Makefile.am.

runtime_sources = \
    src/runtime/batch/activity.c src/runtime/batch/activity.h src/runtime/batch/batch.c src/runtime/batch/batch.h \
    src/runtime/batch/batch_codelet.c src/runtime/batch/batch_codelet.h src/runtime/batch/block_memory.c \
    src/runtime/batch/builder_state.h src/runtime/batch/deferred.c src/runtime/batch/deferred.h \
    src/runtime/batch/fault.c src/runtime/batch/fault.h src/runtime/batch/parallel_task.c \
    src/runtime/batch/parallel_task.h src/runtime/batch/setup_tasks.c src/runtime/batch/setup_tasks.h \
    src/runtime/batch/step.h src/runtime/batch/step_queue.c src/runtime/batch/step_queue.h src/runtime/batch/task.c \
    src/runtime/batch/task.h src/runtime/batch/task_builder.c src/runtime/batch/task_builder.h \
    src/runtime/batch/task_graph.c src/runtime/batch/task_graph.h src/runtime/batch/trace.c src/runtime/batch/trace.h \
    src/runtime/batch/worker_set.c src/runtime/data/account.c src/runtime/data/account.h src/runtime/data/pool.c \
    src/runtime/data/pool.h src/runtime/machine/cost_model.c src/runtime/machine/cost_model.h \
    src/runtime/machine/device_choice.c src/runtime/machine/device_choice.h src/runtime/machine/gpus.c \
    src/runtime/machine/gpus.h src/runtime/machine/host_share.c src/runtime/machine/load.c src/runtime/machine/load.h \
    src/runtime/machine/machine.c src/runtime/machine/machine.h src/runtime/machine/queries.c \
    src/runtime/sched/forecast.c src/runtime/sched/forecast.h src/runtime/sched/idle.c src/runtime/sched/idle.h \
    src/runtime/sched/model.c src/runtime/sched/model.h src/runtime/sched/placement.c src/runtime/sched/placement.h \
    src/runtime/sched/policy.c src/runtime/sched/policy.h src/runtime/sched/workers.c src/runtime/sched/workers.h \
    src/runtime/starpu/bus_calibration.c src/runtime/starpu/bus_calibration.h src/runtime/starpu/bus_files.c \
    src/runtime/starpu/bus_files.h src/runtime/starpu/calibration.c src/runtime/starpu/calibration.h \
    src/runtime/starpu/caller.h src/runtime/starpu/cuda_driver.c src/runtime/starpu/cuda_driver.h \
    src/runtime/starpu/discovery.c src/runtime/starpu/discovery.h src/runtime/starpu/environment.c \
    src/runtime/starpu/environment.h src/runtime/starpu/linger.c src/runtime/starpu/linger.h \
    src/runtime/starpu/policies.c src/runtime/starpu/policies.h src/runtime/starpu/runtime.c \
    src/runtime/starpu/runtime.h src/runtime/starpu/samples.c src/runtime/starpu/samples.h \
    src/runtime/starpu/staged_copy.c src/runtime/starpu/staged_copy.h src/runtime/starpu/warnings.c \
    src/runtime/starpu/warnings.h src/runtime/starpu/worker_binding.c src/runtime/starpu/worker_binding.h \
    src/runtime/starpu/worker_yield.c src/runtime/starpu/worker_yield.h
test_programs += \
    tests/runtime/fork.test tests/runtime/guest.test tests/runtime/host_program.test tests/runtime/loading.test \
    tests/runtime/parallel_task.test tests/runtime/policy.test tests/runtime/rewrites.test \
    tests/runtime/shared_cores.test tests/runtime/task_builder.test
test_scripts += \
    tests/runtime/machines.py tests/runtime/schedulers.py tests/runtime/traces.py
