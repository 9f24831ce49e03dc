import re
from pathlib import Path

from typer.main import get_command

from kgon.cli.app import register
from tests.commands import kgon


def test_the_reference_has_every_command_and_option_and_no_others(capsys):
    page = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    assert kgon(capsys, "--help").status == 0
    commands = get_command(register()).commands
    assert set(re.findall(r"(?m)^## `kgon (\w+)`", page)) == set(commands)
    offered = {
        (option.secondary_opts or option.opts)[0]
        for command in commands.values()
        for option in command.params
        if option.param_type_name == "option"
    }
    assert set(re.findall(r"--[a-z][a-z-]+", page)) == offered | {"--help"}


def test_help_lists_each_group_of_options_under_its_heading(capsys):
    text = kgon(capsys, "fit", "--help").out
    sections = dict(re.findall(r"(?m)^(\w+):\n((?:  .*\n)+)", text))
    for heading, option in {"Data": "--label", "Shape": "--sides", "Output": "--json"}.items():
        assert option in sections[heading]
