# Included by Makefile.am.

solver_sources = \
    src/solver/api.c src/solver/auto/costs.c src/solver/auto/costs.h src/solver/auto/expectation.c \
    src/solver/auto/expectation.h src/solver/auto/factor_outlook.c src/solver/auto/factor_outlook.h \
    src/solver/auto/keep.c src/solver/auto/keep.h src/solver/auto/offered.c src/solver/auto/offered.h \
    src/solver/auto/review.c src/solver/auto/review.h src/solver/auto/start.c src/solver/auto/start.h \
    src/solver/auto/state.h src/solver/auto/weighing.c src/solver/auto/weighing.h src/solver/batching.c \
    src/solver/batching.h src/solver/compatibility.c src/solver/compatibility.h src/solver/confirm.c \
    src/solver/confirm.h src/solver/convergence_test.c src/solver/convergence_test.h src/solver/default_source.c \
    src/solver/default_source.h src/solver/diagnosis.c src/solver/diagnosis.h src/solver/dirichlet.c \
    src/solver/dirichlet.h src/solver/doubt.c src/solver/doubt.h src/solver/error_test.c src/solver/error_test.h \
    src/solver/estimate.c src/solver/estimate.h src/solver/examine.c src/solver/examine.h src/solver/gpu_copy.c \
    src/solver/gpu_copy.h src/solver/group.c src/solver/group.h src/solver/iterates.c src/solver/iterates.h \
    src/solver/operators.c src/solver/operators.h src/solver/options.c src/solver/options.h src/solver/phases.c \
    src/solver/phases.h src/solver/plugin.c src/solver/plugin.h src/solver/potential.c src/solver/recovery.c \
    src/solver/recovery.h src/solver/refinement.c src/solver/refinement.h src/solver/reordering.c \
    src/solver/reordering.h src/solver/results.c src/solver/scaling.c src/solver/scaling.h src/solver/setup.c \
    src/solver/solve.c src/solver/solver.h src/solver/update.c src/solver/user_operations.c \
    src/solver/user_operations.h src/solver/verdict.c src/solver/verdict.h
test_programs += \
    tests/solver/campaign.test tests/solver/changes.test tests/solver/isolation.test tests/solver/iterates.test \
    tests/solver/learning.test tests/solver/no_memory.test tests/solver/on_device.test tests/solver/potential.test \
    tests/solver/reuse.test tests/solver/sequences.test tests/solver/solver.test tests/solver/stress.test \
    tests/solver/takeover.test
test_scripts += \
    tests/solver/answers.py tests/solver/outcomes.py tests/solver/same_bits.py
