"""The example's problems, its labels, and the limits on the programs that it runs."""

import socket

import pytest

# The way round the list of modules, so that the guards behind that list are tested too.
OS = "collections._sys.modules['os']"


@pytest.fixture
def passes(example):
    def run(*lines):
        program = "def f():\n" + "".join(f"    {line}\n" for line in lines) + "    return 1"
        return example("runner").passing([(program, ("f() == 1",))]) == [True]

    return run


def test_each_program_gets_its_own_verdict(example):
    bodies = ["return 1", "return 2", "return (", "raise SystemExit(77)", "math.pi = 3", "return 1"]
    jobs = [(f"def f(): {body}", ("f() == 1", "math.pi > 3")) for body in bodies]
    assert example("runner").passing(jobs) == [True, False, False, False, False, True]


def test_ordinary_code_passes(passes):
    assert passes("from collections import Counter", "print(Counter('aab').most_common(1))")
    assert passes("re.sub('[a-c]+', '', 'abc')", f"{OS}.sep", "bytearray(1 << 20)")


@pytest.mark.parametrize(
    "line",
    ["while True: pass", "9 ** 9 ** 9", "f()", "bytes(1 << 30)", "import os", f"{OS}.fork()"],
)
def test_time_memory_imports_and_processes_are_limited(passes, line):
    assert not passes(line)


def test_files_are_out_of_reach(passes, tmp_path):
    kept, new = tmp_path / "kept", tmp_path / "new"
    kept.write_text("text")
    assert not passes(f"open({str(kept)!r}).read()")
    assert not passes(f"open({str(new)!r}, 'w')")
    assert not passes(f"{OS}.remove({str(kept)!r})")
    assert not passes(f"{OS}.listdir({str(tmp_path)!r})")
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "text")


def test_the_network_is_out_of_reach(passes):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"socket.create_connection({listener.getsockname()})"
        assert not passes("import socket", connect)
        assert not passes("socket = collections.__builtins__['__import__']('socket')", connect)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not passes(f"{OS}.pipe()")  # no hook sees this: the kernel has no descriptor to give


def test_the_environment_is_not_passed_on(passes, monkeypatch):
    monkeypatch.setenv("EXAMPLE_SETTING", "1")
    assert passes(f"assert 'EXAMPLE_SETTING' not in {OS}.environ")


@pytest.mark.parametrize(
    ("body", "strategy"),
    [
        ("return xs[0] + count(xs[1:]) if xs else 0", "recursion"),
        ("return xs.count(0)", "no loop"),
        ("while xs: xs.pop()", "while loop"),
        ("for i in range(len(xs)): print(i)", "index loop"),
        ("for x in xs: print([x for _ in range(2)])", "for loop"),
        ("return functools.reduce(max, xs)", "map/filter/reduce"),
        ("return sum([x for x in xs])", "comprehension"),
        ("return sum(x for x in xs)", "generator"),
    ],
)
def test_strategies(example, body, strategy):
    assert example("labels").strategy(f"def count(xs):\n    {body}") == strategy


def test_a_program_keeps_its_label_under_other_names_and_comments(example):
    label = example("labels").program
    plain = label("def f(xs):\n    return [x * 2 for x in xs]")
    assert plain == label('def f(ys):\n    "Twice."\n    return [(y*2) for y in ys]  # each')
    assert plain != label("def f(xs):\n    return [x + x for x in xs]")
    assert plain != label("def g(xs):\n    return [x * 2 for x in xs]")


def test_no_problem_is_both_fitted_and_measured(example):
    problems = example("problems")
    fitted, measured = (
        {p.task for p in problems.load(path)} for path in (problems.FIT, problems.MEASURE)
    )
    assert len(measured) == 64 and not fitted & measured


def test_a_problem_without_tests_is_refused(example, tmp_path):
    (path := tmp_path / "own.jsonl").write_text('\n{"signature": "f()", "task": "", "tests": []}')
    with pytest.raises(SystemExit, match=r"(?s)line 2: .*tests"):
        example("problems").load(path)
