"""A learner that reports events by a timetable, and a stream whose drifts some of them answer."""

from workbench.events import Event
from workbench.learner import Learner, Model
from workbench.plugins.streams import Drifting

ROWS = 40_000
STREAM = Drifting(concepts=["SEA"] * 4, at=[3_000, 5_500, 20_000], width=400)
PERIODS = {"member_warning": 7, "member_drift": 11, "warning": 50, "drift": 2_900}


def timetable(instances):
    return [
        Event(instance, kind, "Clock")
        for instance in instances
        for kind, period in sorted(PERIODS.items())
        if instance % period == 0
    ]


class Chatter(Learner):
    """Its few alarms come among many events of its members."""

    compiled = True

    def start(self, schema, seed=1):
        return ChatterModel(schema)


class ChatterModel(Model):
    def process(self, batch, votes):
        self.events += timetable((batch.now + 1).tolist())
