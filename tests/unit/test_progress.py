"""What makes /healthz fail."""

from nginx_installer.runtime.progress import PATIENCE_SECONDS, Progress


class Clock:
    now = 1.0

    def __call__(self):
        return self.now

    def run_out(self):
        self.now += PATIENCE_SECONDS + 1


def test_work_that_hangs():
    progress = Progress(lambda: None, clock := Clock())
    clock.run_out()
    with progress.working():
        assert not progress.is_stuck
        clock.run_out()
        assert progress.is_stuck
    assert not progress.is_stuck


def test_an_api_server_that_does_not_answer():
    progress = Progress(lambda: 1.0, clock := Clock())
    assert not progress.is_stuck
    clock.run_out()
    assert progress.is_stuck
