"""What makes /healthz fail."""

from nginx_installer.runtime.progress import PATIENCE_SECONDS, Progress


class Clock:
    now = 1.0

    def __call__(self):
        return self.now

    def run_out(self):
        self.now += PATIENCE_SECONDS + 1


def test_a_pass_that_hangs():
    progress = Progress(clock := Clock())
    clock.run_out()
    progress.begin("shop")
    assert not progress.is_stuck
    clock.run_out()
    assert progress.is_stuck
    progress.end("shop", answered=True)
    assert not progress.is_stuck


def test_passes_that_get_no_answer():
    progress = Progress(clock := Clock())
    for answered, stuck in ((False, True), (False, True), (True, False)):
        progress.begin("shop")
        progress.end("shop", answered)
        clock.run_out()
        assert progress.is_stuck == stuck
