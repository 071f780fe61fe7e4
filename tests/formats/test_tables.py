"""Tables of driving and of people come through one reader, so each way of typing one is tried on both."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robolearn import RobolearnError
from robolearn.config.commands import FitSettings
from robolearn.formats.logs import read_logs
from robolearn.worlds.people_table import read_tracks

TIMES = np.arange(40) * 0.25
PEOPLE = np.array([(t + 3 * n, n, 1.1 * t - 4, n - 0.6 * t) for n in range(3) for t in TIMES])
DRIVING = np.array([(t, 0.5 * t - 2, -1, 0, 0.5, -0.125) for t in TIMES])


def people(path):
    return np.vstack([np.column_stack([t, 0 * t + n, x, y]) for n, (t, x, y) in enumerate(read_tracks(path))])


def driving(path):
    (log,) = read_logs(str(path), FitSettings())
    return np.column_stack([log.poses, log.commands[:, 1:]])


KINDS = {"people": (people, "t,person,x,y", PEOPLE), "driving": (driving, "t,x,y,yaw,cmd_v,cmd_w", DRIVING)}


def text_of(header, table):
    return "\n".join([header, *(",".join(f"{value:.4f}" for value in row) for row in table)])


def saved(text):
    Path("table.csv").write_text(text, "utf-8")
    return Path("table.csv")


def with_cell(text, line, column, cell):
    lines = [row.split(",") for row in text.splitlines()]
    lines[line - 1][column] = cell
    return "\n".join(map(",".join, lines))


NEGATIVE = r"-([\d.]+)"
NUMBERS = [
    str,
    lambda text: text.replace("-", "−"),
    lambda text: re.sub(NEGATIVE, r"(\1)", text),
    lambda text: re.sub(NEGATIVE, r"\1-", text),
    lambda text: text.replace("1", "１"),
]
SEPARATORS = [
    str,
    lambda text: text.replace(",", ";").replace(".", ","),
    lambda text: text.replace(",", "\t"),
    lambda text: text.replace(",", "  "),
    lambda text: re.sub(r"([^,\n]+)", r'"\1"', text),
]
AROUND = [str, str.upper, "```csv\n{}\n```\n".format, "Hall B, Tuesday\n# exported\n\n{}\n\n#end 1 2\n".format]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(*map(st.sampled_from, (list(KINDS), NUMBERS, SEPARATORS, AROUND)))
def test_tables_as_people_type_them(kind, numbers, separators, around):
    read, header, table = KINDS[kind]
    np.testing.assert_allclose(read(saved(around(separators(numbers(text_of(header, table)))))), table, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "header", "scale"),
    [
        ("people", "t,person,x,y\n[ms],-,(mm),cm", (1000, 1, 1000, 100)),
        ("people", "Time (ms),Person ID,x_mm,y_mm", (1000, 1, 1000, 1000)),
        ("people", "t_s,person,x,y\ns,,m,m", 1),
        ("driving", "t,x,y,yaw,cmd_v,cmd_w\nms,cm,mm,deg,km/h,°/s", (1000, 100, 1000, 1, 3.6, 180 / np.pi)),
        ("driving", "t,x,y,yaw,cmd_v,cmd_w\n-,-,-,-,-,-", 1),
    ],
)
def test_stated_units_are_applied(kind, header, scale):
    read, _, table = KINDS[kind]
    np.testing.assert_allclose(read(saved(text_of(header, table * scale))), table, atol=1e-5)


def test_units_beside_the_numbers_are_applied():
    text = re.sub(r"(\d)$", r"\1 cm", text_of("t,person,x,y", PEOPLE * (1, 1, 1, 100)), flags=re.MULTILINE)
    np.testing.assert_allclose(people(saved(text)), PEOPLE, atol=1e-9)
    with pytest.raises(RobolearnError, match=r"line 9: '3 m' in column 'y' has another unit"):
        people(saved(with_cell(text, 9, 3, "3 m")))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("line", "column", "cell", "fault"),
    [
        (7, 0, "#DIV/0!", "is not a number"),
        (2, 0, "#NV", "is not a number"),
        (9, 0, "####", "is not a number"),
        (9, 0, "inf", "is not a finite time"),
        (4, 2, "about 3", "is not a number"),
        (4, 2, "3 ft", "is not a number, nor a unit"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(kind, line, column, cell, fault):
    read, header, table = KINDS[kind]
    with pytest.raises(RobolearnError, match=rf"line {line}: '{cell}' in column '\w+' {fault}"):
        read(saved(with_cell(text_of(header, table), line, column, cell)))


@pytest.mark.parametrize("kind", KINDS)
def test_an_unknown_unit_under_the_header_is_refused(kind):
    read, header, table = KINDS[kind]
    with pytest.raises(RobolearnError, match="line 2: 'frames' in column 't'"):
        read(saved(text_of(f"{header}\nframes,,,", table)))


def test_a_comma_among_points_is_not_guessed_at():
    with pytest.raises(RobolearnError, match="line 5: a number has a comma"):
        people(saved(with_cell(text_of("t,person,x,y", PEOPLE), 5, 2, '"1,234"')))


@pytest.mark.parametrize("column", range(4))
def test_a_row_of_people_with_a_blank_cell_is_dropped_with_a_note(column, capsys):
    read = people(saved(with_cell(text_of("t,person,x,y", PEOPLE), 8, column, "")))
    np.testing.assert_allclose(read, np.delete(PEOPLE, 6, 0), atol=1e-9)
    assert "dropped 1 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        ((4, 1, 1, 1), "in frames"),
        ((7, 1, 1, 1), "in frames"),
        ((25, 1, 1, 1), "in frames"),
        ((25, 1, 30, 30), "in frames"),
        ((1000, 1, 1, 1), "milliseconds"),
        ((1, 1, 3.3, 3.3), "millimetres or pixels"),
        ((1, 1, 1000, 1000), "millimetres or pixels"),
    ],
)
def test_people_in_other_units_are_refused(scale, cause):
    with pytest.raises(RobolearnError, match=f"units.*{cause}"):
        people(saved(text_of("t,person,x,y", PEOPLE * scale)))


def test_a_few_waypoints_for_each_person_are_enough():
    ends = PEOPLE[(np.arange(len(PEOPLE)) % 40) % 39 == 0]
    np.testing.assert_allclose(people(saved(text_of("t,person,x,y", ends))), ends, atol=1e-9)


def test_people_who_dawdle_are_believed_once_the_units_are_stated():
    slow = PEOPLE * (1, 1, 0.1, 0.1)
    np.testing.assert_allclose(people(saved(text_of("t_s,person,x_m,y_m", slow))), slow, atol=1e-9)
