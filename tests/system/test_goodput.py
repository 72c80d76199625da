"""`fair` is never much slower than `greedy`."""
import pytest

from bench import goodput


@pytest.mark.parametrize("flags", [
    "tcp-chatty --clients 2 --app-delay 1ms --pool-bufsize 128",
    "tcp-bulk --app-delay 5ms --pool-size 8",
    "short-connections --clients 1 --app-delay 1ms --pool-size 8 --pool-bufsize 128 --tcp-window 11680 --delay 5ms",
])
def test_a_slow_application_with_a_small_pool_keeps_up_with_greedy(pbufkit, flags):
    fair, greedy = (pbufkit.report("replay", "--policy", policy, "--scenario", *flags.split())["clients"]
                    for policy in ("fair", "greedy"))
    assert fair["echoed_bytes"] == fair["offered_bytes"]
    assert fair["probes"] - fair["probes_answered"] <= greedy["probes"] - greedy["probes_answered"]
    assert fair["goodput"] >= 0.9 * greedy["goodput"] > 0


@pytest.mark.parametrize("flags", [
    "--app-delay=5000us --pool-bufsize=325 --heap-size=4000 --tcp-window=5571 --delay=1470us",
    "--app-delay=105us --pool-bufsize=245 --heap-size=4292 --tcp-window=11680 --delay=4732us",
    "--app-delay=195us --pool-bufsize=128 --heap-size=17289 --tcp-window=7335 --delay=3122us",
    "--app-delay=1308us --pool-bufsize=245 --heap-size=4000 --tcp-window=4166 --delay=145us",
])
def test_clients_that_close_together_keep_up_with_greedy(pbufkit, flags):
    crowd = ["--scenario=short-connections", "--clients=6", "--pool-size=6"]
    assert goodput.ratio(pbufkit.path, crowd + flags.split()) >= 0.9


@pytest.mark.release_only
def test_the_first_settings_of_the_benchmark_have_half_of_greedys_goodput(pbufkit):
    assert goodput.compare_policies(pbufkit.path, seed=1, count=100)
