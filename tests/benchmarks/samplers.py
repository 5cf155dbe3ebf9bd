"""Each sampler's slider, with all of them on, after 2,000 tokens."""

import random
from functools import partial

from smolviz.sampling.filters.table import FILTERS
from smolviz.sampling.settings import Settings
from tests.benchmarks.stopwatch import percentile, prose, rest, until_painted

_ALL_ON = Settings(
    top_k=1000,
    top_p=0.98,
    min_p=0.001,
    repetition_penalty=1.1,
    presence_penalty=0.2,
    frequency_penalty=0.1,
    penalty_last_n=2048,
    dry_multiplier=0.8,
    top_n_sigma=4,
    typical_p=0.95,
    xtc_probability=0.5,
    logit_bias="260=-inf 7042=2",
    stop=("zzz",),
)


def _drag(driver, name):
    slider, times = driver.find(name), []
    for _ in range(20):
        others = [at for at in range(1, slider.maximum()) if at != slider.value()]
        times.append(until_painted(driver, partial(slider.setValue, random.choice(others))))
        rest(1 / 60)
    driver.session.use_settings(_ALL_ON)
    return times


def measure(driver):
    """Seconds with the charts showing, and with the chain."""
    session, found = driver.session, []
    before = session.settings
    driver.tab("Next token")
    driver.paste(prose(2000))
    session.use_settings(_ALL_ON)
    assert session.distribution
    for show_chain in (False, True):
        session.change_view(show_chain=show_chain)
        driver.settle()
        found.append(
            [
                _drag(driver, name)
                for name in ("Temperature dial", *(each.title for each in FILTERS))
            ]
        )
    session.use_settings(before)
    session.change_view(show_chain=False, samplers=())
    driver.settle()
    return {
        "All the controls together": [percentile(drags, 0.95) for drags in found],
        "The slowest of them": [max(percentile(each, 0.95) for each in drags) for drags in found],
    }
