"""What a session keeps of its plans."""

import weakref

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright._executor.plans.compiler import Compiler
from opwright._session import plan_cache


def test_plan_lets_go_of_a_variables_value_as_soon_as_that_changes():
    weights = ow.Variable(np.ones(4, np.float32))
    with ow.Graph().as_default() as graph:
        first = weights[0]
    session = ow.Session(graph)
    assert session.run(first) == 1
    plan = weakref.ref(*session._plans.plans())
    weights.assign([2, 3, 4, 5])
    assert plan() is None
    assert session.run(first) == 2


def test_variable_does_not_keep_the_plans_of_a_dead_session():
    weight = ow.Variable(1.0)
    with ow.Graph().as_default() as graph:
        y = weight + 1
    session = ow.Session(graph)
    session.run(y)
    plan = weakref.ref(*session._plans.plans())
    del session
    assert plan() is None


def compilations_in_a_second_round(monkeypatch, fetch_sets):
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32, ())
        heads = [ops.sin(x) for _ in range(fetch_sets)]
    session, compiled, plan = ow.Session(graph), [], Compiler.plan
    monkeypatch.setattr(Compiler, "plan", lambda *given: compiled.append(1) or plan(*given))
    for head in heads * 2:
        session.run(head, {x: 1})
    return len(compiled) - fetch_sets, len(session._plans.plans())


def test_small_plans_are_all_kept(monkeypatch):
    assert compilations_in_a_second_round(monkeypatch, 600) == (0, 600)


def test_full_cache_still_serves_most_of_the_plans_that_are_used_in_turn(monkeypatch):
    monkeypatch.setattr(plan_cache, "MAX_BYTES", 0)
    compiled, kept = compilations_in_a_second_round(monkeypatch, 260)
    assert kept == 256
    assert 4 <= compiled < 26
