"""What --trace and --graph show of a solve."""
import json
import os
import re

from support.harness import Skip, main, need_gpu, read, refused, report, test

SOLVE = ["solve", "gen:diffusion7:24", "--precond", "jacobi"]


def traced(*arguments, env=None):
    answer = report(*arguments, "--trace", "t.json", env=env)
    return answer, json.loads(read("t.json"))["traceEvents"]


def of(events, category):
    return [event for event in events if event.get("cat") == category]


@test
def the_trace_has_every_task_and_operation():
    for env in ({}, {"STARPU_SCHED": "eager", "STARPU_NCPU": "2"}):
        answer, events = traced(*SOLVE, "--blocks", "3", "--iterations", "9", env=env)
        threads = {event["args"]["name"]: event["tid"] for event in events if event["name"] == "thread_name"}
        for worker in answer["workers"]:
            own = [event for event in events if event["ph"] == "X" and event["tid"] == threads[worker["name"]]]
            assert len(own) == worker["tasks"] and abs(sum(event["dur"] for event in own) / 1e6 - worker["busy_seconds"]) < 1e-5
            assert all(first["ts"] + first["dur"] <= second["ts"] + 0.01 for first, second in zip(own, own[1:]))
            for operation in events:
                if operation["ph"] == "X" and operation["tid"] == threads[worker["name"] + " operations"]:
                    assert any(task["ts"] - 0.01 <= operation["ts"] <= task["ts"] + task["dur"] for task in own)
        products = [(event["args"]["first_iteration"], event["args"]["block"]) for event in of(events, "operation")
                    if event["name"] == "starcg_spmv" and "first_iteration" in event["args"]]
        assert sorted(products) == [(iteration, block) for iteration in range(1, 10) for block in range(3)]
    refused([*SOLVE, "--trace", "absent/t.json"], "absent/t.json")


def check_setup_tasks(answer, events, kind):
    threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    phases, tasks = of(events, "phase"), of(events, "setup_task")
    assert {"matrix", "preconditioner"} <= {phase["name"] for phase in phases} <= set(answer["setup_phases"])
    assert "starcg_setup_preconditioner" in {task["name"] for task in tasks}
    for task in tasks:
        assert any(task["name"] == "starcg_setup_" + phase["name"] and task["ts"] < phase["ts"] + phase["dur"] and phase["ts"] < task["ts"] + task["dur"]
                   for phase in phases), task
    assert {threads[task["tid"]] for task in tasks} & {worker["name"] + " setup" for worker in answer["workers"] if worker["kind"] == kind}


@test
def the_workers_take_part_in_the_setup():
    system = ["solve", "gen:diffusion7:64", "--precond", "amg", "--device", "cpu"]
    assert of(traced(*system, env={"STARPU_NCPU": "1"})[1], "setup_task") == []
    if len(os.sched_getaffinity(0)) < 2:
        raise Skip("there is one core")
    for env in ({}, {"STARPU_SCHED": "lws"}):
        check_setup_tasks(*traced(*system, env={"STARPU_NCPU": "2", **env}), "cpu")


@test
def the_setup_on_a_gpu_is_made_of_tasks():
    need_gpu()
    check_setup_tasks(*traced("solve", "gen:diffusion7:64", "--precond", "amg", "--device", "cuda"), "cuda")


@test
def iterations_and_empty_runs_are_named():
    for flags in (["--blocks", "1"], ["--blocks", "2", "--batch", "7"], ["--method", "minres"], ["--precond", "amg"]):
        answer, events = traced(*SOLVE, "--device", "cpu", *flags)
        iterations = of(events, "iteration")
        assert [event["name"] for event in iterations] == [f"iteration {i + 1}" for i in range(answer["iterations"])], flags
        assert all(first["ts"] + first["dur"] <= second["ts"] + 0.01 for first, second in zip(iterations, iterations[1:]))
        empty = [event for event in of(events, "task") if event["name"].endswith(" (empty)")]
        assert empty and all(event["args"]["iterations"] == 0 < event["args"]["empty_runs"] for event in empty), flags
        assert max(event["ts"] for event in empty) > iterations[-1]["ts"]


@test
def a_team_member_that_comes_late_does_not_prolong_its_iteration():
    """Three workers share one core, so members often start after their leader has finished. A run may also call none."""
    allowed, members = os.sched_getaffinity(0), 0
    os.sched_setaffinity(0, [min(allowed)])
    try:
        traces = [traced(*SOLVE, "--device", "cpu", "--precond", "amg", "--blocks", "3", env={"STARPU_NCPU": "3"})[1] for _ in range(5)]
    finally:
        os.sched_setaffinity(0, allowed)
    for events in traces:
        tasks = [task for task in of(events, "task") if "first_iteration" in task["args"]]
        leaders = [task for task in tasks if task["name"] != "starcg_team_member"]
        members += len(tasks) - len(leaders)
        for number, iteration in enumerate(of(events, "iteration"), 1):
            end = max(task["ts"] + task["dur"] for task in leaders if task["args"]["first_iteration"] <= number)
            assert iteration["ts"] + iteration["dur"] <= end + 0.01, number
    assert members > 0


@test
def transfers_add_up_to_the_reports_bytes():
    need_gpu()
    answer, events = traced("solve", "gen:diffusion7:90", "--precond", "jacobi", "--device", "cuda")
    assert sum(event["args"]["bytes"] for event in of(events, "transfer")) == answer["bus_bytes"] > 0
    assert {event["name"] for event in of(events, "transfer")} == {"transfer to the GPU", "transfer to the host"}
    assert len(of(events, "iteration")) == answer["iterations"]


def read_graph(*flags):
    """Each step's name and block, the pairs of steps of which the second reads what the first wrote, and the count of tasks."""
    report(*SOLVE, "--device", "cpu", "--graph", "g.dot", *flags)
    text = read("g.dot").decode()
    steps = {node: (name, int(block)) for node, name, block in re.findall(r'(step\d+) \[label="starcg_(\w+)\\nblock (\d+)"\]', text)}
    assert text.count("{") == text.count("}") and all(int(a) < int(b) for a, b in re.findall(r"step(\d+) -> step(\d+)", text))
    return list(steps.values()), {(steps[a], steps[b]) for a, b in re.findall(r"(step\d+) -> (step\d+) \[style=solid", text)}, text.count("subgraph")


@test
def the_graph_is_that_of_one_iteration():
    for flags in ([], ["--batch", "off"]):
        steps, edges, tasks = read_graph("--blocks", "2", *flags)
        assert tasks == (len(steps) if flags else 1) and steps.count(("spmv", 0)) == steps.count(("spmv", 1)) == 1
        for block in (0, 1):
            assert (("update_direction", block), ("spmv", block)) in edges and (("spmv", block), ("update_residual", block)) in edges
            assert (("reduce", 0), ("update_residual", block)) in edges and (("spmv", block), ("spmv", 1 - block)) not in edges
    refused([*SOLVE, "--graph", "absent/g.dot"], "absent/g.dot")
    refused([*SOLVE, "--graph", "same", "--trace", "same"], "--graph", "--trace")


main()
