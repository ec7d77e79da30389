"""What a command shows of its progress, in a log and on a terminal."""

import sys

from nginx_installer.cli.progress import Progress


def show_a_rollout():
    with Progress() as progress:
        for topic, words in [
            ("Check", "checking"),
            ("Serve", "checking"),
            ("Serve", "1 of 2"),
            ("Serve", "2 of 2"),
        ]:
            progress.show(topic, words)


def test_a_log_gets_one_plain_line_for_each_topic(capsys):
    show_a_rollout()
    assert capsys.readouterr().err == "checking\n1 of 2\n"


def test_a_terminal_gets_one_line_that_changes_and_is_erased(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    show_a_rollout()
    shown = capsys.readouterr().err
    assert "\n" not in shown and shown.endswith("] 2 of 2\r\x1b[K")
